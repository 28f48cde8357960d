package service

import (
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"tidegate.dev/tidegate/internal/excerpt"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// With maxFaults, these keep an error's fields about as small as its message.
const (
	maxPathBytes  = 256
	maxFaultBytes = 512
)

// FieldError is what is wrong with one field of a request.
type FieldError struct {
	Path    string `json:"path" doc:"The field, such as batches[1].replicas or images[app], or the name of a parameter or a header."`
	Message string `json:"message" doc:"What is wrong with it."`
}

// InvalidFields returns the refusal of a request with these faults. One without a path is only in the message.
func InvalidFields(faults ...FieldError) *Error {
	messages := make([]string, len(faults))
	for i, fault := range faults {
		messages[i] = strings.TrimPrefix(fault.Path+": "+fault.Message, ": ")
	}
	return invalidAt(JoinFaults(messages), faults...)
}

// invalidAt is InvalidFields for a refusal that has its own message.
func invalidAt(message string, faults ...FieldError) *Error {
	var listed []FieldError
	for _, fault := range faults {
		if fault.Path != "" && len(listed) < maxFaults {
			listed = append(listed, FieldError{
				Path:    excerpt.Within(fault.Path, maxPathBytes),
				Message: excerpt.Within(fault.Message, maxFaultBytes),
			})
		}
	}
	refusal := &Error{Code: Invalid, Message: message}
	if listed != nil {
		refusal.Fields = &listed
	}
	return refusal
}

// invalidField refuses a request for one field.
func invalidField(path, format string, args ...any) error {
	return InvalidFields(FieldError{Path: path, Message: fmt.Sprintf(format, args...)})
}

// invalid returns nil if there is no fault.
func invalid(faults field.ErrorList) error {
	if len(faults) == 0 {
		return nil
	}
	fields := make([]FieldError, len(faults))
	for i, fault := range faults {
		fields[i] = FieldError{Path: fault.Field, Message: fault.ErrorBody()}
	}
	return InvalidFields(fields...)
}

// obstacleRefusal refuses a new rollout that its target's driver would fail at once. Seen has an obstacle.
func obstacleRefusal(seen *rollout.Observation, spec *v1alpha1.RolloutSpec) error {
	message := strings.TrimSuffix(seen.Obstacle.Message, ".")
	var paths []string
	switch seen.Obstacle.Reason {
	case v1alpha1.ReasonTargetBusy:
		return refuse(Conflict, "%s", message)
	case v1alpha1.ReasonTargetNotFound:
		paths = []string{"target.name"}
	case v1alpha1.ReasonInvalidChange:
		paths = changeFields(spec)
		if seen.ObstacleField != "" {
			paths = []string{seen.ObstacleField}
		}
	default:
		paths = []string{"target"}
	}
	faults := make([]FieldError, len(paths))
	for i, path := range paths {
		faults[i] = FieldError{Path: path, Message: message}
	}
	return invalidAt(message, faults...)
}

// changeFields returns the fields of a request that say what changes. An undo and a retry have none.
func changeFields(spec *v1alpha1.RolloutSpec) (paths []string) {
	if len(spec.Images) > 0 {
		paths = append(paths, "images")
	}
	if spec.Patch != nil {
		paths = append(paths, "patch")
	}
	if spec.ToRevision != 0 {
		paths = append(paths, "toRevision")
	}
	return paths
}

// patchRefusal refuses a patch for the faults of the template that it makes. Their paths are in that template, and
// not in the request.
func patchRefusal(messages []string) error {
	faults := make([]FieldError, len(messages))
	for i, message := range messages {
		faults[i] = FieldError{Path: "patch", Message: message}
	}
	return invalidAt(JoinFaults(messages), faults...)
}

// causesOf returns the fields that kube-apiserver has refused. A request's body is the object's spec, with its name.
func causesOf(err error) (faults []FieldError) {
	refused, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || refused.ErrStatus.Details == nil {
		return nil
	}
	for _, cause := range refused.ErrStatus.Details.Causes {
		if path, inSpec := strings.CutPrefix(cause.Field, "spec."); inSpec {
			faults = append(faults, FieldError{Path: path, Message: cause.Message})
		} else if cause.Field == "metadata.name" {
			faults = append(faults, FieldError{Path: "name", Message: cause.Message})
		}
	}
	return faults
}

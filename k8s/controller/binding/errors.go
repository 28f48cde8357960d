package binding

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/member"
	plan "tidegate.dev/tidegate/k8s/plan/placement"
)

// Only their words tell these answers from others with the same code.
const (
	// mistyped is for an unknown field or a wrong type, and malformed for a text that its field cannot parse. Both are a bare 500.
	mistyped  = "failed to create typed patch object"
	malformed = "failed to convert new object"
)

// passing matches a 400 or 422 that is about the member and not the manifest: a policy, a webhook, a port or an address in use.
var passing = regexp.MustCompile(`denied (the )?request|already allocated`)

// explain sorts a member's error into the user's mistake, a refusal that may pass, and no answer.
func (d *delivery) explain(object v1alpha1.PlacedObject, err error) error {
	failure := func(reason, why string) error {
		return &plan.Obstacle{Reason: reason, Message: fmt.Sprintf("%s: %.700s.", object, why)}
	}
	switch answer, answered := errors.AsType[*apierrors.StatusError](err); {
	case errors.Is(err, member.ErrUnfitKind):
		return failure(plan.ReasonInvalid, err.Error())
	case errors.Is(err, member.ErrUnknownKind):
		return failure(plan.ReasonApplyFailed, err.Error()) // Its CRD may yet be installed.
	case !answered || apierrors.IsUnauthorized(err) || apierrors.IsServiceUnavailable(err):
		if cause, trouble := d.connection.Diagnose(); cause != "" {
			return d.unreachable(cause, trouble)
		}
		if apierrors.IsUnauthorized(err) {
			return failure(plan.ReasonApplyFailed, "the cluster refuses the kubeconfig's credentials for it")
		}
		return failure(plan.ReasonApplyFailed, "the cluster answers, but its API for that kind does not")
	case strings.Contains(answer.Error(), malformed):
		return failure(plan.ReasonInvalid, "a quantity or a time has the wrong form, such as 512MB for 512M")
	case passing.MatchString(answer.Error()):
		return failure(plan.ReasonApplyFailed, write.WithoutValues(err))
	case strings.Contains(answer.Error(), mistyped):
		return failure(plan.ReasonInvalid, mistypedFields(answer.Error()))
	case apierrors.IsInvalid(err) && strings.Contains(answer.Error(), "field is immutable"):
		return failure(plan.ReasonInvalid, write.WithoutValues(err)+" (it cannot change once the object exists)")
	case apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsRequestEntityTooLargeError(err):
		return failure(plan.ReasonInvalid, write.WithoutValues(err))
	}
	return failure(plan.ReasonApplyFailed, write.WithoutValues(err))
}

// mistypedFields keeps the paths and what was expected, and drops the values: every viewer reads a status.
func mistypedFields(message string) string {
	_, faults, _ := strings.Cut(message, "): ")
	var kept []string
	for line := range strings.Lines(strings.TrimPrefix(faults, "errors:\n")) {
		fault, _, quotes := strings.Cut(strings.TrimSpace(line), ", got ")
		if kept = append(kept, fault); quotes {
			break // The value may go on in the next line.
		}
	}
	return strings.Join(kept, "; ")
}

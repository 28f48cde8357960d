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

// kube-apiserver answers both of these with a bare 500, so only their words tell them from other errors.
const (
	// mistyped is for an unknown field or a wrong type.
	mistyped = "failed to create typed patch object"
	// malformed is for a text that its field cannot parse.
	malformed = "failed to convert new object"
)

// temporaryRefusal matches a 400 or 422 that is about the member and not the manifest: a policy, a webhook, or a port
// or an address that is in use.
var temporaryRefusal = regexp.MustCompile(`denied (the )?request|already allocated`)

// isUnserved reports whether the member has no API by which an object's kind could be placed.
func isUnserved(err error) bool {
	return errors.Is(err, member.ErrUnknownKind) || errors.Is(err, member.ErrUnfitKind)
}

// suggestsOutage reports whether an error may be about the whole member, and not about one request.
func suggestsOutage(err error) bool {
	if isUnserved(err) {
		return false
	}
	_, answered := errors.AsType[*apierrors.StatusError](err)
	return !answered || apierrors.IsUnauthorized(err) || apierrors.IsServiceUnavailable(err)
}

// obstacleFor sorts the error of a member that is reachable. ReasonInvalid is for the user's mistake, which is not
// tried again, and ReasonApplyFailed for a refusal that may pass.
func obstacleFor(object v1alpha1.PlacedObject, err error) *plan.Obstacle {
	failure := func(reason, why string) *plan.Obstacle {
		return &plan.Obstacle{Reason: reason, Message: fmt.Sprintf("%s: %.700s.", object, why)}
	}
	answer, _ := errors.AsType[*apierrors.StatusError](err)
	switch {
	case errors.Is(err, member.ErrUnfitKind):
		return failure(plan.ReasonInvalid, err.Error())
	case errors.Is(err, member.ErrUnknownKind):
		return failure(plan.ReasonApplyFailed, err.Error()) // Its CRD may yet be installed.
	case apierrors.IsUnauthorized(err):
		return failure(plan.ReasonApplyFailed, "the cluster refuses the kubeconfig's credentials for it")
	case answer == nil || apierrors.IsServiceUnavailable(err):
		return failure(plan.ReasonApplyFailed, "the cluster answers, but its API for that kind does not")
	case strings.Contains(answer.Error(), malformed):
		return failure(plan.ReasonInvalid, "a quantity or a time has the wrong form, such as 512MB for 512M")
	case temporaryRefusal.MatchString(answer.Error()):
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
		fault, _, quotesValue := strings.Cut(strings.TrimSpace(line), ", got ")
		kept = append(kept, fault)
		if quotesValue {
			break // The value may go on in the next line.
		}
	}
	return strings.Join(kept, "; ")
}

package write

import (
	"errors"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// ErrStale means that a write was not made because what it was based on has changed. The watch
// that delivers the change brings the next try.
var ErrStale = errors.New("the target has changed since it was read")

// AsStale returns ErrStale for a conflict, for a missing object and for a JSON patch whose test has failed.
// It returns any other error as it is.
func AsStale(err error) error {
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		return err
	}
	// A patch that does not apply and a result that is invalid both get a 422. Only the latter comes with causes.
	status := refusal.Status()
	hasCauses := status.Details != nil && len(status.Details.Causes) > 0
	didNotApply := status.Code == http.StatusUnprocessableEntity && !hasCauses
	if didNotApply || apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return ErrStale
	}
	return err
}

// IsRefusal reports whether kube-apiserver refused a write for what is in it, as a schema, a quota or a policy does.
// Such a write would be refused again.
func IsRefusal(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)
}

// WithoutValues names the fields that kube-apiserver refused, but not what is in them: every viewer
// reads a status, and a field may be an env value.
func WithoutValues(err error) string {
	var fields []string
	if refused, ok := errors.AsType[*apierrors.StatusError](err); ok && refused.Status().Details != nil {
		for _, cause := range refused.Status().Details.Causes {
			if cause.Field != "" {
				fault, _, _ := strings.Cut(cause.Message, ":")
				fields = append(fields, cause.Field+": "+fault)
			}
		}
	}
	if len(fields) == 0 {
		return strings.TrimSuffix(err.Error(), ".")
	}
	return strings.Join(fields, "; ")
}

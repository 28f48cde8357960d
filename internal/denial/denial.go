// Package denial gives one shape to the refusals of a cluster's admission policies, webhooks and quotas.
//
// A webhook may deny with any status code. Taken at its word, a 409 would be tried again for ever, a
// 404 would pass for a missing object, and a 422 for a patch that is out of date.
package denial

import (
	"context"
	"errors"
	"net/http"
	"regexp"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
)

const cause metav1.CauseType = "AdmissionDenied"

// kube-apiserver says only in its message that admission refused a request, and not RBAC or a schema.
var (
	denied = regexp.MustCompile(`^admission webhook "[^"]*" denied the request` +
		`|^\S+ (?:"[^"]*" )?is forbidden: (?:ValidatingAdmissionPolicy '|exceeded quota: )`)
	unanswered = regexp.MustCompile(`failed calling webhook "([^"]*)"`)
)

// Is reports whether a wrapped client's write was denied. The error is then Forbidden or Invalid, and
// its message is the policy's own.
func Is(err error) bool { return apierrors.HasStatusCause(err, cause) }

// UnansweredWebhook returns the name of the webhook that kube-apiserver could not ask, or "".
func UnansweredWebhook(err error) string {
	if !apierrors.IsInternalError(err) {
		return ""
	}
	if match := unanswered.FindStringSubmatch(err.Error()); match != nil {
		return match[1]
	}
	return ""
}

// Wrap returns a client whose denied writes fail as Is describes.
func Wrap(kube client.WithWatch) client.WithWatch {
	return interceptor.NewClient(kube, interceptor.Funcs{
		Create: func(ctx context.Context, c client.WithWatch, o client.Object, options ...client.CreateOption) error {
			return normalize(c.Create(ctx, o, options...))
		},
		Update: func(ctx context.Context, c client.WithWatch, o client.Object, options ...client.UpdateOption) error {
			return normalize(c.Update(ctx, o, options...))
		},
		Patch: func(
			ctx context.Context, c client.WithWatch, o client.Object, p client.Patch, options ...client.PatchOption,
		) error {
			return normalize(c.Patch(ctx, o, p, options...))
		},
		Delete: func(ctx context.Context, c client.WithWatch, o client.Object, options ...client.DeleteOption) error {
			return normalize(c.Delete(ctx, o, options...))
		},
	})
}

func normalize(err error) error {
	refused, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !denied.MatchString(refused.ErrStatus.Message) {
		return err
	}
	message := refused.ErrStatus.Message
	status := metav1.Status{
		Status:  metav1.StatusFailure,
		Code:    http.StatusForbidden,
		Reason:  metav1.StatusReasonForbidden,
		Message: message,
		Details: &metav1.StatusDetails{Causes: []metav1.StatusCause{{Type: cause, Message: message}}},
	}
	if code := refused.ErrStatus.Code; code == http.StatusBadRequest || code == http.StatusUnprocessableEntity {
		status.Code = http.StatusUnprocessableEntity
		status.Reason = metav1.StatusReasonInvalid
	}
	return &apierrors.StatusError{ErrStatus: status}
}

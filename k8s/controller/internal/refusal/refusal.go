// Package refusal tells a write that will be refused again from one that is worth another try.
package refusal

import apierrors "k8s.io/apimachinery/pkg/api/errors"

// Is reports whether kube-apiserver refused a write for what is in it, as a schema, a quota or a policy does.
func Is(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)
}

package server

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// tryRollout denies a dry run of a Rollout if kube-apiserver would refuse its first write to the target.
func (s *Server) tryRollout(ctx context.Context, request *admission.Request) admission.Response {
	if request.DryRun == nil || !*request.DryRun {
		return admission.Allowed("")
	}
	var r v1alpha1.Rollout
	if err := json.Unmarshal(request.Object.Raw, &r); err != nil {
		// The schema is checked after this webhook, and has the better words for a malformed Rollout.
		return admission.Allowed("")
	}
	r.Namespace = request.Namespace
	refusal := drivers.TryClaim(ctx, s.kube, &r, time.Now())
	if refusal == nil {
		return admission.Allowed("")
	}
	code := int32(http.StatusUnprocessableEntity)
	if apierrors.IsForbidden(refusal) {
		code = http.StatusForbidden
	}
	return admission.Errored(code, fmt.Errorf("kube-apiserver would refuse the change to %s: %s",
		r.Spec.Target, write.WithoutValues(refusal)))
}

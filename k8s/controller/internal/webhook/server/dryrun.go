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
	"tidegate.dev/tidegate/internal/group"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// admitRollout answers for a new Rollout that has no batches, or is a dry run.
func (s *Server) admitRollout(ctx context.Context, request *admission.Request) admission.Response {
	var r v1alpha1.Rollout
	if err := json.Unmarshal(request.Object.Raw, &r); err != nil {
		// The schema is checked after this webhook, and has the better words for a malformed Rollout.
		return admission.Allowed("")
	}
	r.Namespace = request.Namespace
	switch {
	case r.Spec.Batches == nil:
		return s.takePlan(ctx, &r)
	case request.DryRun != nil && *request.DryRun:
		return s.tryRollout(ctx, &r)
	}
	return admission.Allowed("")
}

// tryRollout denies a dry run of a Rollout if kube-apiserver would refuse its first write to the target.
func (s *Server) tryRollout(ctx context.Context, r *v1alpha1.Rollout) admission.Response {
	refusal := drivers.TryClaim(ctx, s.kube, r, time.Now())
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

// tryGroup is tryRollout for each member of a new group.
func (s *Server) tryGroup(ctx context.Context, request *admission.Request) admission.Response {
	var g v1alpha1.RolloutGroup
	if err := json.Unmarshal(request.Object.Raw, &g); err != nil || len(g.Spec.Validate()) > 0 {
		return admission.Allowed("") // The schema, or else the controller, says what is wrong.
	}
	g.Namespace = request.Namespace
	for i := range g.Spec.Members {
		if response := s.tryRollout(ctx, group.MemberRollout(&g, i)); !response.Allowed {
			return response
		}
	}
	return admission.Allowed("")
}

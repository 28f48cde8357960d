package server

import (
	"context"
	"fmt"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/enforce"
	"tidegate.dev/tidegate/internal/group"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// holdGroupToRules is holdRolloutToRules for a RolloutGroup.
func (s *Server) holdGroupToRules(
	ctx context.Context, request *admission.Request, platformPolicy string,
) admission.Response {
	stored, sent, err := decodeBoth[v1alpha1.RolloutGroup](request)
	if err != nil {
		return admission.Errored(http.StatusBadRequest, fmt.Errorf("the RolloutGroup is malformed: %w", err))
	}
	subject := stored
	if stored == nil {
		// A create can set neither the UID nor the status, and what it sends there must count for nothing.
		subject = &v1alpha1.RolloutGroup{Spec: sent.Spec}
		subject.Namespace = request.Namespace
	}
	if len(subject.Spec.Members) > v1alpha1.MaxMembers {
		return admission.Denied(fmt.Sprintf("spec.members can have at most %d items", v1alpha1.MaxMembers))
	}
	terms, err := s.groupTermsOf(ctx, subject, platformPolicy)
	if err != nil {
		return policiesUnavailable(err)
	}
	if request.Operation == admissionv1.Delete {
		return s.admitDeletion(ctx, request.Namespace, terms.Rules)
	}
	w := enforce.Write{
		Author:    s.authorOf(ctx, request),
		Sent:      group.AsRollout(sent),
		Rules:     terms.Rules,
		JudgePlan: terms.JudgePlan,
	}
	if stored != nil {
		w.Stored = group.AsRollout(stored)
	}
	admitted, err := w.Admit()
	if err != nil {
		return admission.Denied(err.Error())
	}
	result := sent.DeepCopy()
	group.CopyRequests(admitted, result)
	return patchedObject(sent, result)
}

func (s *Server) groupTermsOf(
	ctx context.Context, g *v1alpha1.RolloutGroup, platformPolicy string,
) (drivers.GroupTerms, error) {
	scope, err := s.scopeOf(ctx, g.Namespace, platformPolicy)
	if err != nil {
		return drivers.GroupTerms{}, err
	}
	return drivers.GroupTermsIn(ctx, s.cache, g, scope)
}

package server

import (
	"context"
	"fmt"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/enforce"
	"tidegate.dev/tidegate/internal/rules"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// holdRolloutToRules answers for someone's create, update or deletion of a Rollout that may be under rules.
func (s *Server) holdRolloutToRules(
	ctx context.Context, request *admission.Request, platformPolicy string,
) admission.Response {
	stored, sent, err := decodeBoth[v1alpha1.Rollout](request)
	if err != nil {
		return admission.Errored(http.StatusBadRequest, fmt.Errorf("the Rollout is malformed: %w", err))
	}
	subject := stored
	if stored == nil {
		// A create cannot set the status, and what it sends there must count for nothing.
		subject = &v1alpha1.Rollout{ObjectMeta: sent.ObjectMeta, Spec: sent.Spec}
		subject.Namespace = request.Namespace
	}
	terms, err := s.termsOf(ctx, subject, platformPolicy)
	if err != nil {
		return policiesUnavailable(err)
	}
	if request.Operation == admissionv1.Delete {
		return s.admitDeletion(ctx, request.Namespace, terms.Rules)
	}
	w := enforce.Write{
		Author:    s.authorOf(ctx, request),
		Stored:    stored,
		Sent:      sent,
		Rules:     terms.Rules,
		JudgePlan: terms.JudgePlan,
	}
	result, err := w.Admit()
	if err != nil {
		return admission.Denied(err.Error())
	}
	return patchedObject(sent, result)
}

func (s *Server) termsOf(ctx context.Context, r *v1alpha1.Rollout, platformPolicy string) (drivers.Terms, error) {
	scope, err := s.scopeOf(ctx, r.Namespace, platformPolicy)
	if err != nil {
		return drivers.Terms{}, err
	}
	return drivers.TermsIn(ctx, s.cache, r, scope)
}

// admitDeletion lets a rollout or a group that is under rules go only with its namespace.
func (s *Server) admitDeletion(ctx context.Context, inNamespace string, set rules.Set) admission.Response {
	refusal := set.JudgeDeletion().Refusal(nil)
	if refusal == nil {
		return admission.Allowed("")
	}
	var namespace corev1.Namespace
	if err := s.kube.Get(ctx, client.ObjectKey{Name: inNamespace}, &namespace); err != nil {
		return admission.Errored(http.StatusServiceUnavailable, err)
	}
	if namespace.DeletionTimestamp != nil {
		return admission.Allowed("")
	}
	return admission.Denied(fmt.Sprintf("%v. An admin of namespace %s can annotate it with %s=true, %s=true and %s",
		refusal, refusal.Namespace(),
		v1alpha1.AnnotationDelete, v1alpha1.AnnotationOverride, v1alpha1.AnnotationReason))
}

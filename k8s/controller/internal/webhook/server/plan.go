package server

import (
	"context"

	"gomodules.xyz/jsonpatch/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/policies"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// takePlan gives a new Rollout that has no batches the plan of its target's policy. Without one it changes nothing,
// and the schema then asks for batches.
func (s *Server) takePlan(ctx context.Context, r *v1alpha1.Rollout) admission.Response {
	terms, err := drivers.LoadTerms(ctx, s.cache, r, s.endpoint.SystemNamespace)
	policy := terms.Policy
	if err != nil || policy == nil {
		return admission.Allowed("")
	}
	r.Spec.ClearDefaults()
	r.Spec.TakePlan(&policy.Spec.Plan)
	r.Spec.Default()
	metav1.SetMetaDataAnnotation(&r.ObjectMeta, v1alpha1.AnnotationPolicy, policies.Key(policy))
	return admission.Patched("",
		jsonpatch.NewOperation("add", "/spec", r.Spec),
		jsonpatch.NewOperation("add", "/metadata/annotations", r.Annotations))
}

package service

import (
	"context"

	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/policies"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// takePolicyPlan gives a new rollout the plan of its workload's policy, if there is one. Requested is the spec as it
// was sent, without defaults: the fields that it sets win over the plan's.
func (s *Service) takePolicyPlan(ctx context.Context, r *v1alpha1.Rollout, requested *v1alpha1.RolloutSpec) error {
	policy, err := drivers.PolicyOf(ctx, s.kube, r.Namespace, r.Spec.Target, s.SystemNamespace)
	if policy == nil || err != nil {
		return err
	}
	r.Spec = *requested.DeepCopy()
	r.Spec.TakePlan(&policy.Spec.Plan)
	r.Spec.Default()
	r.Annotations[v1alpha1.AnnotationPolicy] = policies.Key(policy)
	// kubectl may have stored a plan with a check that this server does not run.
	if err := invalid(s.validateSpec(&r.Spec)); err != nil {
		return refuse(Invalid, "the plan of policy %s cannot be used: %v", policies.Key(policy), err)
	}
	return nil
}

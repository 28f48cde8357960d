package service

import (
	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/policies"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// takePlan fills a new rollout in from a policy's plan. Requested is the spec as it was sent, without defaults: the
// fields that it sets win over the plan's.
//
// A create without batches takes the plan. So does an undo, if its usual single batch would be against a rule. A
// rollout with batches of its own takes the other fields of a plan that a rule requires.
func (s *Service) takePlan(r *v1alpha1.Rollout, requested *v1alpha1.RolloutSpec, terms drivers.Terms) error {
	spec := requested.DeepCopy()
	required := terms.Rules.RequiredPlan()
	keepsOwnBatches := len(spec.Batches) > 0 ||
		(spec.UndoOf != "" && len(terms.Rules.JudgePlan(&r.Spec, nil, terms.Size)) == 0)
	if required == nil || required.Traffic == nil {
		if err := invalid(v1alpha1.ValidateWeightsFor(spec.Traffic, spec.Batches)); err != nil {
			return err
		}
	}
	source := "a rule"
	switch {
	case !keepsOwnBatches && terms.Policy != nil:
		spec.TakePlan(&terms.Policy.Spec.Plan)
		r.Annotations[v1alpha1.AnnotationPolicy] = policies.Key(terms.Policy)
		source = "policy " + policies.Key(terms.Policy)
	case required == nil:
		return nil
	case keepsOwnBatches:
		spec.FillFromPlan(required)
	default:
		spec.TakePlan(required)
	}
	spec.Default()
	r.Spec = *spec
	// kubectl may have stored a plan with a check that this server does not run.
	if err := invalid(s.validateSpec(spec)); err != nil {
		return refuse(Invalid, "the plan of %s cannot be used: %v", source, err)
	}
	return nil
}

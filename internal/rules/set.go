// Package rules judges what people ask of a rollout by the rules of policies. It does no I/O, and the API, the webhook
// and the controller all use it. docs/rules.md says what each rule means.
package rules

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// Set is the rules that a rollout is under. A policy that has been edited may be in it more than once.
type Set []v1alpha1.AppliedRules

// Has reports whether a policy has any rule.
func Has(policy *v1alpha1.RolloutPolicy) bool {
	r := policy.Spec.Rules
	return r != nil && (!AllowsPromotion(r) || r.RequirePlan || r.Approvers != nil || len(r.Freezes) > 0)
}

// Of returns the rules of some policies. It shares their memory, so it must not be changed.
func Of(policies ...*v1alpha1.RolloutPolicy) (set Set) {
	for _, policy := range policies {
		if !Has(policy) {
			continue
		}
		applied := v1alpha1.AppliedRules{Policy: policy.Namespace + "/" + policy.Name, Rules: *policy.Spec.Rules}
		if applied.RequirePlan || applied.Approvers != nil {
			applied.Plan = &policy.Spec.Plan
		}
		set = append(set, applied)
	}
	return set
}

// With returns the set with a copy of each rule of another that it lacks. The plan that a policy had first stays.
func (s Set) With(other Set) Set {
	s = slices.Clip(s)
	for i := range other {
		added := other[i].DeepCopy()
		hasPlan := func(known v1alpha1.AppliedRules) bool { return known.Policy == added.Policy && known.RequirePlan }
		if first := slices.IndexFunc(s, hasPlan); first >= 0 && added.Plan != nil {
			added.Plan = s[first].Plan
		}
		isSame := func(known v1alpha1.AppliedRules) bool {
			return known.Policy == added.Policy && equality.Semantic.DeepEqual(&known.Rules, &added.Rules)
		}
		if !slices.ContainsFunc(s, isSame) {
			s = append(s, *added)
		}
	}
	return s
}

// ProtectsGates reports whether any rule keeps just anyone from skipping a gate.
func (s Set) ProtectsGates() bool {
	return slices.ContainsFunc(s, func(r v1alpha1.AppliedRules) bool {
		return r.RequirePlan || r.Approvers != nil || !AllowsPromotion(&r.Rules)
	})
}

// RequiredPlan returns the first plan that a rule requires, or nil.
func (s Set) RequiredPlan() *v1alpha1.RolloutPlan {
	for i := range s {
		if s[i].RequirePlan {
			return s[i].Plan
		}
	}
	return nil
}

// JudgeDeletion finds fault with deleting any rollout that is under rules.
func (s Set) JudgeDeletion() (found Violations) {
	for i := range s {
		found = found.add(&s[i], v1alpha1.RuleKeepRecords,
			"a rollout under rules is kept for its history; a live one can be aborted instead")
	}
	return found
}

// AllowsPromotion returns allowPromote, or its default.
func AllowsPromotion(r *v1alpha1.Rules) bool {
	if r.AllowPromote != nil {
		return *r.AllowPromote
	}
	return !r.RequirePlan
}

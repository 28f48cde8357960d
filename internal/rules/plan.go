package rules

import (
	"slices"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/batch"
)

// sampleSizes are enough to show where a count and a percentage change places.
var sampleSizes = []int32{2, 3, 5, 10, 30, 100, 1000, 100_000}

// Allow reports whether a policy's plan keeps the rules, whatever the size of the workload.
func (s Set) Allow(plan *v1alpha1.RolloutPlan) bool {
	spec := v1alpha1.RolloutSpec{Target: v1alpha1.Target{Kind: v1alpha1.KindDeployment}}
	spec.TakePlan(plan)
	spec.Default()
	return len(s.JudgePlan(&spec, nil, 0)) == 0
}

// PlanJudge is JudgePlan for one target, or for all members of a group.
type PlanJudge func(spec *v1alpha1.RolloutSpec, accepted *v1alpha1.RolloutPlan) Violations

// AtSize returns the judge for a workload of some size.
func (s Set) AtSize(size int32) PlanJudge {
	return func(spec *v1alpha1.RolloutSpec, accepted *v1alpha1.RolloutPlan) Violations {
		return s.JudgePlan(spec, accepted, size)
	}
}

// JudgePlan judges the plan in a spec that has its defaults, for a workload of some size. One that has no pods may get
// any number.
//
// Accepted is nil for a new rollout. For a resize it is the plan that is being replaced. That may be older than a
// rule, or have come by an override, so a plan that is no looser passes too.
func (s Set) JudgePlan(spec *v1alpha1.RolloutSpec, accepted *v1alpha1.RolloutPlan, size int32) Violations {
	if size > 0 {
		return s.judgePlanAt(spec, accepted, size)
	}
	for _, size := range sampleSizes {
		if found := s.judgePlanAt(spec, accepted, size); len(found) > 0 {
			return found
		}
	}
	return nil
}

func (s Set) judgePlanAt(spec *v1alpha1.RolloutSpec, accepted *v1alpha1.RolloutPlan, size int32) (found Violations) {
	offered := spec.Plan()
	if accepted != nil && whyLooser(offered, accepted, size) == "" {
		return nil
	}
	offered.Traffic = offered.Traffic.For(spec.Target)
	for i := range s {
		r := &s[i]
		if r.Plan == nil {
			continue
		}
		policyPlan := planFor(spec.Target, r.Plan)
		whyNotPolicyPlan := whyLooser(offered, policyPlan, size)
		switch {
		case r.RequirePlan && policyPlan.Traffic != nil && spec.Group != "":
			found = found.add(r, v1alpha1.RuleRequirePlan, whyNoGroup)
		case r.RequirePlan && whyNotPolicyPlan != "":
			found = found.add(r, v1alpha1.RuleRequirePlan, whyNotPolicyPlan)
		case r.Approvers == nil:
		case offered.Prewarm && !r.Plan.Prewarm && (accepted == nil || !accepted.Prewarm):
			found = found.add(r, v1alpha1.RuleApprovers, whyNoPrewarm)
		case whyNotPolicyPlan == "" && policyPlan.HasEarlyGate():
		case accepted != nil && whyLooser(offered, onlyApprovals(accepted), size) != "":
			found = found.add(r, v1alpha1.RuleApprovers, whyResizeSkipsApproval(offered))
		case accepted == nil:
			if why := whyUnapproved(offered, policyPlan, size); why != "" {
				found = found.add(r, v1alpha1.RuleApprovers, why)
			}
		}
	}
	return found
}

func whyResizeSkipsApproval(offered *v1alpha1.RolloutPlan) string {
	const why = "a resize cannot remove a gate, or put one off"
	if offered.Traffic != nil {
		return why + ", or send more requests ahead of one"
	}
	return why
}

// whyUnapproved returns "" if a new rollout's own plan keeps some pods and some requests from the new revision until
// it is approved. Only a policy's plan can let every pod start first, since a rollout could name an idle route.
func whyUnapproved(offered, policyPlan *v1alpha1.RolloutPlan, size int32) string {
	early := untilFirstPause(offered.Batches)
	switch {
	case slices.ContainsFunc(early, func(b v1alpha1.Batch) bool { return b.Weight != nil && hasAllRequests(&b) }):
		return "a rollout needs a batch with pause: true before the new revision gets all requests"
	case !gatesSomePods(offered, size):
		return "a rollout needs a batch with pause: true before all its pods are replaced"
	case addsMatch(early, untilFirstPause(policyPlan.Batches)):
		return "a match could pick every request, so before the first approval only those of the policy's plan will do"
	}
	return ""
}

// planFor returns a policy's plan as a rollout of the target would copy it.
func planFor(target v1alpha1.Target, plan *v1alpha1.RolloutPlan) *v1alpha1.RolloutPlan {
	spec := v1alpha1.RolloutSpec{Target: target}
	spec.TakePlan(plan)
	spec.Default()
	return spec.Plan()
}

// onlyApprovals returns a plan that asks for nothing but another's gates.
func onlyApprovals(plan *v1alpha1.RolloutPlan) *v1alpha1.RolloutPlan {
	var gates []v1alpha1.Batch
	for i, b := range plan.Batches {
		if b.Pause {
			matches := matchesOf(plan.Batches[:i+1])
			gates = append(gates, v1alpha1.Batch{Replicas: b.Replicas, Weight: b.Weight, Match: matches, Pause: true})
		}
	}
	return &v1alpha1.RolloutPlan{
		Batches:  v1alpha1.DefaultBatches(gates),
		MaxSurge: plan.MaxSurge,
		Prewarm:  plan.Prewarm,
	}
}

// gatesSomePods reports whether a plan waits for approval before it has replaced every pod. No batch has fewer pods
// than an earlier one, whatever it says.
func gatesSomePods(plan *v1alpha1.RolloutPlan, size int32) bool {
	for _, b := range plan.Batches {
		// A workload of one pod can have no smaller batch than that.
		if batch.RoundUp(b.Replicas, size) >= max(2, size) {
			return false
		}
		if b.Pause {
			return plan.HasEarlyGate()
		}
	}
	return false
}

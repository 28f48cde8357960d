package group

import (
	"k8s.io/apimachinery/pkg/util/intstr"

	"tidegate.dev/tidegate/internal/kind"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// PlanOf returns the plan of a group's stand-in as one member lives through it, for its rules to judge. From its first
// batch on, the member waits at every gate, also at those of batches that leave it out.
func PlanOf(member *v1alpha1.GroupMember, whole *v1alpha1.RolloutPlan) *v1alpha1.RolloutPlan {
	if whole == nil {
		return nil
	}
	plan := &v1alpha1.RolloutPlan{
		MaxSurge:                member.MaxSurge,
		MaxUnavailable:          member.MaxUnavailable,
		ProgressDeadlineSeconds: whole.ProgressDeadlineSeconds,
		OnFailure:               whole.OnFailure,
	}
	facts, _ := kind.Of(member.Target.Kind)
	var reached v1alpha1.Batch
	for _, b := range whole.Batches {
		if replicas, isNamed := v1alpha1.DecodeShares(b.Replicas)[member.Name]; isNamed {
			reached.Replicas = replicas
			if facts.PicksNodes {
				reached.NodeSelector = b.NodeSelector
			}
		}
		if reached.Replicas != (intstr.IntOrString{}) {
			b.Replicas = reached.Replicas
			b.NodeSelector = reached.NodeSelector
			plan.Batches = append(plan.Batches, b)
		}
	}
	plan.Batches = v1alpha1.DefaultBatches(plan.Batches)
	return plan
}

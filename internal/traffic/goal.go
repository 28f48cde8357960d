package traffic

import (
	"fmt"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/batch"
)

const whyNoRoom = "must be at least 1, since requests move to a new pod before the only old one goes"

// Goal is the new pods, the old pods and the weight of one batch.
type Goal struct {
	New, Old int32
	// Weight and Match say which requests go to the new revision.
	Weight int32
	Match  []v1alpha1.RequestMatch
	// Back is true where every request and every pod is to return to the stable revision.
	Back bool
	// Still is true where no request is to move, unless its revision can no longer take it.
	Still bool
}

// Step is what one decision asks of the route and the pods.
type Step struct {
	Goal
	// Drained is true if the gateway has confirmed the split of that Shift, and drainSeconds have passed since.
	Drained bool
	Shift   int64
	// ReplacesStrays has new pods take the place of strays, which otherwise return to the stable revision first.
	ReplacesStrays bool
	// MustDrainFirst keeps a workload from being handed back until its route has been, and that has drained.
	MustDrainFirst bool
}

// GoalOf returns the goal of the last of the given batches. Records has their numbers of pods. With isEnd, no gate and
// no batch is left, so no old pod is to stay.
//
// Scaling can leave a plan short of pods or of surge. The weight then follows the pods, and the pods the room.
func (c Capacity) GoalOf(plan []v1alpha1.Batch, records []v1alpha1.BatchStatus, isEnd bool) Goal {
	if len(records) == 0 || c.Size == 0 {
		return Goal{Old: c.Size}
	}
	last := len(records) - 1
	pods := records[last].TargetReplicas
	goal := Goal{Match: plan[last].Match}
	for i := range records {
		goal.Weight = max(goal.Weight, c.weightOf(&plan[i], &records[i]))
	}
	goal.Weight = min(goal.Weight, c.WeightOf(pods))

	leastOld := c.PodsFor(all - goal.Weight)
	goal.New = max(1, min(pods, c.Size+c.Surge-leastOld))
	goal.Old = max(leastOld, c.Size-goal.New)
	if plan[last].Weight != nil && !isEnd {
		// Old pods go only to make room, so that an abort finds them ready.
		goal.Old = max(goal.Old, min(c.Size, c.Size+c.Surge-goal.New))
	}
	return goal
}

// LeastOld returns how many stable pods the goal's weight needs.
func (c Capacity) LeastOld(goal Goal) int32 { return min(c.Size, c.PodsFor(all-goal.Weight)) }

func (c Capacity) weightOf(plan *v1alpha1.Batch, record *v1alpha1.BatchStatus) int32 {
	if plan.Weight != nil {
		return *plan.Weight
	}
	return c.shareOf(record.TargetReplicas)
}

// CheckPlan returns why the batches from the given index on cannot give each revision enough pods for its weight.
func (c Capacity) CheckPlan(plan []v1alpha1.Batch, from int) *Unfit {
	if c.Size == 0 {
		return nil
	}
	if c.hasNoRoom() {
		return &Unfit{Field: "maxSurge", Why: whyNoRoom}
	}
	records := make([]v1alpha1.BatchStatus, len(plan))
	for i := range plan {
		records[i].Replicas = plan[i].Replicas
	}
	batch.SetTargets(records, c.Size)
	var highest int32
	for i := range plan {
		weight := c.weightOf(&plan[i], &records[i])
		if plan[i].Weight != nil && i >= from {
			if why := c.whyNot(weight, highest, records[i].TargetReplicas); why != "" {
				return &Unfit{Field: fmt.Sprintf("batches[%d].weight", i), Why: why}
			}
		}
		highest = max(highest, weight)
	}
	return nil
}

func (c Capacity) whyNot(weight, earlier, pods int32) string {
	old := c.PodsFor(all - weight)
	switch {
	case weight < earlier:
		return fmt.Sprintf("%d is lower than the %d that an earlier batch has by its share of the pods; "+
			"give that one a weight too", weight, earlier)
	case c.PodsFor(weight) > pods:
		return fmt.Sprintf("%d%% of the requests need %d of the %d pods, and the batch has %d",
			weight, c.PodsFor(weight), c.Size, pods)
	case pods+old > c.Size+c.Surge:
		return fmt.Sprintf("the other %d%% of the requests need %d stable pods beside the %d new ones, "+
			"so maxSurge must be at least %d, and it is %d", all-weight, old, pods, pods+old-c.Size, c.Surge)
	}
	return ""
}

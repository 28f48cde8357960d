package simulation

import (
	"testing"
	"time"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

func TestPromisesHoldInRandomHistories(t *testing.T) {
	t.Parallel()
	runHistories(t, 100, workloadHistories(rollout.Decide))
}

func TestPlantedBugsAreCaught(t *testing.T) {
	t.Parallel()
	for name, bug := range map[string]decider{
		"one pod too many":                         onePodTooMany,
		"a pod that exists counts as ready":        existingCountsAsReady,
		"the end is reported before the hand-back": endsBeforeHandBack,
		"a bake takes no time":                     skipsBakes,
	} {
		expectCaught(t, name, workloadHistories(bug))
	}
}

func onePodTooMany(r *v1alpha1.Rollout, seen *rollout.Observation, now time.Time) rollout.Step {
	step := rollout.Decide(r, seen, now)
	step.Action.Replicas = min(step.Action.Replicas+1, seen.Size)
	return step
}

func existingCountsAsReady(r *v1alpha1.Rollout, seen *rollout.Observation, now time.Time) rollout.Step {
	seen.UpdatedReady = seen.Updated
	return rollout.Decide(r, seen, now)
}

func endsBeforeHandBack(r *v1alpha1.Rollout, seen *rollout.Observation, now time.Time) rollout.Step {
	seen.Held = seen.Held && r.Status.Outcome == nil
	return rollout.Decide(r, seen, now)
}

func skipsBakes(r *v1alpha1.Rollout, seen *rollout.Observation, now time.Time) rollout.Step {
	hasty := r.DeepCopy()
	for i := range hasty.Spec.Batches {
		hasty.Spec.Batches[i].BakeSeconds = 0
	}
	return rollout.Decide(hasty, seen, now)
}

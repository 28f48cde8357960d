package simulation

import (
	"testing"
	"time"

	"tidegate.dev/tidegate/internal/traffic"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

func TestNoRequestFailsInRandomHistories(t *testing.T) {
	t.Parallel()
	runHistories(t, 16, trafficHistories(rollout.Decide))
}

func TestAnAbortGoesOnWhereTheGuardStopsKubernetes(t *testing.T) {
	t.Parallel()
	replay(t, 2371, trafficHistories(rollout.Decide))
}

func TestAScaleInGoesOnWhereItWouldEmptyTheLargestReplicaSet(t *testing.T) {
	t.Parallel()
	replay(t, 12117, trafficHistories(rollout.Decide))
}

func TestPlantedBugsInTrafficAreCaught(t *testing.T) {
	t.Parallel()
	misled := func(mislead func(*traffic.Step)) decider {
		return func(r *v1alpha1.Rollout, seen *rollout.Observation, now time.Time) rollout.Step {
			step := rollout.Decide(r, seen, now)
			if step.Action.Traffic != nil {
				mislead(step.Action.Traffic)
			}
			return step
		}
	}
	for name, bug := range map[string]decider{
		"nothing waits for a drain": misled(func(step *traffic.Step) { step.Drained = true }),
		"the weight is too high":    misled(func(step *traffic.Step) { step.Weight += 10 }),
	} {
		expectCaught(t, name, trafficHistories(bug))
	}
}

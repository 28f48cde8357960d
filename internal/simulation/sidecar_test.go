package simulation

import (
	"testing"

	"tidegate.dev/tidegate/k8s/plan/batch"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
)

func TestSidecarSetsKeepTheirBudgetsInRandomHistories(t *testing.T) {
	t.Parallel()
	runHistories(t, 12, sidecarHistories((*sidecar.Fleet).Plan))
}

func TestABlipJustAfterAnUpgradeFreesNoPodFromTheBudgets(t *testing.T) {
	t.Parallel()
	replay(t, 13591, sidecarHistories((*sidecar.Fleet).Plan))
	replay(t, 13982, sidecarHistories((*sidecar.Fleet).Plan))
}

func TestASidecarsFixCountsAgainstTheOtherPodsOfItsStep(t *testing.T) {
	t.Parallel()
	replay(t, 13696, sidecarHistories((*sidecar.Fleet).Plan))
}

func TestPlantedSidecarBugsAreCaught(t *testing.T) {
	t.Parallel()
	for name, plant := range map[string]func(*sidecar.Fleet){
		"maxUnavailable is ignored":         func(f *sidecar.Fleet) { f.Hold.MaxUnavailable = new(batch.Percent(100)) },
		"a PodDisruptionBudget is ignored":  func(f *sidecar.Fleet) { f.Budgets = nil },
		"one pod too many":                  func(f *sidecar.Fleet) { f.Hold.Replicas++ },
		"a pod is upgraded without a drain": func(f *sidecar.Fleet) { f.Spec.UpdateStrategy.DrainSeconds = 0 },
		"an abort takes nothing back":       func(f *sidecar.Fleet) { f.Spec.UpdateStrategy.Paused = f.Hold.Reverted },
	} {
		expectCaught(t, name, sidecarHistories(func(fleet *sidecar.Fleet) sidecar.Step {
			if fleet.Hold != nil {
				plant(fleet)
			}
			return fleet.Plan()
		}))
	}
}

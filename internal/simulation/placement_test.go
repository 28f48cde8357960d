package simulation

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/placement"
)

func TestPlacementsKeepTheirBudgetsInRandomHistories(t *testing.T) {
	t.Parallel()
	runHistories(t, 20, placementHistories(func(*placementHistory) {}))
}

func TestPlantedPlacementBugsAreCaught(t *testing.T) {
	t.Parallel()
	for name, plant := range map[string]func(*placementHistory){
		"a failed override does not count as failed": func(h *placementHistory) {
			h.report = neverFails
		},
		"a spec that changes nothing gets no fresh conditions": func(h *placementHistory) {
			h.report = staysAvailable
		},
		"a cluster that scales counts as one that never got ready": func(h *placementHistory) {
			h.plan = forgetsProof
		},
		"an earlier generation's conditions count": func(h *placementHistory) {
			h.plan = ignoresGenerations
		},
	} {
		expectCaught(t, name, placementHistories(plant))
	}
}

func neverFails(b *v1alpha1.Binding, obstacle *placement.Obstacle, now time.Time) {
	placement.Report(b, obstacle, now)
	b.Status.Failed = false
}

func staysAvailable(b *v1alpha1.Binding, obstacle *placement.Obstacle, now time.Time) {
	if obstacle != nil || len(b.Status.Conditions) == 0 || b.Status.Conditions[3].Status != metav1.ConditionTrue {
		placement.Report(b, obstacle, now)
	}
}

func forgetsProof(fleet *placement.Fleet) *placement.Step {
	for i := range fleet.Bindings {
		if b := &fleet.Bindings[i]; placement.HealthOf(b).Broken {
			b.Status.Proven = nil
		}
	}
	return fleet.Plan()
}

func ignoresGenerations(fleet *placement.Fleet) *placement.Step {
	for i := range fleet.Bindings {
		b := fleet.Bindings[i].DeepCopy()
		for j := range b.Status.Conditions {
			b.Status.Conditions[j].ObservedGeneration = b.Generation
		}
		fleet.Bindings[i] = *b
	}
	return fleet.Plan()
}

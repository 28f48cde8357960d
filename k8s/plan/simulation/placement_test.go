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
	ends := map[v1alpha1.Phase]int{}
	for seed := range *histories / 6 {
		s := newSaga(seed)
		if err := s.run(); err != nil {
			t.Errorf("seed %d, %v", seed, err)
		}
		for phase, n := range s.ended {
			ends[phase] += n
		}
	}
	if t.Logf(
		"rollouts: %v",
		ends,
	); min(
		ends[v1alpha1.PhaseSucceeded],
		ends[v1alpha1.PhaseRolledBack],
	) < int(
		*histories/200,
	) {
		t.Error("the histories are too much alike to show anything")
	}
}

func TestPlantedPlacementBugsAreCaught(t *testing.T) {
	t.Parallel()
	for name, plant := range map[string]func(*saga){
		"a failed override does not count as failed": func(s *saga) {
			s.report = func(b *v1alpha1.Binding, obstacle *placement.Obstacle, now time.Time) {
				placement.Report(b, obstacle, now)
				b.Status.Failed = false
			}
		},
		"a spec that changes nothing in the member gets no fresh conditions": func(s *saga) {
			s.report = func(b *v1alpha1.Binding, obstacle *placement.Obstacle, now time.Time) {
				if obstacle != nil || len(b.Status.Conditions) == 0 || b.Status.Conditions[3].Status != metav1.ConditionTrue {
					placement.Report(b, obstacle, now)
				}
			}
		},
		"a cluster that scales counts as one that never got ready": func(s *saga) {
			s.plan = func(fleet *placement.Fleet) *placement.Step {
				for i := range fleet.Bindings {
					if b := &fleet.Bindings[i]; placement.StandingOf(b).Broken {
						b.Status.Proven = nil
					}
				}
				return fleet.Plan()
			}
		},
		"an earlier generation's conditions count": func(s *saga) {
			s.plan = func(fleet *placement.Fleet) *placement.Step {
				for i := range fleet.Bindings {
					b := fleet.Bindings[i].DeepCopy()
					for j := range b.Status.Conditions {
						b.Status.Conditions[j].ObservedGeneration = b.Generation
					}
					fleet.Bindings[i] = *b
				}
				return fleet.Plan()
			}
		},
	} {
		var caught error
		for seed := uint64(0); seed < 200 && caught == nil; seed++ {
			s := newSaga(seed)
			plant(s)
			caught = s.run()
		}
		if t.Logf("%s: %v", name, caught); caught == nil {
			t.Errorf("%q went unnoticed", name)
		}
	}
}

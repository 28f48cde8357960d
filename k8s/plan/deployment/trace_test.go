package deployment

import (
	"testing"

	"k8s.io/apimachinery/pkg/util/intstr"

	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// This is the table in docs/architecture.md: from 2 to 4 new pods of 10, with a surge of 2 and gates on both sides.
func TestTheWritesOfABatchBetweenTwoGates(t *testing.T) {
	zero, one, two := intstr.FromInt32(0), intstr.FromInt32(1), intstr.FromInt32(2)
	parked := Steering{Paused: true, MaxSurge: zero, MaxUnavailable: one}
	s := &State{
		Steering: parked, Size: 10, Observed: true, Available: 10, Surge: two,
		Old: Side{Want: 8, Pods: 8, Ready: 8, Available: 8},
		New: Side{Want: 2, Pods: 2, Ready: 2, Available: 2},
	}
	next := func() Move { return Next(s, rollout.Action{Verb: rollout.Advance, Replicas: 4, Park: true}) }
	steers := func(want Steering) {
		t.Helper()
		if got := next(); got.Steer == nil || *got.Steer != want {
			t.Fatalf("got %+v, want %+v", got.Steer, want)
		}
		s.Steering = want
	}

	steers(Steering{Blind: true, MaxSurge: two})
	s.New, s.Available = Side{Want: 4, Pods: 4, Ready: 4, Blind: true}, 8

	steers(Steering{Blind: true, MaxSurge: zero, MaxUnavailable: one})
	if got := next(); got.ShrinkTo == nil || *got.ShrinkTo != 6 {
		t.Fatalf("got %+v, want a shrink to 6", got)
	}
	s.Old, s.Available = Side{Want: 6, Pods: 6, Ready: 6, Available: 6}, 6

	steers(parked)
}

func TestMaxSurgeRisesBeforeAnyShrinkAfterALoneFirstPod(t *testing.T) {
	one, two := intstr.FromInt32(1), intstr.FromInt32(2)
	s := &State{
		Steering: Steering{Blind: true, MaxSurge: one}, Size: 10, Observed: true, Available: 10, Surge: two,
		Old: Side{Want: 10, Pods: 10, Ready: 10, Available: 10},
		New: Side{Want: 1, Pods: 1, Ready: 1, Blind: true},
	}
	batch := rollout.Action{Verb: rollout.Advance, Replicas: 2}
	if got := Next(s, batch); got.Steer == nil || *got.Steer != (Steering{Blind: true, MaxSurge: two}) {
		t.Errorf("got %+v, want a maxSurge of 2", got)
	}
	s.Starved = true
	if got := Next(s, batch); got.ShrinkTo == nil || *got.ShrinkTo != 9 {
		t.Errorf("with no room for a pod got %+v, want a shrink to 9", got)
	}
}

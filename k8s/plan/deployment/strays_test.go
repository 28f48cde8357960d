package deployment

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/intstr"

	"tidegate.dev/tidegate/k8s/plan/rollout"
)

func serving(pods int32) Side { return Side{Want: pods, Pods: pods, Ready: pods, Available: pods} }

// A paused Deployment scales all its ReplicaSets to size + maxSurge.
func TestATakeoverNeitherStartsNorRemovesAPod(t *testing.T) {
	one, three := intstr.FromInt32(1), intstr.FromInt32(3)
	for name, c := range map[string]struct {
		old, other int32
		wantSurge  int32
	}{
		"one revision":              {10, 0, 0},
		"two, with the whole surge": {8, 5, 3},
		"two, with part of it":      {1, 10, 1},
		"two, with none of it":      {5, 5, 0},
	} {
		state := &State{
			Steering: Steering{Reverted: true, MaxSurge: three}, Size: 10, Surge: three, OwnUnavailable: one,
			Old: serving(c.old), New: serving(c.other), SeveralRun: c.other > 0,
		}
		want := Steering{Paused: true, MaxSurge: intstr.FromInt32(c.wantSurge), MaxUnavailable: one}
		if diff := cmp.Diff(want, state.Taken()); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestKubernetesFillsTheRoomOfAnUnpausedDeployment(t *testing.T) {
	for name, c := range map[string]struct {
		paused         bool
		inPlace, other int32
		want           bool
	}{
		"the first pod is still to come": {false, 0, 10, true},
		"the surge is in use":            {false, 1, 10, false},
		"the update is over":             {false, 10, 0, false},
		"it is paused":                   {true, 0, 10, false},
	} {
		state := &State{
			Steering: Steering{Paused: c.paused, MaxSurge: intstr.FromInt32(1)},
			Size:     10, New: serving(c.inPlace), Old: serving(c.other),
		}
		if got := state.IsFilling(c.inPlace); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestPodsBeyondTheBatchGoBackOnlyToATemplateThatCanRun(t *testing.T) {
	one := intstr.FromInt32(1)
	parked := Steering{Paused: true, MaxUnavailable: one}
	swapped := Steering{Reverted: true, Paused: true, MaxUnavailable: one}
	for name, c := range map[string]struct {
		steering   Steering
		keepStrays bool
		want       Move
	}{
		"it can":                        {parked, false, Move{Steer: &swapped}},
		"it cannot":                     {parked, true, Move{}},
		"it cannot, and it is in place": {swapped, true, Move{Steer: &parked}},
	} {
		state := &State{
			Steering: c.steering, Size: 10, Observed: true, Surge: one, SeveralRun: true, KeepStrays: c.keepStrays,
			New: serving(6), Old: Side{Want: 4, Pods: 4}, Available: 6,
		}
		got := Next(state, rollout.Action{Verb: rollout.Advance, Replicas: 1, Park: true})
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

// Unpaused on the previous template, Kubernetes would remove the one new pod to make a place for an old one.
func TestStraysBesideAWholeBatchGoUnderTheNewTemplate(t *testing.T) {
	one := intstr.FromInt32(1)
	state := &State{
		Steering: Steering{Reverted: true, Paused: true, MaxSurge: one}, Size: 1, Observed: true, SeveralRun: true,
		Surge: one, New: serving(1), Stray: serving(1), Available: 2,
	}
	want := Move{Steer: &Steering{Paused: true, MaxSurge: one}}
	got := Next(state, rollout.Action{Verb: rollout.Advance, Replicas: 1, Park: true})
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// An abort at size 1 finds a stray that has every request, and a new pod. Kubernetes goes for the older of the two.
func TestAnAbortRemovesThePodThatKubernetesCannotGetTo(t *testing.T) {
	one := intstr.FromInt32(1)
	for name, c := range map[string]struct {
		guardedOldest int32
		mayMove       bool
		updated       Side
		want          Move
	}{
		"the guard has stopped it":    {1, true, serving(1), Move{ShrinkTo: new(int32(1))}},
		"the oldest is not guarded":   {0, true, serving(1), Move{}},
		"it removes the broken first": {1, true, Side{Want: 1, Pods: 1}, Move{}},
		"the route has yet to drain":  {1, false, serving(1), Move{}},
	} {
		state := &State{
			Steering: Steering{Reverted: true, Blind: true, MaxSurge: one}, Size: 1, Routed: true, SeveralRun: true,
			Surge: one, Old: Side{Blind: true}, Stray: serving(1), New: c.updated,
		}
		routing := Routing{MayMove: c.mayMove, StrayFloor: 1, GuardedOldest: c.guardedOldest}
		routing.Back = true
		got := NextRouted(state, rollout.Action{Verb: rollout.Revert}, routing)
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

// With a maxSurge of 0 and a maxUnavailable of 1, Kubernetes would take a pod from the oldest ReplicaSet.
func TestASurgeIsNotGivenUpAtTheCostOfAStablePod(t *testing.T) {
	one := intstr.FromInt32(1)
	for name, c := range map[string]struct {
		ready int32
		want  Move
	}{
		"the new pod is starting": {0, Move{}},
		"it is ready":             {1, Move{Steer: &Steering{Paused: true, MaxSurge: one, MaxUnavailable: one}}},
	} {
		state := &State{
			Steering: Steering{Blind: true, MaxSurge: one}, Size: 4, Observed: true, SeveralRun: true, Available: 4,
			Surge: one, Unavailable: one, OwnUnavailable: one,
			Old: serving(3), Stray: serving(1), New: Side{Want: 1, Pods: 1, Ready: c.ready, Blind: true},
		}
		got := Next(state, rollout.Action{Verb: rollout.Advance, Replicas: 1, Park: true})
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

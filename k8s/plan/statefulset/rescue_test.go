package statefulset

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"tidegate.dev/tidegate/k8s/plan/rollout"
)

func TestAWholeBatchReachesBrokenPodsBelowServingOnes(t *testing.T) {
	broken := Slot{Exists: true}
	stray := Slot{Exists: true, Stray: true, Serving: true, Ready: true}
	starting := Slot{Exists: true, Updated: true}
	fixed := Slot{Exists: true, Updated: true, Serving: true, Ready: true}
	onDelete := Steering{OnDelete: true}
	for name, c := range map[string]struct {
		steering Steering
		ordered  bool
		slots    []Slot
		want     Move
	}{
		"it leaves the partition":       {Claimed(), true, []Slot{broken, stray, broken}, Move{Steer: &onDelete}},
		"in order, the lowest goes":     {onDelete, true, []Slot{broken, stray, broken}, Move{Delete: new(0)}},
		"the next waits for that":       {onDelete, true, []Slot{starting, stray, broken}, Move{}},
		"in parallel, it skips a stray": {onDelete, false, []Slot{broken, stray, fixed}, Move{Delete: new(0)}},
		"a missing pod comes first":     {onDelete, true, []Slot{fixed, stray, {}}, Move{}},
		"the rest goes by partition": {
			onDelete, true, []Slot{fixed, stray, fixed}, Move{Steer: &Steering{Partition: 2}},
		},
	} {
		state := &State{Steering: c.steering, Slots: c.slots, Observed: true, Ordered: c.ordered, KeepStrays: true}
		if diff := cmp.Diff(c.want, Next(state, rollout.Action{Verb: rollout.Advance, Replicas: 3})); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestABatchOfAnOrderedSetStartsWithThePodThatBlocksIt(t *testing.T) {
	broken := Slot{Exists: true}
	starting := Slot{Exists: true, Updated: true}
	fixed := Slot{Exists: true, Updated: true, Serving: true, Ready: true}
	onDelete := Steering{OnDelete: true}
	for name, c := range map[string]struct {
		steering Steering
		slots    []Slot
		want     Move
	}{
		"it leaves the partition":    {Claimed(), []Slot{broken, broken, {}}, Move{Steer: &onDelete}},
		"the lowest goes":            {onDelete, []Slot{broken, broken, {}}, Move{Delete: new(0)}},
		"it waits for that":          {onDelete, []Slot{{}, broken, {}}, Move{}},
		"no missing pod is new":      {onDelete, []Slot{starting, broken, {}}, Move{Steer: new(Claimed())}},
		"the next has its turn":      {Claimed(), []Slot{fixed, broken, {}}, Move{Steer: &onDelete}},
		"a full batch takes no more": {Claimed(), []Slot{fixed, fixed, broken}, Move{}},
	} {
		state := &State{Steering: c.steering, Slots: c.slots, Observed: true, Ordered: true, KeepStrays: true}
		if diff := cmp.Diff(c.want, Next(state, rollout.Action{Verb: rollout.Advance, Replicas: 2})); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

package cloneset

import (
	"testing"

	"k8s.io/apimachinery/pkg/util/intstr"

	"tidegate.dev/tidegate/k8s/plan/batch"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// setOf returns an observed CloneSet of 10 whose pods are all ready.
func setOf(updated, strays int32, edits ...func(*state)) state {
	s := state{size: 10, observed: true, currentIsStable: true}
	s.updated = side{updated, updated}
	s.strays = side{strays, strays}
	s.stable = side{10 - updated - strays, 10 - updated - strays}
	for _, edit := range edits {
		edit(&s)
	}
	return s
}

func TestNext(t *testing.T) {
	toGate := rollout.Action{Verb: rollout.Advance, Replicas: 4, Park: true}
	onward := rollout.Action{Verb: rollout.Advance, Replicas: 4}
	hold := rollout.Action{Verb: rollout.Hold, Replicas: 4}
	reverted := func(s *state) { s.reverted = true }
	unobserved := func(s *state) { s.observed = false }
	outdated := func(s *state) { s.currentIsStable = false }
	adopted := func(s *state) { s.adopted, s.currentIsStable = true, false }
	surged := func(s *state) { s.stable.pods++ }
	brokenPod := func(s *state) { s.stable.ready-- }
	keepStrays := func(s *state) { s.keepStrays = true }

	for name, c := range map[string]struct {
		state  state
		action rollout.Action
		want   move
	}{
		"a batch starts":                     {setOf(1, 0), toGate, move{verb: roll, keep: 6}},
		"it parks on arrival":                {setOf(4, 0), toGate, move{verb: park}},
		"but not before the surge has gone":  {setOf(4, 0, surged), toGate, move{verb: roll, keep: 6}},
		"nor without a gate":                 {setOf(4, 0), onward, move{verb: roll, keep: 6}},
		"a stale status moves nothing":       {setOf(1, 0, unobserved), toGate, move{}},
		"a pause does not wait for a status": {setOf(1, 0, unobserved), hold, move{verb: park}},
		"nor does an abort": {
			setOf(4, 0, unobserved), rollout.Action{Verb: rollout.Revert}, move{verb: roll, reverted: true},
		},
		"size 0 has the stable template": {
			setOf(0, 0), rollout.Action{Verb: rollout.Withdraw}, move{verb: park, reverted: true},
		},
		"no refill while new pods fail": {
			setOf(2, 0, func(s *state) { s.refills, s.hasFailingPods = true, true }), toGate, move{verb: park},
		},
		"a refill that leaves pods ready": {
			setOf(2, 0, func(s *state) { s.refills, s.mayBeDown = true, 2 }), toGate, move{verb: roll, keep: 6},
		},
		"one pod too many is let be":       {setOf(5, 0), toGate, move{verb: park}},
		"a spread goes back":               {setOf(7, 0), hold, move{verb: roll, reverted: true, keep: 4}},
		"all the way":                      {setOf(5, 0, reverted), hold, move{verb: roll, reverted: true, keep: 4}},
		"and then the template returns":    {setOf(4, 0, reverted), hold, move{verb: park}},
		"an outdated current revision":     {setOf(0, 0, outdated), toGate, move{verb: correctCurrent}},
		"an adopted template is withdrawn": {setOf(2, 0, adopted), toGate, move{verb: park, reverted: true}},
		"unless every pod may be new": {
			setOf(10, 0, adopted), rollout.Action{Verb: rollout.Advance, Replicas: 10}, move{verb: roll},
		},
		"strays go first":        {setOf(0, 5), toGate, move{verb: roll, keep: 6, order: straysFirst}},
		"but after a broken pod": {setOf(0, 5, brokenPod), toGate, move{verb: roll, keep: 6}},
		"the rest go back before a gate": {
			setOf(4, 1), toGate, move{verb: roll, reverted: true, keep: 4, order: straysFirst},
		},
		"not to a broken template": {setOf(4, 1, keepStrays), toGate, move{verb: park}},
		"and not in a pause":       {setOf(4, 1, reverted), hold, move{verb: park}},
	} {
		if got := c.state.next(c.action); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestPartition(t *testing.T) {
	for _, c := range []struct {
		size, updated, keep int32
		want                string
	}{
		{10, 0, 7, "70%"},
		{3, 0, 2, "66%"},
		{1, 0, 0, "0%"},
		{4, 0, 4, "100%"},
		{0, 0, 0, "0"},
		{200, 0, 195, "98%"},
		{200, 4, 195, "195"},
		{1000, 0, 999, "999"},
	} {
		s := state{size: c.size, updated: side{pods: c.updated}}
		if got := s.partition(move{keep: c.keep}); got.String() != c.want {
			t.Errorf("%+v: got %s", c, &got)
		}
	}
}

func TestNoPartitionAllowsTooManyNewPods(t *testing.T) {
	for size := int32(1); size <= 320; size++ {
		for keep := range size {
			s := state{size: size}
			partition := s.partition(move{keep: keep})
			if kept := batch.RoundUp(partition, size); kept < keep || kept >= size {
				t.Fatalf("to keep %d of %d, %s keeps %d", keep, size, &partition, kept)
			}
		}
	}
}

func TestUnavailableFor(t *testing.T) {
	for _, c := range []struct {
		surge, unavailable string
		size               int32
		want               string
	}{
		{"0", "2", 10, "2"},
		{"0", "20%", 10, "20%"},
		{"0", "25%", 10, "20%"},
		{"1", "25%", 10, "25%"},
		{"0", "20%", 3, "20%"},
		{"0", "1%", 150, "1"},
		{"1", "0", 10, "0"},
		{"0", "20%", 0, "20%"},
	} {
		if got := unavailableFor(intstr.Parse(c.surge), intstr.Parse(c.unavailable), c.size); got.String() != c.want {
			t.Errorf("%+v: got %s", c, &got)
		}
	}
}

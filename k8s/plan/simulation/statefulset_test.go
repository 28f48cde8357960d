package simulation

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"tidegate.dev/tidegate/k8s/plan/rollout"
	"tidegate.dev/tidegate/k8s/plan/statefulset"
)

type slot struct {
	pod
	exists bool
}

// statefulSetModel follows the StatefulSet controller of Kubernetes 1.34.
type statefulSetModel struct {
	workload
	spec    statefulset.Steering
	ordered bool
	// countsUnavailable is the feature gate MaxUnavailableStatefulSet.
	countsUnavailable bool
	// nextIsCurrent is status.currentRevision.
	nextIsCurrent bool
	slots         []slot
}

func newStatefulSet(w workload, ordered bool) *statefulSetModel {
	return &statefulSetModel{workload: w, ordered: ordered, countsUnavailable: w.size%2 == 1,
		slots: slices.Repeat([]slot{{exists: true}}, int(w.size))}
}

func (s *statefulSetModel) clone() cluster {
	c := *s
	c.slots = slices.Clone(s.slots)
	return &c
}

func (s *statefulSetModel) pods() (all []*pod) {
	for i := range min(len(s.slots), int(s.size)) {
		if s.slots[i].exists {
			all = append(all, &s.slots[i].pod)
		}
	}
	return all
}

func (s *statefulSetModel) evict(p *pod) {
	for i := range s.slots {
		if p == &s.slots[i].pod {
			s.slots[i] = slot{}
		}
	}
}

func (s *statefulSetModel) healthy(i int) bool { return s.slots[i].exists && s.ready(&s.slots[i].pod) }

func (s *statefulSetModel) sync(*rand.Rand) {
	s.observed = s.generation
	s.slots = append(s.slots, make([]slot, max(0, int(s.size)-len(s.slots)))...)[:s.size]
	s.replace()
	done := !s.spec.OnDelete
	for i := range s.slots {
		done = done && s.healthy(i) && s.slots[i].updated == s.nextInPlace
	}
	if done {
		s.nextIsCurrent = s.nextInPlace
	}
}

func (s *statefulSetModel) replace() {
	for i := range s.slots {
		if !s.slots[i].exists {
			updated := s.nextInPlace
			if !s.spec.OnDelete && i < int(s.spec.Partition) {
				updated = s.nextIsCurrent
			}
			s.slots[i] = slot{s.start(updated), true}
		}
		if s.ordered && !s.healthy(i) {
			return
		}
	}
	for i := range s.slots {
		if s.countsUnavailable && !s.healthy(i) {
			return
		}
	}
	for i := len(s.slots) - 1; i >= int(s.spec.Partition) && !s.spec.OnDelete; i-- {
		if s.slots[i].updated != s.nextInPlace {
			s.remove(i)
		}
		if !s.healthy(i) {
			return
		}
	}
}

// remove checks promises 1 and 2.
func (s *statefulSetModel) remove(i int) {
	seen, was, serving := s.count(s.pods()), s.slots[i], s.healthy(i)
	s.slots[i] = slot{}
	switch {
	case !s.held || s.scaled:
	case serving && seen.Ready < s.size-s.failures:
		s.broken = append(s.broken, fmt.Sprintf("a ready pod was deleted with %d of %d ready", seen.Ready, s.size))
	case !was.updated && seen.Updated >= s.approved(s.size):
		s.broken = append(
			s.broken,
			fmt.Sprintf("an old pod was replaced with %d new and %d approved", seen.Updated, s.approved(s.size)),
		)
	}
}

func (s *statefulSetModel) state() *statefulset.State {
	state := &statefulset.State{Steering: s.spec, Slots: make([]statefulset.Slot, s.size),
		Observed: s.observed == s.generation, Ordered: s.ordered, Adopted: s.nextIsCurrent == s.nextInPlace}
	for i := range min(len(s.slots), int(s.size)) {
		state.Slots[i] = statefulset.Slot{
			Exists:  s.slots[i].exists,
			Updated: s.slots[i].updated,
			Serving: s.healthy(i),
			Ready:   s.healthy(i),
		}
	}
	return state
}

func (s *statefulSetModel) observe() *rollout.Observation {
	seen := s.count(s.pods())
	if s.held {
		s.state().Describe(seen)
	}
	return seen
}

func (s *statefulSetModel) write(to cluster, action rollout.Action) {
	live := to.(*statefulSetModel)
	if live.generation != s.generation {
		return
	}
	steer := func(spec statefulset.Steering, held, next bool) {
		live.spec, live.held, live.nextInPlace = spec, held, next
		live.generation++
	}
	switch action.Verb {
	case rollout.Wait:
	case rollout.Claim:
		if s.observed == s.generation {
			steer(statefulset.Claimed(), true, true)
		}
	case rollout.Release:
		steer(statefulset.Steering{}, false, action.Keep)
	case rollout.Advance, rollout.Hold, rollout.Withdraw, rollout.Revert:
		if statefulset.Next(s.state(), action) == (statefulset.Move{}) {
			return
		}
		switch move := statefulset.Next(live.state(), action); {
		case move.Steer != nil:
			// A partition that we lower is ours again, whatever scaling came before.
			live.scaled = live.scaled && move.Steer.Partition >= live.spec.Partition
			steer(*move.Steer, true, !move.Steer.Reverted)
		case move.Delete != nil:
			live.remove(*move.Delete)
		}
	}
}

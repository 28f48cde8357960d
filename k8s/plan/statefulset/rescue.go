package statefulset

import (
	"slices"

	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// The moves of a set whose previous template cannot run, which a partition alone cannot get past.

// rescue replaces every pod of a set whose previous template cannot run. A partition cannot reach a broken pod below a
// serving one, and Kubernetes replaces no serving pod until the broken one is ready. So the broken ones go first.
func (s *State) rescue() Move {
	hasBroken := slices.ContainsFunc(s.Slots, func(slot Slot) bool { return isOld(slot) && !slot.Serving })
	switch {
	case hasBroken && !s.OnDelete:
		return Move{Steer: &Steering{OnDelete: true}}
	case hasBroken:
		return s.replaceBroken(0)
	case s.OnDelete && slices.ContainsFunc(s.Slots, func(slot Slot) bool { return !slot.Exists }):
		return Move{} // Below a partition, a pod would come back on the previous template.
	case s.OnDelete && slices.ContainsFunc(s.Slots, isOld):
		return s.hold()
	}
	return s.advance(int32(len(s.Slots)))
}

// isBlockedBelowBatch reports whether a batch of an ordered set waits for a pod below its partition.
// Kubernetes makes no pod behind that one.
func (s *State) isBlockedBelowBatch(action rollout.Action) bool {
	size := int32(len(s.Slots))
	first := s.firstUnready()
	needsPods := action.Verb == rollout.Advance && action.Replicas < size && s.updated() < action.Replicas
	if !s.Ordered || !s.KeepStrays || !needsPods || first < 0 {
		return false
	}
	slot := s.Slots[first]
	if s.OnDelete && !slot.Exists {
		return true // It has been deleted, and must come back on the new template.
	}
	return isOld(slot) && !slot.Serving && (s.OnDelete || first < s.front())
}

// unblock gives that pod a place in the batch. OnDelete lasts only until it is back, since Kubernetes meanwhile makes
// every missing pod from the new template.
func (s *State) unblock() Move {
	first := s.firstUnready()
	switch {
	case !s.OnDelete:
		return Move{Steer: &Steering{OnDelete: true}}
	case s.Slots[first].Exists:
		return Move{Delete: &first}
	}
	return Move{}
}

// firstUnready returns -1 if every pod is ready.
func (s *State) firstUnready() int {
	return slices.IndexFunc(s.Slots, func(slot Slot) bool { return !slot.Ready })
}

// Package statefulset steers Kubernetes' own StatefulSet controller through a batch, one pod at a time.
//
// Going forward, the partition is lowered whenever every pod is ready. Going back, the strategy is
// OnDelete and we delete the pods: Kubernetes would wait for ever for a broken one, and with the
// Parallel policy it would take a healthy one down beside it.
package statefulset

import (
	"cmp"
	"math"
	"slices"

	"tidegate.dev/tidegate/k8s/plan/batch"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// Steering is the part of a StatefulSet's spec that a rollout sets.
type Steering struct {
	// Reverted is true while the previous template is in place.
	Reverted bool
	OnDelete bool
	// Partition counts from the start ordinal, as Kubernetes does.
	Partition int32
}

// Claimed is how a StatefulSet stands when a rollout takes it. No pod is new, however it is scaled.
func Claimed() Steering { return Steering{Partition: math.MaxInt32} }

// Slot is one ordinal. The zero Slot has no pod, or one that is terminating.
type Slot struct {
	Exists, Updated bool
	// Stray is true for a pod of neither template, such as a superseded rollout's. In a revert it counts as updated.
	Stray bool
	// Serving is the pod's Ready condition. Ready also needs minReadySeconds to have passed.
	Serving, Ready bool
}

// State is a held StatefulSet.
type State struct {
	Steering
	// Slots has one entry for each replica, from the start ordinal up.
	Slots []Slot
	// Observed is true when the StatefulSet controller has seen this spec.
	Observed bool
	// Ordered is true for the OrderedReady policy.
	Ordered bool
	// Adopted is true when the template in place is the current revision too. Pods below the
	// partition are then made from it. That happens once every pod runs it, so also at size 0.
	Adopted bool
	// KeepStrays is true if the previous template cannot run, so that strays can only wait for later batches, and
	// broken pods go first.
	KeepStrays bool
}

// Move is at most one write. The zero Move waits.
type Move struct {
	Steer *Steering
	// Delete is the index of a slot.
	Delete *int
}

// Describe fills in what a rollout's decision needs to know of the mechanism.
func (s *State) Describe(seen *rollout.Observation) {
	seen.Current = s.Observed
	seen.Parked = s.Observed && !s.Reverted && !slices.ContainsFunc(s.Slots[s.front():], isOld)
	seen.Parked = seen.Parked && (s.KeepStrays || s.strays() == 0)
	seen.Strays = s.strays()
	seen.Reverting = s.Reverted
	seen.Restored = s.Reverted && s.updated() == 0
}

// Next returns the next write towards an Advance, a Hold, a Withdraw or a Revert.
func Next(s *State, action rollout.Action) Move {
	size := int32(len(s.Slots))
	reverted := Steering{Reverted: true, OnDelete: true}
	withdrawn := Steering{Reverted: true}
	switch {
	case action.Verb == rollout.Revert && s.Steering != reverted:
		return Move{Steer: &reverted}
	case action.Verb == rollout.Withdraw && s.Steering != withdrawn:
		return Move{Steer: &withdrawn}
	case !s.Observed || action.Verb == rollout.Withdraw:
		return Move{}
	case action.Verb == rollout.Revert || (s.Reverted && s.updated() > 0):
		return s.takeBack(len(s.Slots))
	case s.Reverted:
		return s.startOver()
	case s.Adopted && action.Replicas < size:
		// Every pod that is made now is new. Only a full revert makes the old revision current again.
		return Move{Steer: &reverted}
	case s.isBlockedBelowBatch(action):
		return s.unblock()
	case s.OnDelete && action.Replicas < size:
		return Move{Steer: new(Claimed())}
	case s.Partition < size-action.Replicas:
		// A scale-out has put more ordinals above the partition than the batch allows.
		return s.partition(int(size - action.Replicas))
	case batch.Spread(size, s.updated(), action.Replicas):
		// No serving pod can go back while a stray is broken.
		return cmp.Or(s.takeBack(s.front()), s.returnBrokenStray())
	case action.Verb == rollout.Hold:
		return s.hold()
	}
	if s.KeepStrays && action.Replicas >= size {
		return s.rescue()
	}
	if move := s.advance(action.Replicas); move != (Move{}) {
		return move
	}
	return s.returnStrays(action)
}

// returnStrays deletes a stray below the partition, which Kubernetes then makes from the previous template. A broken
// one goes at once, since it holds up all others. A serving one goes after the batch's own pods, and only before a
// gate: otherwise the next batch replaces it.
func (s *State) returnStrays(action rollout.Action) Move {
	if move := s.returnBrokenStray(); move != (Move{}) {
		return move
	}
	if !action.Park || s.KeepStrays || s.updated() < action.Replicas || s.hold() != (Move{}) {
		return Move{}
	}
	for i, slot := range slices.Backward(s.Slots[:s.front()]) {
		if slot.Stray && s.othersReady(i) {
			return Move{Delete: &i}
		}
	}
	return Move{}
}

func (s *State) returnBrokenStray() Move {
	broken := slices.IndexFunc(s.Slots[:s.front()], func(slot Slot) bool { return slot.Stray && !slot.Serving })
	// With OrderedReady, a pod behind an unready one would not come back.
	if broken >= 0 && (!s.Ordered || broken == s.firstUnready()) {
		return Move{Delete: &broken}
	}
	return Move{}
}

// advance lowers the partition past at most one serving pod, and past any that serve nobody.
func (s *State) advance(goal int32) Move {
	front := s.front()
	// willBeNew counts the pods that are new, and those that Kubernetes will replace at this partition.
	willBeNew := s.updated()
	isReplacing := false
	for _, slot := range s.Slots[front:] {
		if !slot.Updated {
			willBeNew++
		}
		if (slot.Updated && !slot.Ready) || (isOld(slot) && slot.Serving) {
			isReplacing = true
		}
	}
	for !isReplacing && willBeNew < goal && front > 0 {
		next := s.Slots[front-1]
		isReplacing = isOld(next) && next.Serving
		if isReplacing && !s.othersReady(front-1) {
			break
		}
		front--
		if !next.Updated {
			willBeNew++
		}
	}
	if front < s.front() {
		return s.partition(front)
	}
	return s.replaceBroken(front)
}

// replaceBroken deletes the pod whose turn it is, if that is old and serves nobody. Kubernetes replaces
// nothing while a pod is unready, not even that pod: with OrderedReady, and wherever it knows maxUnavailable.
func (s *State) replaceBroken(front int) Move {
	// With OrderedReady, a pod behind an unready one would not come back.
	turn := s.firstUnready()
	if !s.Ordered {
		turn = len(s.Slots) - 1
		isPassed := func(slot Slot) bool { return slot.Ready && (slot.Updated || s.OnDelete) }
		for turn >= front && isPassed(s.Slots[turn]) {
			turn--
		}
	}
	if turn >= front && isOld(s.Slots[turn]) && !s.Slots[turn].Serving {
		return Move{Delete: &turn}
	}
	return Move{}
}

// hold raises the partition over the old pods that Kubernetes has yet to replace.
func (s *State) hold() Move {
	for i := len(s.Slots) - 1; i >= s.front(); i-- {
		if isOld(s.Slots[i]) {
			return s.partition(i + 1)
		}
	}
	return Move{}
}

// takeBack deletes one new pod among the first n slots: a broken one at once, a serving one only
// while all others are ready. Serving pods go from the highest ordinal down, in Kubernetes' own order. If the
// rollback gets stuck on a broken replacement and the set is handed back, Kubernetes then halts at that same pod,
// and takes no further one down.
func (s *State) takeBack(n int) Move {
	if i := slices.IndexFunc(s.Slots[:n], func(slot Slot) bool { return slot.Updated && !slot.Serving }); i >= 0 {
		return Move{Delete: &i}
	}
	for i, slot := range slices.Backward(s.Slots[:n]) {
		if slot.Updated && s.othersReady(i) {
			return Move{Delete: &i}
		}
	}
	return Move{}
}

// startOver ends a full revert. Kubernetes adopts a revision only under RollingUpdate.
func (s *State) startOver() Move {
	switch {
	case s.OnDelete:
		return Move{Steer: &Steering{Reverted: true}}
	case s.Adopted:
		return Move{Steer: new(Claimed())}
	}
	return Move{}
}

func (s *State) partition(at int) Move { return Move{Steer: &Steering{Partition: int32(at)}} }

// front is the first slot that Kubernetes brings to the template in place.
func (s *State) front() int { return min(int(s.Partition), len(s.Slots)) }

func (s *State) updated() (n int32) {
	for _, slot := range s.Slots {
		if slot.Updated {
			n++
		}
	}
	return n
}

func (s *State) strays() (n int32) {
	for _, slot := range s.Slots {
		if slot.Stray {
			n++
		}
	}
	return n
}

func (s *State) othersReady(but int) bool {
	for i, slot := range s.Slots {
		if i != but && !slot.Ready {
			return false
		}
	}
	return true
}

func isOld(slot Slot) bool { return slot.Exists && !slot.Updated }

package cloneset

import (
	"k8s.io/apimachinery/pkg/util/intstr"

	"tidegate.dev/tidegate/internal/kruise"
	"tidegate.dev/tidegate/k8s/plan/batch"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// amount is a count of pods, or a percentage of the size.
type amount = intstr.IntOrString

// everyPod is the partition of a parked CloneSet.
var everyPod = batch.Percent(100)

// state is a held CloneSet.
type state struct {
	size                    int32
	updated, stable, strays side
	// observed is true when OpenKruise has seen this spec, and reverted while the previous template is in it.
	observed, reverted bool
	// adopted is true when the template in place is the current revision too, from which the pods within the partition
	// are made. That happens once every pod runs it, so also at size 0.
	adopted bool
	// currentIsStable is true when the previous template is the current revision, as it has to be.
	currentIsStable bool
	// keepStrays is true if the previous template cannot run, so that strays can only wait for later batches.
	keepStrays bool
	// refills is isRefill's answer. The rest is set only with it: whether new pods fail, and maxUnavailable.
	refills, hasFailingPods bool
	mayBeDown               int32
}

// side counts the pods of one template, or the strays.
type side struct{ pods, ready int32 }

func (s *side) add(ready bool) {
	s.pods++
	if ready {
		s.ready++
	}
}

func (s *state) all() int32              { return s.updated.pods + s.stable.pods + s.strays.pods }
func (s *state) hasStraysToReturn() bool { return s.strays.pods > 0 && !s.keepStrays }

// verb is what a move does.
type verb int

const (
	wait verb = iota
	// park keeps every pod as it is. The others that scaling adds are stable.
	park
	// roll has OpenKruise bring pods to the template in place.
	roll
	// correctCurrent makes the previous template the current revision.
	correctCurrent
)

// order says which pods a roll takes first.
type order int

const (
	ownOrder order = iota
	straysFirst
	updatedFirst
)

// move is how the CloneSet should stand. It calls for no write if it stands so already.
type move struct {
	verb verb
	// reverted puts the previous template in place of the new one.
	reverted bool
	// keep is how many pods a roll leaves on other revisions.
	keep  int32
	order order
}

// next returns the move towards an Advance, a Hold, a Withdraw or a Revert.
func (s *state) next(action rollout.Action) move {
	goal := action.Replicas
	switch {
	case action.Verb == rollout.Revert:
		return move{verb: roll, reverted: true}
	case action.Verb == rollout.Withdraw:
		return move{verb: park, reverted: true}
	case !s.observed && action.Verb == rollout.Hold && !s.reverted:
		return move{verb: park}
	case !s.observed:
		return move{}
	case !s.currentIsStable && (s.reverted || !s.adopted):
		return move{verb: correctCurrent}
	case batch.Spread(s.size, s.updated.pods, goal) || (s.reverted && s.updated.pods > goal):
		return move{verb: roll, reverted: true, keep: goal + s.strays.pods, order: s.updatedFirst()}
	case !s.currentIsStable && goal < s.size:
		// Every pod that is made now is new. The stable revision may have been pruned, and this brings it back.
		return move{verb: park, reverted: true}
	case action.Verb == rollout.Hold:
		return move{verb: park}
	case action.Park && s.hasStraysToReturn() && (s.reverted || s.updated.ready >= goal):
		return move{verb: roll, reverted: true, keep: s.updated.pods, order: straysFirst}
	case action.Park && s.updated.pods >= goal && s.all()-s.updated.pods <= s.size-goal:
		return move{verb: park}
	case s.whyNoRefill(goal) != "":
		return move{verb: park}
	}
	return move{verb: roll, keep: s.size - goal, order: s.straysFirst()}
}

// straysFirst lets a broken stable pod go before serving strays. It has used up the budget, and OpenKruise stops at the
// first pod in its order that does not fit.
func (s *state) straysFirst() order {
	if s.strays.pods == 0 || (s.stable.ready < s.stable.pods && s.strays.ready == s.strays.pods) {
		return ownOrder
	}
	return straysFirst
}

func (s *state) updatedFirst() order {
	if s.strays.pods == 0 {
		return ownOrder
	}
	return updatedFirst
}

// partition returns the partition for a roll.
//
// Going forward it is a percentage if it can be, so that a scale-out meanwhile keeps the proportion: 70% keeps 7 of 10,
// and 14 of 20. Above 100 pods a percentage cannot name every count. To keep 195 of 200, 98% then does the first 4
// pods, and the count the last.
func (s *state) partition(to move) amount {
	if to.reverted || s.size == 0 {
		return intstr.FromInt32(to.keep)
	}
	below := int(100 * int64(to.keep) / int64(s.size))
	if s.keptBy(below) == to.keep {
		return batch.Percent(below)
	}
	if kept := s.keptBy(below + 1); kept > to.keep && s.size-kept > s.updated.pods {
		return batch.Percent(below + 1)
	}
	return intstr.FromInt32(to.keep)
}

// keptBy returns how many pods a partition of so many percent keeps.
func (s *state) keptBy(percent int) int32 {
	return kruise.KeptByPartition(batch.Percent(percent), s.size)
}

// unavailableFor returns the maxUnavailable by which OpenKruise keeps to a budget. Without a surge it rounds a
// percentage up, where Tidegate rounds down. So 25% of 10, which is 2, is written as 20%. A count would be far too many
// after a scale-in.
func unavailableFor(surge, unavailable amount, size int32) amount {
	budget := batch.NewBudget(surge, unavailable, size)
	if budget.Surge > 0 || size == 0 || batch.RoundUp(unavailable, size) == budget.Unavailable {
		return unavailable
	}
	if percent := int(100 * int64(budget.Unavailable) / int64(size)); percent > 0 {
		return batch.Percent(percent)
	}
	return intstr.FromInt32(budget.Unavailable)
}

package deployment

import (
	"k8s.io/apimachinery/pkg/util/intstr"

	"tidegate.dev/tidegate/k8s/plan/batch"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// Move is at most one write. The zero Move waits.
type Move struct {
	Steer *Steering
	// ShrinkTo is the new size of the ReplicaSet whose template is not in place.
	ShrinkTo *int32
}

// Claimed is how a Deployment with the given maxUnavailable stands when a rollout takes it.
func Claimed(ownUnavailable intstr.IntOrString) Steering {
	return (&State{OwnUnavailable: ownUnavailable}).parked()
}

// Frozen stops a Deployment with several revisions, whose pods are not known. It keeps its maxSurge: with a lower
// one, a paused Deployment would remove pods whether they are ready or not.
func Frozen(maxSurge, ownUnavailable intstr.IntOrString) Steering {
	frozen := Claimed(ownUnavailable)
	frozen.MaxSurge = maxSurge
	return frozen
}

// Taken is how a Deployment stands when a rollout takes it, or rejects its template. With several revisions, maxSurge
// is the pods now above size: a paused Deployment would fill any further room, with pods of every revision.
func (s *State) Taken() Steering {
	if !s.SeveralRun {
		return Claimed(s.OwnUnavailable)
	}
	taken := s.parked()
	taken.Reverted = false
	return taken
}

// OneAtATime is the least that an unpaused Deployment can be allowed, within a rollout's surge: one pod more, or else
// one pod fewer.
func OneAtATime(surge intstr.IntOrString) Steering {
	if batch.RoundUp(surge, 100) > 0 {
		return Steering{MaxSurge: intstr.FromInt32(1)}
	}
	return Steering{MaxUnavailable: intstr.FromInt32(1)}
}

// Next returns the next write towards an Advance, a Hold, a Withdraw or a Revert.
func Next(s *State, action rollout.Action) Move {
	revert := action.Verb == rollout.Revert || action.Verb == rollout.Withdraw || s.hasNoReplicaSet()
	switch {
	case (s.overcounted() || s.undercounted()) && (revert || s.Paused):
		return Move{}
	case revert:
		// A rollback has no gates, so Kubernetes can make it alone, within the rollout's budgets.
		return s.steer(Steering{Reverted: true, MaxSurge: s.Surge, MaxUnavailable: s.Unavailable})
	case !s.settled() || s.IsRollingBack():
		return Move{}
	case s.Reverted && !s.KeepStrays && (s.New.Want > action.Replicas || s.returnsStrays(action)):
		// A spread is being repaired, or strays go back: the same moves, towards the previous template.
		return s.advance(s.Size-min(action.Replicas, s.New.Want), thenStay)
	case s.Reverted || s.repairsSpread(action) || s.returnsStrays(action):
		return s.swapTemplates()
	case action.Verb == rollout.Hold:
		return s.park()
	case s.onlyStraysAreSpare(action) && !s.Starved:
		return Move{} // They go once the batch's pods are ready.
	}
	goal := max(action.Replicas, s.New.Want)
	switch {
	case action.Park:
		return s.advance(goal, thenPark)
	case action.Replicas < s.Size:
		return s.advance(goal, thenNextBatch)
	}
	return s.advance(goal, thenStay)
}

// hasNoReplicaSet calls for a revert. A paused Deployment makes no ReplicaSet, and at size 0 it may have lost its last
// to revisionHistoryLimit. Only unpausing it on the previous template brings its pods back.
func (s *State) hasNoReplicaSet() bool { return s.Paused && s.Size > 0 && s.all().Want == 0 }

// repairsSpread is false where the previous template cannot run: to go back would cost ready pods, and never end.
func (s *State) repairsSpread(action rollout.Action) bool {
	return !s.KeepStrays && batch.Spread(s.Size, s.New.Want, action.Replicas)
}

// returnsStrays reports whether the strays that a batch has not replaced are to go back to the previous template. That
// comes after the batch's own pods, and only before a gate: otherwise the next batch replaces them.
func (s *State) returnsStrays(action rollout.Action) bool {
	if min(s.New.Want, action.Replicas) >= s.Size {
		// No place is left to return to. Under the previous template, Kubernetes would remove a new pod to make one.
		return false
	}
	hasNoSurplus := s.all().Want <= s.Size || s.onlyStraysAreSpare(action)
	batchIsOut := min(s.New.Want, s.New.Ready) >= action.Replicas && hasNoSurplus
	return action.Park && s.hasStraysToReturn() && (s.Reverted || batchIsOut)
}

// onlyStraysAreSpare reports whether a batch before a gate has started its pods as a surge, and no pod of the previous
// template is to go for them. To give up that surge under the new template would let Kubernetes remove one all the
// same, from the oldest ReplicaSet. Under the previous template it cannot.
func (s *State) onlyStraysAreSpare(action rollout.Action) bool {
	isAllSurge := s.New.Want >= max(1, action.Replicas) && s.Old.Want+s.Stray.Want >= s.Size
	allOldStay := s.Old.Want > 0 && s.Old.Want <= s.Size-action.Replicas
	return action.Park && s.hasStraysToReturn() && isAllSurge && allOldStay
}

// onArrival is what follows once an advance has reached its goal.
type onArrival int

const (
	thenStay onArrival = iota
	thenPark
	thenNextBatch
)

// advance moves towards goal pods on the template that is in place.
//
// With size 10, a surge of 2, none unavailable and a goal of 5, it goes from 10 old and 0 new to
// 10 and 2; once those are ready, to 8 and 4; then to 6 and 5; then to 5 and 5.
func (s *State) advance(goal int32, then onArrival) Move {
	return s.advanceTo(course{arriving: goal, leaving: s.Size - goal}, then)
}

// course is the sizes that the two sides are to end with. For now the leaving one keeps at least its floor.
type course struct{ arriving, leaving, floor int32 }

func (s *State) advanceTo(goal course, then onArrival) Move {
	arriving, leaving := s.Sides()
	nextArriving, nextLeaving := s.nextSizes(goal, then)
	if nextArriving == arriving.Want && nextLeaving == leaving.Want {
		arrived := nextArriving >= goal.arriving && nextLeaving <= goal.leaving
		if arrived && then == thenPark {
			return s.park()
		}
		return Move{}
	}

	// Kubernetes gives the arriving side all the room that maxSurge and the leaving side leave. If a shrink alone would
	// thereby bring it to the right size, that is the write. Otherwise maxSurge must change first.
	room := s.Size + batch.RoundUp(s.MaxSurge, s.Size) - nextLeaving
	afterShrink := max(arriving.Want, min(s.Size, room))
	if !s.Paused && afterShrink == nextArriving {
		return Move{ShrinkTo: &nextLeaving}
	}
	aboveSize := nextLeaving + nextArriving - s.Size
	moving := Steering{Reverted: s.Reverted, Blind: true, MaxSurge: s.surge(aboveSize)}
	if aboveSize <= 0 {
		moving.MaxUnavailable = intstr.FromInt32(1) // kube-apiserver refuses two zeros.
	}
	if s.Paused && !s.mayUnpause(moving.MaxUnavailable.IntVal) {
		stillPaused := s.Steering
		stillPaused.Blind = true
		return s.steer(stillPaused)
	}
	return s.steer(moving)
}

// nextSizes returns the sizes that the budgets let the two sides have now, on the way to the goal.
func (s *State) nextSizes(goal course, then onArrival) (nextArriving, nextLeaving int32) {
	arriving, leaving := s.Sides()
	budget := batch.NewBudget(s.Surge, s.Unavailable, s.Size)

	// The leaving side keeps what the batch does not replace, and enough pods to stay within maxUnavailable.
	neededToServe := s.Size - budget.Unavailable - min(arriving.Ready, arriving.Want)
	nextLeaving = min(leaving.Want, max(goal.leaving, goal.floor, neededToServe))
	// The arriving side grows to the goal, as far as maxSurge allows.
	nextArriving = max(arriving.Want, min(goal.arriving, s.Size+budget.Surge-nextLeaving))

	// Once all of the batch's pods have started, a shrink for each that gets ready would only cost writes. One at the
	// end does for all, and if another batch follows at once, its first shrink does. But pods that have no room need
	// it now.
	allStarted := nextArriving == arriving.Want && nextArriving >= goal.arriving
	isNotLastShrink := nextLeaving > goal.leaving
	nextBatchShrinks := then == thenNextBatch && arriving.Ready >= goal.arriving
	if allStarted && (isNotLastShrink || nextBatchShrinks) && !s.Starved {
		nextLeaving = leaving.Want
	}
	// After a lone first pod, such as an interception starts, maxSurge must rise anyway. If that makes room for the
	// whole batch, the next batch's shrink does for this one too.
	hasLonePod := arriving.Want == 1 && leaving.Want == s.Size
	if hasLonePod && then == thenNextBatch && goal.arriving <= budget.Surge && !s.Starved {
		nextLeaving = leaving.Want
	}
	return nextArriving, nextLeaving
}

// mayUnpause is false while arriving pods that still count as available would let Kubernetes remove
// leaving ones, and so start more pods than the batch allows.
func (s *State) mayUnpause(unavailable int32) bool {
	arriving, leaving := s.Sides()
	if arriving.Want == 0 || arriving.Want+leaving.Want <= s.Size-unavailable {
		return true
	}
	// The Deployment's own count shows that its controller has seen the ReplicaSet's fall.
	return s.Blind && arriving.Blind && arriving.Available == 0 && s.Available <= leaving.Available
}

// swapTemplates begins or ends the repair of a spread. It first parks the Deployment, because
// Kubernetes updates minReadySeconds only in the ReplicaSet whose template is in place.
func (s *State) swapTemplates() Move {
	if !s.resting() {
		return s.park()
	}
	swapped := *s
	swapped.Reverted = !s.Reverted
	swapped.Blind = swapped.mustStayBlind()
	return s.steer(swapped.Steering)
}

func (s *State) park() Move {
	if s.Paused && s.Blind == s.mustStayBlind() {
		return Move{}
	}
	return s.steer(s.parked())
}

// parked sets maxSurge to the pods now above size, since a paused Deployment scales to size + maxSurge.
// maxUnavailable then only decides the Available condition, so it is the Deployment's own.
func (s *State) parked() Steering {
	above := s.all().Want - s.Size
	parked := Steering{Reverted: s.Reverted, Paused: true, MaxSurge: s.surge(above), MaxUnavailable: s.OwnUnavailable}
	parked.Blind = s.mustStayBlind()
	if above <= 0 && batch.IsZero(s.OwnUnavailable) {
		parked.MaxUnavailable = intstr.FromInt32(1)
	}
	return parked
}

// surge writes a number of pods in the unit of the rollout's budget, so that it is still within
// that budget after the Deployment is scaled down. 3 of 10 is 21%: the least that rounds up to 3.
func (s *State) surge(pods int32) intstr.IntOrString {
	if pods > 0 && s.Size > 0 && s.Surge.Type == intstr.String {
		if percent := batch.Percent(100*(int(pods)-1)/int(s.Size) + 1); batch.RoundUp(percent, s.Size) == pods {
			return percent
		}
	}
	return intstr.FromInt32(max(0, pods))
}

func (s *State) steer(to Steering) Move {
	if to == s.Steering {
		return Move{}
	}
	return Move{Steer: &to}
}

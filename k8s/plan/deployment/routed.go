package deployment

import (
	"tidegate.dev/tidegate/internal/traffic"
	"tidegate.dev/tidegate/k8s/plan/batch"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// Routing is what a route allows and needs of a Deployment's pods.
type Routing struct {
	traffic.Step
	// MayMove is false while the route has to change or to drain first.
	MayMove bool
	// LeastOld is how many stable pods the goal's weight needs.
	LeastOld int32
	// NewFloor, OldFloor and StrayFloor are the pods that each side needs for the requests that it has now.
	NewFloor, OldFloor, StrayFloor int32
	// GuardedOldest is the size of the oldest of several leaving ReplicaSets, if the guard keeps its last pod.
	GuardedOldest int32
}

// NextRouted is Next for a rollout with traffic. Kubernetes takes no account of weights, so it is left to roll back
// alone only once the stable revision has every request.
func NextRouted(s *State, action rollout.Action, r Routing) Move {
	onlyOldServes := r.MayMove && r.NewFloor+r.StrayFloor == 0
	switch {
	case action.Verb == rollout.Withdraw || s.hasNoReplicaSet() || (r.Back && onlyOldServes):
		return Next(s, action)
	case s.Paused && !s.Blind && s.mustStayBlind(), s.isAfterLastPod(r):
		return s.park()
	case s.IsRollingBack():
		return Move{}
	case r.MayMove && s.isStoppedByGuard(r):
		return Move{ShrinkTo: new(s.leftByKubernetes())}
	case !s.settled() || (s.Paused && (s.overcounted() || s.undercounted())):
		return Move{}
	}
	old, returns := s.oldGoal(r)
	switch {
	case !r.MayMove && r.Still, !returns && r.Still && !s.Reverted:
		return s.park()
	case !r.MayMove:
		return Move{}
	case returns != s.Reverted:
		return s.swapTemplates()
	case returns:
		return s.advanceTo(s.courseBack(r, old), thenStay)
	case action.Park:
		return s.advanceTo(s.courseForward(r), thenPark)
	}
	return s.advanceTo(s.courseForward(r), thenStay)
}

// oldGoal returns how many stable pods there must be before a batch goes on, and whether pods must return for that.
//
// Strays return before the batch starts. With three revisions Kubernetes removes some pods itself, from the oldest
// ReplicaSet and whatever its weight: the first where there is no surge, and any above size that are leaving.
func (s *State) oldGoal(r Routing) (old int32, returns bool) {
	keptNew := min(s.New.Want, r.New)
	hasStrays := s.Stray.Want > 0 && !r.Still
	replacesStrays := r.ReplacesStrays && batch.RoundUp(s.Surge, s.Size) > 0
	switch {
	case r.Back:
		return s.Size, true
	case s.KeepStrays:
		return 0, false
	case batch.Spread(s.Size, s.New.Want, r.New), s.Reverted && s.New.Want > r.New, hasStrays && !replacesStrays:
		return max(s.Size-keptNew, r.LeastOld), true
	case r.Still:
		return 0, false
	case s.Old.Want < r.LeastOld && !hasStrays:
		return r.LeastOld, true
	}
	return 0, hasStrays && s.Old.Want+s.Stray.Want > s.Size
}

func (s *State) courseBack(r Routing, old int32) course {
	old = min(s.Size, max(old, s.Old.Want))
	keptNew := min(s.New.Want, r.New)
	return course{
		arriving: old,
		leaving:  max(keptNew, s.Size-old),
		floor:    max(r.NewFloor, keptNew) + r.StrayFloor,
	}
}

func (s *State) courseForward(r Routing) course {
	// Scaling may have left one new pod too many.
	arriving := max(r.New, s.New.Want)
	leaving := max(r.LeastOld, r.Old-(arriving-r.New))
	return course{arriving: arriving, leaving: leaving, floor: r.OldFloor + r.StrayFloor}
}

// isAfterLastPod is true for a Deployment that was moving without a surge when it was scaled to one pod. Kubernetes
// then tries to remove that pod, which the guard refuses.
func (s *State) isAfterLastPod(r Routing) bool {
	inSpec := batch.NewBudget(s.MaxSurge, s.MaxUnavailable, s.Size)
	arriving, _ := s.Sides()
	isOnlyPod := s.Size == 1 && s.all().Want == 1 && arriving.Want == 0
	return !s.Paused && s.Blind && inSpec.Unavailable > 0 && isOnlyPod && r.NewFloor+r.OldFloor+r.StrayFloor > 0
}

// isStoppedByGuard is true while Kubernetes tries to empty the oldest leaving ReplicaSet, which the guard refuses. It
// tries no other, and the Deployment would never settle. With size 1, a stray that has the requests and a new pod, an
// abort must remove the new one itself.
func (s *State) isStoppedByGuard(r Routing) bool {
	arriving, leaving := s.Sides()
	isMoving := !s.Paused && s.Blind && arriving.Blind
	// Kubernetes removes unavailable pods first, and a shrink of ours would add to that.
	allServe := leaving.Available == leaving.Want && leaving.Ready == leaving.Want
	return isMoving && allServe && r.GuardedOldest > 0 && r.GuardedOldest <= leaving.Want-s.leftByKubernetes()
}

// mustStayBlind is true where a route needs pods that Kubernetes would remove: a paused Deployment empties all other
// ReplicaSets once that of its template has the whole size available.
func (s *State) mustStayBlind() bool {
	arriving, leaving := s.Sides()
	return s.Routed && arriving.Want >= s.Size && leaving.Want > 0
}

// KeepLastPods answers a scale-in that the guard has stopped, because it would leave a revision that has requests
// without a pod. It makes room for that pod, so that Kubernetes has nothing left to remove.
func (s *State) KeepLastPods() Move {
	to := s.Steering
	to.MaxSurge = s.surge(s.all().Want - s.Size)
	to.Blind = to.Blind || (to.Paused && s.mustStayBlind())
	return s.steer(to)
}

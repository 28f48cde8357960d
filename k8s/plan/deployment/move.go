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

// Next returns the next write towards an Advance, a Hold, a Withdraw or a Revert.
func Next(s *State, action rollout.Action) Move {
	// A paused Deployment makes no ReplicaSet, and at size 0 it may have lost its last to revisionHistoryLimit.
	empty := s.Paused && s.Size > 0 && s.New.Want+s.Old.Want == 0
	letGo := action.Verb == rollout.Revert || action.Verb == rollout.Withdraw || empty
	switch {
	case s.overcounted() && (letGo || s.Paused):
		return Move{}
	case letGo:
		// Nothing holds a rollback back, so Kubernetes can finish it alone.
		return s.steer(Steering{Reverted: true, MaxSurge: s.Surge, MaxUnavailable: s.Unavailable})
	case !s.settled(), !s.Paused && !s.Blind && s.New.Want > 0:
		return Move{}
	case s.Reverted && s.New.Want > action.Replicas:
		return s.advance(s.Size-action.Replicas, false, false)
	case s.Reverted || batch.Spread(s.Size, s.New.Want, action.Replicas):
		return s.turn()
	case action.Verb == rollout.Hold:
		return s.park()
	}
	return s.advance(max(action.Replicas, s.New.Want), action.Park, !action.Park && action.Replicas < s.Size)
}

// advance moves towards goal pods on the template that is in place. On arrival it parks, or goes on to the next batch, or neither.
//
// With size 10, a surge of 2, none unavailable and a goal of 5, it goes from 10 old and 0 new to
// 10 and 2; once those are ready, to 8 and 4; then to 6 and 5; then to 5 and 5.
func (s *State) advance(goal int32, park, goesOn bool) Move {
	arriving, leaving := s.Sides()
	budget := batch.NewBudget(s.Surge, s.Unavailable, s.Size)
	keep := min(leaving.Want, max(s.Size-goal, s.Size-budget.Unavailable-min(arriving.Ready, arriving.Want)))
	start := max(arriving.Want, min(goal, s.Size+budget.Surge-keep))
	// Once every pod of the batch has started, one shrink at its end does for many, unless they need the room.
	// If they are ready and it goes on, that shrink is the next batch's first step.
	if start == arriving.Want && start >= goal && (keep > s.Size-goal || (goesOn && arriving.Ready >= goal)) &&
		!s.Starved {
		keep = leaving.Want
	}
	if keep == leaving.Want && start == arriving.Want {
		if park && start >= goal && keep <= s.Size-goal {
			return s.park()
		}
		return Move{}
	}

	// maxSurge comes first: whatever the leaving side gives up, Kubernetes hands to the arriving one.
	filled := max(arriving.Want, min(s.Size, s.Size+batch.RoundUp(s.MaxSurge, s.Size)-keep))
	if !s.Paused && filled == start {
		return Move{ShrinkTo: &keep}
	}
	moving := Steering{Reverted: s.Reverted, Blind: true, MaxSurge: s.surge(keep + start - s.Size)}
	if keep+start <= s.Size {
		moving.MaxUnavailable = intstr.FromInt32(1) // kube-apiserver refuses two zeros.
	}
	if s.Paused && !s.mayUnpause(moving.MaxUnavailable.IntVal) {
		blind := s.Steering
		blind.Blind = true
		return s.steer(blind)
	}
	return s.steer(moving)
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

// turn swaps the templates, to begin or end the repair of a spread. It waits for rest, because
// Kubernetes updates minReadySeconds only in the ReplicaSet whose template is in place.
func (s *State) turn() Move {
	if !s.resting() {
		return s.park()
	}
	turned := s.Steering
	turned.Reverted = !s.Reverted
	return s.steer(turned)
}

func (s *State) park() Move {
	if s.Paused && !s.Blind {
		return Move{}
	}
	return s.steer(s.parked())
}

// parked sets maxSurge to the pods now above size, since a paused Deployment scales to size + maxSurge.
// maxUnavailable then only decides the Available condition, so it is the Deployment's own.
func (s *State) parked() Steering {
	above := s.New.Want + s.Old.Want - s.Size
	parked := Steering{Reverted: s.Reverted, Paused: true, MaxSurge: s.surge(above), MaxUnavailable: s.OwnUnavailable}
	if above <= 0 && batch.RoundUp(s.OwnUnavailable, 100) == 0 {
		parked.MaxUnavailable = intstr.FromInt32(1)
	}
	return parked
}

// surge writes a number of pods in the unit of the rollout's budget, so that it is still within
// that budget after the Deployment is scaled down. 3 of 10 is 21%: the least that rounds up to 3.
func (s *State) surge(pods int32) intstr.IntOrString {
	if pods > 0 && s.Surge.Type == intstr.String {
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

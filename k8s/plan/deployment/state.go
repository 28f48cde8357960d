// Package deployment steers Kubernetes' own Deployment controller through a batch.
//
// A held Deployment is parked or moving. Parked, it is paused and scales both ReplicaSets in
// proportion. Moving, it is blind: minReadySeconds is so high that no arriving pod counts as
// available, so Kubernetes never removes a leaving one. It only fills the arriving ReplicaSet up to
// size + maxSurge, and we shrink the leaving one as pods become ready. A Deployment that is abandoned in
// either state keeps its pods: a parked one is paused, and a moving one has a maxUnavailable of 0 (1 if maxSurge is 0).
// docs/architecture.md traces one batch, write by write.
package deployment

import (
	"k8s.io/apimachinery/pkg/util/intstr"

	"tidegate.dev/tidegate/k8s/plan/batch"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// Steering is the part of a Deployment's spec that a rollout sets.
type Steering struct {
	// Reverted is true while the previous template is in place.
	Reverted                 bool
	Paused, Blind            bool
	MaxSurge, MaxUnavailable intstr.IntOrString
}

// Side is the ReplicaSets of one template.
type Side struct {
	// Want is spec.replicas. Pods counts those that exist, and Ready those that a rollout counts as ready.
	Want, Pods, Ready int32
	// Available is Kubernetes' own count, and Blind whether that comes from the raised minReadySeconds.
	Available int32
	Blind     bool
}

// State is a held Deployment.
type State struct {
	Steering
	Size     int32
	New, Old Side
	// Stray is the pods of any further template, such as a superseded rollout's. They leave first, in both directions.
	Stray Side
	// KeepStrays is true if the previous template cannot run, so that strays can only wait for later batches.
	KeepStrays bool
	// Routed is true if a route gives each revision its own share of the requests.
	Routed bool
	// SeveralRun is true if more than one ReplicaSet asks for pods.
	SeveralRun bool
	// Observed is true when the Deployment controller has seen this steering and scaled for this size.
	Observed bool
	// Starved is true while a quota or the scheduler has no room for a pod.
	Starved bool
	// Available is the count in the Deployment's status.
	Available int32

	// Surge and Unavailable are the rollout's budgets, and OwnUnavailable is the Deployment's own.
	Surge, Unavailable, OwnUnavailable intstr.IntOrString
}

// Describe fills in what a rollout's decision needs to know of the mechanism.
func (s *State) Describe(seen *rollout.Observation) {
	// Pods that a ReplicaSet is about to delete would pass for progress, or for a spread.
	seen.Current = s.settled() && s.New.Pods <= s.New.Want && s.Old.Pods <= s.Old.Want && s.Stray.Pods <= s.Stray.Want
	showsAvailability := s.Available >= s.all().Ready || s.mustStayBlind()
	seen.Parked = !s.Reverted && s.resting() && showsAvailability && !s.hasStraysToReturn()
	seen.Reverting = s.Reverted
	_, leaving := s.Sides()
	seen.Restored = s.Reverted && leaving.Want == 0 && leaving.Pods == 0
	seen.Strays = s.Stray.Pods
}

// Sides returns the side of the template that is in place, and all other pods.
func (s *State) Sides() (arriving, leaving Side) {
	if s.Reverted {
		return s.Old, s.New.plus(s.Stray)
	}
	return s.New, s.Old.plus(s.Stray)
}

func (s *State) all() Side { return s.New.plus(s.Old).plus(s.Stray) }

func (s *State) hasStraysToReturn() bool { return s.Stray.Want > 0 && !s.KeepStrays }

func (s Side) plus(other Side) Side {
	s.Want += other.Want
	s.Pods += other.Pods
	s.Ready += other.Ready
	s.Available += other.Available
	return s
}

// settled reports whether the Deployment controller has nothing left to do. A move that was worked
// out from ReplicaSets that it is still scaling could add to its own.
func (s *State) settled() bool {
	arriving, leaving := s.Sides()
	total := arriving.Want + leaving.Want
	inSpec := batch.NewBudget(s.MaxSurge, s.MaxUnavailable, s.Size)
	switch {
	case !s.Observed:
		return false
	case s.Size == 0:
		return total == 0
	case s.Paused && !s.SeveralRun && (leaving.Want == 0 || arriving.Want == 0):
		return total == s.Size
	case s.Paused:
		return total == s.Size+inSpec.Surge
	}
	cannotGrow := arriving.Want == s.Size || (arriving.Want < s.Size && total >= s.Size+inSpec.Surge)
	cannotShrink := leaving.Want <= s.leftByKubernetes()
	// Until the raised minReadySeconds has reached the ReplicaSet's status, Kubernetes may still remove a leaving pod.
	blindHasTakenEffect := !s.Blind || arriving.Available == 0
	return cannotGrow && cannotShrink && blindHasTakenEffect
}

// leftByKubernetes returns how many leaving pods Kubernetes keeps while no arriving one is available.
func (s *State) leftByKubernetes() int32 {
	return max(0, s.Size-batch.NewBudget(s.MaxSurge, s.MaxUnavailable, s.Size).Unavailable)
}

// IsFilling reports whether Kubernetes is about to ask for more pods, given how many the ReplicaSet of the template in
// place asks for. A rollout must not take the Deployment then: its pause would count too few, and Kubernetes would
// remove the difference whether those are ready or not.
func (s *State) IsFilling(inPlace int32) bool {
	return !s.Paused && inPlace < s.Size && s.all().Want < s.Size+batch.RoundUp(s.MaxSurge, s.Size)
}

// IsRollingBack is true for a Deployment that is neither parked nor moving: Kubernetes is rolling it back by itself,
// after an earlier revert.
func (s *State) IsRollingBack() bool { return !s.Paused && !s.Blind && s.New.Want+s.Stray.Want > 0 }

// overcounted is true while a status still counts pods that its ReplicaSet has given up. If the
// Deployment were unpaused or reverted then, Kubernetes would remove as many real pods on the other side.
func (s *State) overcounted() bool {
	over := func(side Side) bool { return max(side.Available, side.Pods) > side.Want }
	return over(s.New) || over(s.Old) || over(s.Stray) || s.Available > s.all().Available
}

// undercounted is true while strays that are ready do not count as available yet, since their rollout was moving when
// it was superseded. If the Deployment were unpaused or reverted then, Kubernetes would take them for broken ones.
func (s *State) undercounted() bool { return s.Stray.Available < min(s.Stray.Ready, s.Stray.Want) }

// resting is true once a parked Deployment's ReplicaSet has its own minReadySeconds back, unless it must not.
func (s *State) resting() bool {
	arriving, _ := s.Sides()
	blind := s.mustStayBlind()
	return s.Paused && s.Blind == blind && arriving.Blind == blind && s.settled()
}

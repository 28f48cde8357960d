// Package rollout decides what a rollout does next. Nothing here does I/O or reads a clock, so a
// test can replay any history.
package rollout

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/internal/rules"
	"tidegate.dev/tidegate/internal/traffic"
	"tidegate.dev/tidegate/internal/wake"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/batch"
)

// Observation is what a decision knows of the target, whatever its kind.
type Observation struct {
	// Obstacle says why the target cannot be claimed, or is no longer the rollout's to move.
	Obstacle *v1alpha1.Cause
	// ObstacleField is the path in the spec of what Obstacle is about, where its reason does not tell.
	ObstacleField string
	// Held is true while the target carries anything of this rollout that must be handed back.
	Held bool
	// Claim is the record to keep. It is set when the target is held and the status has none yet. The hold of an
	// intercepted change gives none until a Claim action has completed it.
	Claim *v1alpha1.Claim
	// NoChange is true when the new template equals the previous one.
	NoChange bool
	// BackToStable takes its place where pods of other revisions may be left.
	BackToStable bool
	// TemplateReverted is true once whoever owns the template has applied the previous one again.
	TemplateReverted bool
	// StableBroken is true if the previous template was found unable to run.
	StableBroken bool
	// Rejects is true if a rollback leaves an applied template in the spec, where it starts nothing.
	Rejects bool
	// TakesOver is true if the rollout's hold has replaced another.
	TakesOver bool
	// SupersededBy names the rollout that has taken the target over. There is an Obstacle too.
	SupersededBy string

	// Size is the number of pods that the target asks for.
	Size int32
	// Updated and Outdated count the pods on the new template and on any other. Pods that are
	// terminating or finished count nowhere.
	Updated, Outdated int32
	// Strays counts the outdated pods that are not on the previous template either, such as a superseded rollout's.
	Strays int32
	// Ready counts the pods that have been ready for MinReady, and UpdatedReady the new ones among them.
	Ready, UpdatedReady int32
	MinReady            time.Duration
	// LeftOut is nil unless the target has pods that the rollout cannot change. They are in no other
	// count. Its causes are sorted, name no pod and hold no value: a change of them is a status write.
	LeftOut *v1alpha1.LeftOut
	// Picks has an item for each batch, if the target's batches can pick nodes.
	Picks []batch.Pick
	// EmptiedByChange is true if Size is 0 because the new template asks for that, so that no pod is to be waited for.
	EmptiedByChange bool

	// Current is true when Kubernetes has acted on the target's latest spec. Nothing succeeds without it.
	Current bool
	// CanLag is true for a kind that reports Lags: that the target is in a queue of Kubernetes' own controllers.
	CanLag, Lags bool
	// Parked is true when the target stands still on the new template and reports its true availability.
	Parked bool
	// Reverting is true while the previous template is in place: in a rollback, at size 0, and while a spread is
	// repaired. Restored is true once all pods are on it.
	Reverting, Restored bool

	// LastChangeAt is when a pod was last created or became ready.
	LastChangeAt time.Time
	// NewestUpdated and NewestOutdated are when the youngest ready pod of each kind was created.
	NewestUpdated, NewestOutdated time.Time
	// NextReadyAt is when the next pod will have been ready for MinReady. No event marks that moment.
	NextReadyAt time.Time
	// Restarts is the new pods' total of container restarts.
	Restarts int32
	// Troubles lists the pods that are not ready or have restarted.
	Troubles []Trouble
	// Blocked says why pods cannot be created or the target cannot be written, such as a quota.
	Blocked string

	// Traffic is nil unless the rollout shifts requests, and has taken its target.
	Traffic *traffic.State

	// Rules are those that apply to the target now.
	Rules rules.Set
	// CheckRuns holds the latest finished run of each of the current batch's checks.
	CheckRuns []v1alpha1.CheckStatus
	// WatchedSince is when the controller started.
	WatchedSince time.Time
	// Conditions are shown in the status as they are, and decide nothing.
	Conditions []metav1.Condition
}

// isBorrowed reports whether anything is left to hand back.
func (o *Observation) isBorrowed() bool { return o.Held || (o.Traffic != nil && o.Traffic.IsBorrowed) }

// Trouble is what is wrong with one pod.
type Trouble struct {
	Pod     string
	Updated bool
	// Cause is a word such as ImagePullBackOff. It is empty for a pod that may only be starting.
	Cause  string
	Detail string
	// Ready is true for a pod that has restarted and recovered.
	Ready bool
	// Lapsed is true for a pod that crashed, or was ready and no longer is.
	Lapsed bool
	// CrashedAt is when a container last crashed. It is zero if none has.
	CrashedAt time.Time
}

// Verb is a kind of action on the target.
type Verb int

// The verbs.
const (
	// Wait leaves the target alone.
	Wait Verb = iota
	// Claim takes the target and puts the new template in place without starting a pod.
	Claim
	// Advance replaces pods until Replicas of them are new.
	Advance
	// Hold stands still: it starts no replacement, except to take back new pods beyond Replicas. It has nothing to do
	// with the hold on a target, which Claim puts there and Release lifts.
	Hold
	// Withdraw puts the previous template back in a target that is scaled to 0, until an Advance or a
	// Hold. Otherwise Kubernetes would bring every pod up on the new one.
	Withdraw
	// Revert moves every pod back to the previous template.
	Revert
	// Release hands the borrowed fields back.
	Release
)

// Action is the state that the target should move towards. It is safe to repeat.
type Action struct {
	Verb     Verb
	Replicas int32
	// Park asks an Advance to park the target on arrival, because a gate follows.
	Park bool
	// Keep lets a Release leave the new template in place.
	Keep bool
	// Traffic is set if the observation's is.
	Traffic *traffic.Step
}

// Step is one decision.
type Step struct {
	// Status is written first, and only if it changed.
	Status v1alpha1.RolloutStatus
	Action Action
	// Checks are the current batch's checks that are due.
	Checks []v1alpha1.Check
	// WakeAt is the next deadline, check or end of a bake. It is zero if there is none.
	WakeAt time.Time
}

func (s *Step) wake(at time.Time) { s.WakeAt = wake.Earliest(s.WakeAt, at) }

package sidecarset

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/podstatus"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
)

// snapshot is a sidecar set as one rollout sees it.
type snapshot struct {
	driver.Query
	// Templates have only the names and images of the sidecars.
	driver.Templates
	// set is as it is stored. The fleet has its pods, and the spec that is in force, which differs while the stored one
	// is refused. Both are nil if the set is gone.
	set   *v1alpha1.SidecarSet
	fleet *sidecar.Fleet
	// revision is the set's template with the rollout's images, if that is known.
	revision *sidecar.Revision
	seen     rollout.Observation
}

func (s *snapshot) Observe() *rollout.Observation { return &s.seen }

func (s *snapshot) Change() driver.Change { return s.Templates.Change(s.Rollout) }

// hold returns this rollout's hold, or the zero Hold if it has none.
func (s *snapshot) hold() sidecar.Hold {
	if !s.seen.Held || s.fleet.Hold == nil {
		return sidecar.Hold{}
	}
	return *s.fleet.Hold
}

func (s *snapshot) observeSet(set *v1alpha1.SidecarSet, undone *v1alpha1.Rollout) {
	seen := &s.seen
	isLive := !s.Rollout.Status.Phase.Ended()
	s.set = set
	s.fleet = &sidecar.Fleet{Set: sidecar.NewSet(set), Now: s.Now}
	seen.Held = isLive && driver.IsHeldBy(set, s.Rollout)
	seen.Current = set.Status.ObservedGeneration == set.Generation
	if seen.Held && s.fleet.Hold != nil {
		seen.Blocked = set.Status.Blocked
	}
	seen.Reverting = s.hold().Reverted
	seen.Parked = !seen.Reverting
	seen.Restored = seen.Reverting // Until a pod shows otherwise.

	stable := s.fleet.Stable
	if stable == nil {
		return // No spec of the set has been accepted yet.
	}
	if s.Next == nil && isLive {
		s.findTemplates(undone)
	}
	if s.Next == nil {
		return
	}
	s.revision = stable.WithImages(podstatus.Images(&s.Next.Spec))
	if s.fleet.Hold == nil {
		s.fleet.Next = s.revision // Which pods count depends on it, also before the set is held.
	}
}

// findTemplates works out the templates of a rollout that has no claim yet.
func (s *snapshot) findTemplates(undone *v1alpha1.Rollout) {
	s.Previous = driver.ImagesTemplate(s.fleet.Stable.Images())
	if s.seen.Held && s.fleet.Hold != nil {
		s.Next = driver.ImagesTemplate(s.fleet.Next.Images())
		s.seen.Claim = s.Claim(s.set.UID, 0)
		return
	}
	s.Next, s.seen.Obstacle = s.nextImages(undone)
}

func (s *snapshot) nextImages(undone *v1alpha1.Rollout) (*corev1.PodTemplateSpec, *v1alpha1.Cause) {
	for _, container := range s.set.Spec.InitContainers {
		if _, named := s.Rollout.Spec.Images[container.Name]; named && !container.IsNative() {
			return nil, driver.Obstacle(v1alpha1.ReasonInvalidChange,
				"images[%s]: an init container cannot run again in place; PUT the set instead.", container.Name)
		}
	}
	wanted, invalid := driver.NextTemplate(s.Rollout, undone, s.Previous, nil)
	if invalid != nil {
		return nil, invalid
	}
	// An undo may name containers that the set has lost, and lack those that it has gained.
	next := s.fleet.Stable.WithImages(podstatus.Images(&wanted.Spec))
	return driver.ImagesTemplate(next.Images()), nil
}

// observeSize comes after the last pod.
func (s *snapshot) observeSize() {
	seen := &s.seen
	seen.Size = s.fleet.Size()
	if !s.hold().Whole {
		// A Deployment's surge is outside the size, and must not keep a batch's share from being reached.
		seen.Outdated = max(0, min(seen.Outdated, seen.Size-seen.Updated))
	}
}

// judge finds what keeps the rollout from taking the set, or from going on with it.
func (s *snapshot) judge() {
	seen := &s.seen
	set := s.set
	target := s.Rollout.Spec.Target
	claimed := seen.Held || s.Rollout.Status.Claim != nil
	if occupied := driver.Occupied(set, target, claimed); occupied != nil {
		seen.Obstacle = occupied
		return
	}
	switch {
	case claimed && (!seen.Held || s.fleet.Hold == nil):
		seen.Obstacle = driver.HoldLost(target)
	case claimed, seen.Obstacle != nil:
		// Either the rollout goes on, or its change does not fit the set.
	case !seen.Current || (s.fleet.Stable == nil && set.Status.Refusal == ""):
		seen.Current = false
		seen.Blocked = fmt.Sprintf("the controller has not acted on the latest spec of %s", target)
	default:
		seen.Obstacle = s.unfit()
		seen.NoChange = seen.Obstacle == nil && driver.Equal(s.Previous, s.Next)
	}
}

// unfit says why a set that is up to date cannot be rolled in batches, or is nil.
func (s *snapshot) unfit() *v1alpha1.Cause {
	set := s.set
	target := s.Rollout.Spec.Target
	if set.Status.Refusal != "" {
		return driver.InvalidSpec(target)
	}
	if set.Spec.UpdateStrategy.Paused {
		return driver.Unsupported(target, "is paused; set updateStrategy.paused to false first")
	}
	counts := s.fleet.Count("")
	if s.seen.Size == 0 && counts.Matched > 0 {
		// As for a workload of size 0, the gates would be skipped.
		return driver.Obstacle(v1alpha1.ReasonTargetUnsupported,
			"target: no pod of %s can be upgraded in place%s, so no batch could be judged; recreate some first.",
			target, causesOf(s.seen.LeftOut))
	}
	if counts.Updated+counts.Updating+counts.NotInjected+counts.NeedsRecreate < counts.Matched {
		return driver.Unsupported(target,
			"is already running two revisions; let its own upgrade finish, or PUT the earlier images")
	}
	return nil
}

func causesOf(leftOut *v1alpha1.LeftOut) string {
	if leftOut == nil {
		return ""
	}
	return " (" + strings.Join(leftOut.Causes, "; ") + ")"
}

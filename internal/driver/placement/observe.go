package placement

import (
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/podstatus"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	plan "tidegate.dev/tidegate/k8s/plan/placement"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// snapshot is a placement as one rollout sees it.
type snapshot struct {
	driver.Query
	// Templates are in the form of slotTemplate.
	driver.Templates
	// fleet is the placement with its bindings. It is nil if the placement is gone or the rollout has ended.
	fleet *plan.Fleet
	seen  rollout.Observation
}

func (s *snapshot) Observe() *rollout.Observation { return &s.seen }

func (s *snapshot) Change() driver.Change { return s.Templates.Change(s.Rollout) }

// Pods has none: they are in the member clusters.
func (s *snapshot) Pods() []podstatus.View { return nil }

// slotTemplate gives images the form of a claim's template. A slot is one container of one manifest, and a key is
// what a user calls one or several slots.
//
// The template's containers are the keys, which the view shows. Its annotations have each slot's own image, and they
// alone decide what a rollout or its undo changes.
func slotTemplate(byKey, bySlot map[string]string) *corev1.PodTemplateSpec {
	template := driver.ImagesTemplate(byKey)
	template.Annotations = bySlot
	return template
}

func (s *snapshot) observe(undone *v1alpha1.Rollout) {
	seen := &s.seen
	seen.Held = driver.IsHeldBy(s.fleet, s.Rollout)
	if s.Next == nil {
		s.findTemplates(undone)
	}
	next := &plan.Revision{}
	if s.Next != nil {
		next = plan.NewRevision(plan.WithImages(s.fleet.Stable.Content, s.Next.Annotations))
	}
	s.fleet.Observe(next.Hash, seen)
	if seen.Held && s.Rollout.Status.Claim == nil && s.Next != nil {
		seen.Claim = s.Claim(s.fleet.UID, seen.Size-seen.Ready)
	}
	s.judge(next)
}

// findTemplates works out the templates of a rollout that has no claim yet. If its images do not fit the manifests,
// it sets an obstacle instead.
func (s *snapshot) findTemplates(undone *v1alpha1.Rollout) {
	current := plan.SlotImages(plan.Images(s.fleet.Stable.Content))
	wanted, invalid := s.wantedImages(current, undone)
	if invalid != nil {
		s.seen.Obstacle = invalid
		return
	}
	replaced := maps.Clone(current)
	maps.DeleteFunc(replaced, func(slot, _ string) bool { return wanted[slot] == "" })
	previousByKey, nextByKey := current.Describe(wanted, s.Rollout.Spec.Images)
	s.Previous = slotTemplate(previousByKey, replaced)
	s.Next = slotTemplate(nextByKey, wanted)
}

// wantedImages returns the rollout's new images by slot, or why there are none.
func (s *snapshot) wantedImages(current plan.SlotImages, undone *v1alpha1.Rollout) (plan.SlotImages, *v1alpha1.Cause) {
	if s.seen.Held && s.fleet.Hold != nil {
		// Clusters may have these images already, so they are not worked out again.
		return s.fleet.Hold.Images, nil
	}
	if s.Rollout.Spec.UndoOf == "" {
		wanted, err := current.Resolve(s.Rollout.Spec.Images)
		if err != nil {
			return nil, driver.InvalidChange(err)
		}
		return wanted, nil
	}
	replaced, invalid := driver.NextTemplate(s.Rollout, undone, driver.ImagesTemplate(current), nil)
	if invalid != nil {
		return nil, invalid
	}
	// The manifests may have lost some of the slots since.
	wanted := plan.SlotImages{}
	for slot := range current {
		if image, wasReplaced := replaced.Annotations[slot]; wasReplaced {
			wanted[slot] = image
		}
	}
	return wanted, nil
}

// judge finds what keeps the rollout from taking the placement, or from going on with it.
func (s *snapshot) judge(next *plan.Revision) {
	seen := &s.seen
	target := s.Rollout.Spec.Target
	claimed := seen.Held || s.Rollout.Status.Claim != nil
	if occupied := driver.Occupied(s.fleet, target, claimed); occupied != nil {
		seen.Obstacle = occupied
		return
	}
	switch {
	case claimed && (!seen.Held || s.fleet.Hold == nil):
		seen.Obstacle = driver.HoldLost(target)
	case claimed, seen.Obstacle != nil:
		// Either the rollout goes on, or its images do not fit the manifests.
	case len(plan.Validate(&s.fleet.Spec, s.fleet.Namespace)) > 0:
		seen.Obstacle = driver.InvalidSpec(target)
	case !seen.Current:
		seen.Blocked = fmt.Sprintf("the controller has not acted on the latest spec of %s", target)
	case s.runsTwoRevisions(next):
		seen.Obstacle = driver.Unsupported(target,
			"is already running two revisions; let its own change reach every cluster, or PUT the earlier manifests")
	default:
		seen.NoChange = next.Hash == s.fleet.Stable.Hash
		seen.Obstacle = s.overridden(next)
	}
}

// runsTwoRevisions passes over a cluster that has missed a change by being unreachable. It must not block all others.
func (s *snapshot) runsTwoRevisions(next *plan.Revision) bool {
	for i := range s.fleet.Bindings {
		binding := &s.fleet.Bindings[i]
		if binding.Spec.State != v1alpha1.BindingBound || binding.Spec.Revision == s.fleet.Stable.Hash {
			continue
		}
		missedAChange := plan.HealthOf(binding).Unreachable && binding.Spec.Revision != next.Hash
		if !missedAChange {
			return true
		}
	}
	return false
}

// overridden returns an obstacle if an override would replace one of the new images in some cluster.
func (s *snapshot) overridden(next *plan.Revision) *v1alpha1.Cause {
	if len(s.fleet.Spec.Overrides) == 0 {
		return nil
	}
	for i := range s.fleet.Bindings {
		binding := &s.fleet.Bindings[i].Spec
		if err := next.Keeps(s.Next.Annotations, s.fleet.Namespace, binding.Overrides); err != nil {
			return driver.Obstacle(v1alpha1.ReasonInvalidChange,
				"%v for cluster %s, which would not change; PUT the placement instead.", err, binding.Cluster)
		}
	}
	return nil
}

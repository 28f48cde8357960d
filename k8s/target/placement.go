package target

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/placement"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// placementTarget writes only the placement's hold. The placement's own controller moves the clusters.
type placementTarget struct {
	rollout *v1alpha1.Rollout
	object  v1alpha1.Placement
	fleet   *placement.Fleet
	// previous and next are in the form of slotTemplate.
	previous, next *corev1.PodTemplateSpec
	seen           rollout.Observation
}

func (p *placementTarget) Observe() *rollout.Observation { return &p.seen }

func (p *placementTarget) Change() Change { return compare(p.rollout, p.previous, p.next) }

// Pods has none: they are in the members.
func (p *placementTarget) Pods() []Pod { return nil }

// slotTemplate gives images the form of a workload's claim. Its containers are the keys that the view shows.
// Its annotations have each slot's own image, and they alone decide what a rollout or its undo changes.
func slotTemplate(byKey, bySlot map[string]string) *corev1.PodTemplateSpec {
	template := asTemplate(byKey)
	template.Annotations = bySlot
	return template
}

func (p *placementTarget) load(ctx context.Context, source Source, now time.Time) (err error) {
	r := p.rollout
	if p.previous, p.next, err = claimedTemplates(r); err != nil {
		return err
	}
	if p.seen.Obstacle, err = source.get(
		ctx,
		r,
		&p.object,
	); err != nil || p.seen.Obstacle != nil ||
		r.Status.Phase.Ended() {
		return err
	}
	if p.fleet, err = LoadPlacement(ctx, source.dependents, source.dependents, &p.object, now); err != nil {
		return err
	}
	p.seen.Held = r.UID != "" && p.object.Labels[v1alpha1.LabelHold] == string(r.UID)
	if p.next == nil {
		if err := p.loadChange(ctx, source); err != nil {
			return err
		}
	}
	next := &placement.Revision{}
	if p.next != nil {
		next = placement.NewRevision(placement.WithImages(p.fleet.Stable.Content, p.next.Annotations))
	}
	if p.fleet.Observe(next.Hash, &p.seen); p.seen.Held && r.Status.Claim == nil && p.next != nil {
		p.seen.Claim = (&hold{Previous: *p.previous, Unready: p.seen.Size - p.seen.Ready}).claim(p.object.UID, p.next)
	}
	p.judge(next)
	return nil
}

// loadChange leaves next nil, and sets an obstacle, if the rollout does not fit the manifests.
func (p *placementTarget) loadChange(ctx context.Context, source Source) error {
	current := placement.SlotImages(placement.Images(p.fleet.Stable.Content))
	change, invalid, err := p.wantedImages(ctx, source, current)
	if invalid != nil || err != nil {
		p.seen.Obstacle = invalid
		return err
	}
	replaced := maps.Clone(current)
	maps.DeleteFunc(replaced, func(slot, _ string) bool { return change[slot] == "" })
	previous, next := current.Describe(change, p.rollout.Spec.Images)
	p.previous, p.next = slotTemplate(previous, replaced), slotTemplate(next, change)
	return nil
}

// wantedImages returns the rollout's new images by slot, or why there are none. Once the placement is
// held, the hold says what they are: clusters may have them already.
func (p *placementTarget) wantedImages(
	ctx context.Context, source Source, current placement.SlotImages,
) (placement.SlotImages, *v1alpha1.Cause, error) {
	if p.seen.Held && p.fleet.Hold != nil {
		return p.fleet.Hold.Images, nil, nil
	}
	if p.rollout.Spec.UndoOf == "" {
		change, invalid := current.Resolve(p.rollout.Spec.Images)
		if invalid != nil {
			return nil, obstacle(v1alpha1.ReasonInvalidChange, "%v.", invalid), nil
		}
		return change, nil, nil
	}
	live := parts{template: asTemplate(current), selector: &metav1.LabelSelector{}}
	replaced, invalid, err := nextTemplate(ctx, source, p.rollout, live)
	if replaced == nil {
		return nil, invalid, err
	}
	change := placement.SlotImages{}
	for slot := range current {
		if image, had := replaced.Annotations[slot]; had {
			change[slot] = image
		}
	}
	return change, nil, nil
}

func (p *placementTarget) judge(next *placement.Revision) {
	seen, target, fleet := &p.seen, p.rollout.Spec.Target, p.fleet
	claimed := seen.Held || p.rollout.Status.Claim != nil
	switch refusal := occupied(&p.object, target, claimed); {
	case refusal != nil:
		seen.Obstacle = refusal
	case claimed && (!seen.Held || fleet.Hold == nil):
		seen.Obstacle = obstacle(
			v1alpha1.ReasonTargetChanged,
			"Someone else changed or released %s during the rollout, and their change stands.",
			target,
		)
	case claimed, seen.Obstacle != nil:
	case len(placement.Validate(&fleet.Spec, fleet.Namespace)) > 0:
		seen.Obstacle = obstacle(
			v1alpha1.ReasonTargetUnsupported,
			"target: the spec of %s is not valid; mend it first.",
			target,
		)
	case !seen.Current:
		seen.Blocked = fmt.Sprintf("the controller has not acted on the latest spec of %s", target)
	case slices.ContainsFunc(fleet.Bindings, func(b v1alpha1.Binding) bool {
		missedIt := placement.StandingOf(&b).Unreachable && b.Spec.Revision != next.Hash
		return b.Spec.State == v1alpha1.BindingBound && b.Spec.Revision != fleet.Stable.Hash && !missedIt
	}):
		seen.Obstacle = obstacle(
			v1alpha1.ReasonTargetUnsupported,
			"target: %s is already running two revisions; let its own change reach every cluster, or PUT the earlier manifests.",
			target,
		)
	default:
		seen.NoChange = next.Hash == fleet.Stable.Hash
		for i := 0; i < len(fleet.Bindings) && len(fleet.Spec.Overrides) > 0; i++ {
			if err := next.Keeps(p.next.Annotations, fleet.Namespace, fleet.Bindings[i].Spec.Overrides); err != nil {
				seen.Obstacle = obstacle(
					v1alpha1.ReasonInvalidChange,
					"%v for cluster %s, which would not change; PUT the placement instead.",
					err,
					fleet.Bindings[i].Spec.Cluster,
				)
				return
			}
		}
	}
}

// Plan is called once the status has been written, so the rollout shows the batch that has started.
func (p *placementTarget) Plan(action rollout.Action) Write {
	var h placement.Hold
	switch status := &p.rollout.Status; {
	case action.Verb == rollout.Wait, action.Verb == rollout.Claim && !p.seen.Current:
		return nil
	case action.Verb == rollout.Release:
		return releasePlacement(p.fleet, action.Keep)
	case action.Verb == rollout.Claim:
		h = placement.Hold{
			Rollout: p.rollout.UID,
			Stable:  p.fleet.Stable.Hash,
			Images:  p.next.Annotations,
			Frozen:  true,
		}
	default:
		h = p.fleet.Hold.Steer(action, &status.Batches[status.CurrentBatch], p.seen.Size)
	}
	h.MaxUnavailable, h.MaxSurge = p.rollout.Spec.MaxUnavailable, p.rollout.Spec.MaxSurge
	return setHold(&p.object, p.rollout, h)
}

// releasePlacement moves the new images into the spec in the same write that lifts the hold.
func releasePlacement(fleet *placement.Fleet, keep bool) Write {
	edited := fleet.DeepCopy()
	if unmark(&edited.ObjectMeta); keep && fleet.Hold != nil {
		edited.Spec.PlacementContent = *placement.WithImages(&fleet.Spec.PlacementContent, fleet.Hold.Images)
	}
	return patchUnchanged(fleet.Placement, edited)
}

func planPlacementRelease(ctx context.Context, kube client.Reader, key client.ObjectKey, keep bool) (*Release, error) {
	var p v1alpha1.Placement
	if err := kube.Get(ctx, key, &p); err != nil {
		return nil, err
	}
	fleet, err := LoadPlacement(ctx, kube, kube, &p, time.Now())
	if err != nil {
		return nil, err
	}
	if p.Labels[v1alpha1.LabelHold] == "" {
		return nil, ErrNotHeld
	}
	stays := fleet.Stable
	if keep && fleet.Hold != nil {
		stays = fleet.Next
	}
	var seen rollout.Observation
	fleet.Observe(stays.Hash, &seen)
	return &Release{Rollout: p.Annotations[v1alpha1.AnnotationHeldBy], Images: placement.Images(stays.Content),
		Replaced: seen.Outdated, Pods: seen.Size, Write: releasePlacement(fleet, keep)}, nil
}

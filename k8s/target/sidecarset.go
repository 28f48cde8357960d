package target

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
)

// sidecarSetTarget writes only the set's hold. The set's own controller upgrades the pods.
type sidecarSetTarget struct {
	rollout *v1alpha1.Rollout
	set     v1alpha1.SidecarSet
	fleet   *sidecar.Fleet
	// previous and next hold only names and images, in the form of a workload's claim.
	previous, next *corev1.PodTemplateSpec
	revision       *sidecar.Revision
	seen           rollout.Observation
}

func (s *sidecarSetTarget) Observe() *rollout.Observation { return &s.seen }

func (s *sidecarSetTarget) Change() Change { return compare(s.rollout, s.previous, s.next) }

func (s *sidecarSetTarget) load(ctx context.Context, source Source, now time.Time) (err error) {
	r := s.rollout
	if s.previous, s.next, err = claimedTemplates(r); err != nil {
		return err
	}
	if s.seen.Obstacle, err = source.get(ctx, r, &s.set); err != nil || s.seen.Obstacle != nil {
		return err
	}
	s.fleet = &sidecar.Fleet{Set: sidecar.NewSet(&s.set), Now: now}
	s.seen.Held = r.UID != "" && s.set.Labels[v1alpha1.LabelHold] == string(r.UID) && !r.Status.Phase.Ended()
	if stable := s.fleet.Stable; s.next == nil && stable != nil && !r.Status.Phase.Ended() {
		s.previous = asTemplate(stable.Images())
		if s.seen.Held && s.fleet.Hold != nil {
			s.next = asTemplate(s.fleet.Next.Images())
			s.seen.Claim = (&hold{Previous: *s.previous}).claim(s.set.UID, s.next)
		} else if s.next, s.seen.Obstacle, err = s.nextImages(ctx, source); err != nil {
			return err
		}
	}
	if s.next != nil && s.fleet.Stable != nil {
		s.revision = s.fleet.Stable.WithImages(imagesOf(&s.next.Spec))
		if s.fleet.Hold == nil {
			s.fleet.Next = s.revision // Which pods count depends on it, also in a dry run.
		}
	}
	if err := s.count(ctx, source); err != nil {
		return err
	}
	s.judge()
	return nil
}

func asTemplate(images map[string]string) *corev1.PodTemplateSpec {
	template := &corev1.PodTemplateSpec{}
	for _, name := range slices.Sorted(maps.Keys(images)) {
		template.Spec.Containers = append(template.Spec.Containers, corev1.Container{Name: name, Image: images[name]})
	}
	return template
}

func (s *sidecarSetTarget) nextImages(
	ctx context.Context,
	source Source,
) (*corev1.PodTemplateSpec, *v1alpha1.Cause, error) {
	for _, container := range s.set.Spec.InitContainers {
		if _, named := s.rollout.Spec.Images[container.Name]; named && !container.IsNative() {
			return nil, obstacle(
				v1alpha1.ReasonInvalidChange,
				"images[%s]: an init container cannot run again in place; PUT the set instead.",
				container.Name,
			), nil
		}
	}
	wanted, invalid, err := nextTemplate(
		ctx,
		source,
		s.rollout,
		parts{template: s.previous, selector: &metav1.LabelSelector{}},
	)
	if wanted == nil {
		return nil, invalid, err
	}
	// An undo may name containers that the set has lost, and lack those that it has gained.
	return asTemplate(s.fleet.Stable.WithImages(imagesOf(&wanted.Spec)).Images()), nil, nil
}

func (s *sidecarSetTarget) judge() {
	seen, target, status := &s.seen, s.rollout.Spec.Target, &s.set.Status
	claimed := seen.Held || s.rollout.Status.Claim != nil
	counts := sidecar.Counts{}
	if !claimed && s.fleet.Stable != nil {
		counts = s.fleet.Count("")
	}
	switch refusal := occupied(&s.set, target, claimed); {
	case refusal != nil:
		seen.Obstacle = refusal
	case claimed && (!seen.Held || s.fleet.Hold == nil):
		seen.Obstacle = obstacle(
			v1alpha1.ReasonTargetChanged,
			"Someone else changed or released %s during the rollout, and their change stands.",
			target,
		)
	case claimed, seen.Obstacle != nil:
	case !seen.Current || (s.fleet.Stable == nil && status.Refusal == ""):
		seen.Current, seen.Blocked = false, fmt.Sprintf("the controller has not acted on the latest spec of %s", target)
	case status.Refusal != "":
		seen.Obstacle = obstacle(
			v1alpha1.ReasonTargetUnsupported,
			"target: the spec of %s is not valid; mend it first.",
			target,
		)
	case s.set.Spec.UpdateStrategy.Paused:
		seen.Obstacle = obstacle(
			v1alpha1.ReasonTargetUnsupported,
			"target: %s is paused; set updateStrategy.paused to false first.",
			target,
		)
	case seen.Size == 0 && counts.Matched > 0:
		// As for a workload of size 0, the gates would be skipped.
		seen.Obstacle = obstacle(v1alpha1.ReasonTargetUnsupported,
			"target: no pod of %s can be upgraded in place%s, so no batch could be judged; recreate some first.",
			target, causesOf(seen.LeftOut))
	case counts.Updated+counts.Updating+counts.NotInjected+counts.NeedsRecreate < counts.Matched:
		seen.Obstacle = obstacle(
			v1alpha1.ReasonTargetUnsupported,
			"target: %s is already running two revisions; let its own upgrade finish, or PUT the earlier images.",
			target,
		)
	default:
		seen.NoChange = same(s.previous, s.next)
	}
}

func causesOf(leftOut *v1alpha1.LeftOut) string {
	if leftOut == nil {
		return ""
	}
	return " (" + strings.Join(leftOut.Causes, "; ") + ")"
}

// Plan is called once the status has been written, so the rollout shows the batch that has started.
func (s *sidecarSetTarget) Plan(action rollout.Action) Write {
	var h sidecar.Hold
	if s.fleet != nil && s.fleet.Hold != nil {
		h = *s.fleet.Hold
	}
	switch status := &s.rollout.Status; action.Verb {
	case rollout.Wait:
		return nil
	case rollout.Release:
		return releaseSidecarSet(&s.set, s.fleet.Hold, action.Keep)
	case rollout.Claim:
		if !s.seen.Current {
			return nil
		}
		h = sidecar.Hold{
			Rollout: s.rollout.UID,
			Stable:  s.fleet.Stable.Hash,
			Images:  imagesOf(&s.next.Spec),
			Frozen:  true,
		}
	case rollout.Revert:
		h.Reverted = true
	case rollout.Advance, rollout.Hold, rollout.Withdraw:
		record := status.Batches[status.CurrentBatch]
		h.Whole = record.Replicas == intstr.FromString("100%") && record.State != v1alpha1.BatchPending &&
			action.Verb != rollout.Withdraw
		if h.Replicas, h.Size, h.Frozen = action.Replicas, s.seen.Size, action.Verb != rollout.Advance; h.Whole {
			h.Replicas, h.Size = 0, 0 // They would only cost a write for each pod that comes or goes.
		}
	}
	h.MaxUnavailable = s.rollout.Spec.MaxUnavailable
	return setHold(&s.set, s.rollout, h)
}

// releaseSidecarSet moves the new images into the spec in the same write that lifts the hold.
func releaseSidecarSet(set *v1alpha1.SidecarSet, h *sidecar.Hold, keep bool) Write {
	edited := set.DeepCopy()
	if unmark(&edited.ObjectMeta); keep && h != nil {
		edited.Spec.SidecarTemplate = *sidecar.NewRevision(&set.Spec.SidecarTemplate).WithImages(h.Images).Template
	}
	return patchUnchanged(set, edited)
}

func planSidecarSetRelease(ctx context.Context, kube client.Reader, key client.ObjectKey, keep bool) (*Release, error) {
	var set v1alpha1.SidecarSet
	if err := kube.Get(ctx, key, &set); err != nil {
		return nil, err
	}
	fleet, err := LoadFleet(ctx, Live(kube), &set, time.Now())
	if err != nil {
		return nil, err
	}
	if set.Labels[v1alpha1.LabelHold] == "" || fleet.Stable == nil {
		return nil, ErrNotHeld
	}
	stays := fleet.Stable
	if keep = keep && fleet.Hold != nil; keep {
		stays = fleet.Next
	}
	release := &Release{
		Rollout: set.Annotations[v1alpha1.AnnotationHeldBy],
		Images:  stays.Images(),
		Pods:    int32(len(fleet.Members)),
		Write:   releaseSidecarSet(&set, fleet.Hold, keep),
	}
	for i := range fleet.Members {
		if m := &fleet.Members[i]; m.Fits(stays) && !m.Runs(stays) {
			release.Replaced++
		}
	}
	return release, nil
}

package target

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"tidegate.dev/tidegate/k8s/plan/batch"
	"tidegate.dev/tidegate/k8s/plan/deployment"
	"tidegate.dev/tidegate/k8s/plan/rollout"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
)

func (d *deploymentTarget) begin(ctx context.Context, source Source, w *heldWorkload) (owners []types.UID, err error) {
	spec, status, state := &d.object.Spec, &d.object.Status, &d.state
	own, steered := d.borrowed(), d.object.Generation
	if w.hold != nil {
		own, steered, state.Reverted = w.hold.Original, w.hold.Generation, w.hold.Reverted
	}
	w.seen.Size, w.seen.MinReady = *spec.Replicas, time.Duration(own.MinReadySeconds)*time.Second
	state.Size, state.Paused, state.Blind = *spec.Replicas, spec.Paused, spec.MinReadySeconds == blindSeconds
	state.Observed, state.Available = status.ObservedGeneration >= steered, status.AvailableReplicas
	state.MaxSurge, state.MaxUnavailable = budgetsOf(&spec.Strategy)
	d.resolveBudgets(w, own.Strategy)

	// A Deployment that is at rest on another template has nothing of this rollout to show, so starting one lists nothing.
	if source.passing && source.see == nil && w.hold == nil && w.next != nil && !same(&spec.Template, w.next) &&
		state.Observed && status.Replicas == state.Size && status.UpdatedReplicas == state.Size &&
		status.AvailableReplicas == state.Size {
		w.seen.Ready = state.Size
		return nil, nil
	}
	return d.readSets(ctx, source, w)
}

func (d *deploymentTarget) addPod(source Source, w *heldWorkload, pod *corev1.Pod) {
	side := d.sides[ownerOf(pod)]
	m := member{Pod: pod, updated: side == &d.state.New, revision: pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]}
	if w.add(source, m); sidecar.Active(pod) {
		if side.Pods++; w.count(m) {
			side.Ready++
		}
	}
}

func (d *deploymentTarget) finish(_ context.Context, _ Source, w *heldWorkload) {
	state := &d.state
	if w.hold == nil {
		w.seen.Current = state.Observed
		return
	}
	state.Starved = w.seen.Blocked != "" ||
		slices.ContainsFunc(
			w.seen.Troubles,
			func(t rollout.Trouble) bool { return t.Cause == corev1.PodReasonUnschedulable },
		)
	state.Describe(&w.seen)
}

// resolveBudgets fills in the Deployment's own. Should the mix come to two zeros, the one that the
// rollout left open becomes 1.
func (d *deploymentTarget) resolveBudgets(w *heldWorkload, own *appsv1.DeploymentStrategy) {
	state, asked := &d.state, &w.rollout.Spec
	surge, unavailable := budgetsOf(own)
	state.Surge, state.Unavailable, state.OwnUnavailable = *cmp.Or(asked.MaxSurge, &surge), *cmp.Or(asked.MaxUnavailable, &unavailable), unavailable
	switch {
	case batch.RoundUp(state.Surge, 100) > 0 || batch.RoundUp(state.Unavailable, 100) > 0:
	case asked.MaxSurge == nil:
		state.Surge = intstr.FromInt32(1)
	default:
		state.Unavailable = intstr.FromInt32(1)
	}
}

// readSets returns the Deployment's ReplicaSets, and notes the side that each is on.
func (d *deploymentTarget) readSets(
	ctx context.Context,
	source Source,
	w *heldWorkload,
) (owners []types.UID, err error) {
	var sets appsv1.ReplicaSetList
	if err := source.listOwned(ctx, &sets, d.object.Namespace, d.object.UID, d.object.Spec.Selector); err != nil {
		return nil, err
	}
	state := &d.state
	d.sides = map[types.UID]*deployment.Side{}
	for i := range sets.Items {
		set := &sets.Items[i]
		if ownerOf(set) != d.object.UID {
			continue
		}
		side, want := &state.Old, *set.Spec.Replicas
		if runs(set, w.next) {
			side = &state.New
		}
		d.sides[set.UID], owners = side, append(owners, set.UID)
		side.Want += want
		side.Available += set.Status.AvailableReplicas
		if runs(set, &d.object.Spec.Template) {
			d.arriving, side.Blind = set, set.Spec.MinReadySeconds == blindSeconds
		} else if want > 0 {
			d.leaving = append(d.leaving, set)
		}
		if want > 0 && set.Annotations[desiredReplicas] != strconv.Itoa(int(state.Size)) {
			state.Observed = false
		}
		for _, condition := range set.Status.Conditions {
			if condition.Type == appsv1.ReplicaSetReplicaFailure && condition.Status == corev1.ConditionTrue {
				w.seen.Blocked = shorten(condition.Message)
			}
		}
	}
	if w.hold == nil && !state.Observed {
		// One ReplicaSet with the whole size shows as much as a status that others' annotations keep behind.
		state.Observed = d.arriving != nil && *d.arriving.Spec.Replicas == state.Size && len(d.leaving) == 0
		d.leaving = nil // It is too early to say that there are two revisions.
	}
	return owners, nil
}

// runs compares as the Deployment controller does: without the label that it adds.
func runs(set *appsv1.ReplicaSet, template *corev1.PodTemplateSpec) bool {
	if template == nil ||
		!slices.EqualFunc(
			set.Spec.Template.Spec.Containers,
			template.Spec.Containers,
			func(a, b corev1.Container) bool { return a.Image == b.Image },
		) {
		return false
	}
	a, b := set.Spec.Template, *template
	a.Labels, b.Labels = maps.Clone(a.Labels), maps.Clone(b.Labels)
	delete(a.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	delete(b.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	return same(&a, &b)
}

func budgetsOf(strategy *appsv1.DeploymentStrategy) (surge, unavailable intstr.IntOrString) {
	if strategy == nil || strategy.RollingUpdate == nil {
		return surge, unavailable
	}
	return *cmp.Or(strategy.RollingUpdate.MaxSurge, &surge), *cmp.Or(strategy.RollingUpdate.MaxUnavailable, &unavailable)
}

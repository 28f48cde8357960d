package target

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/plan/rollout"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
	"tidegate.dev/tidegate/k8s/plan/statefulset"
)

type statefulSetTarget struct {
	object appsv1.StatefulSet
	state  statefulset.State
	// pods holds the pod of each slot that has one, unless the source keeps none.
	pods  []*corev1.Pod
	isNew func(revision string) bool
	mixed bool
}

func (s *statefulSetTarget) parts() parts {
	return parts{&s.object, &s.object.ObjectMeta, &s.object.Spec.Template, s.object.Spec.Selector}
}

func (s *statefulSetTarget) clone() workload { return &statefulSetTarget{object: *s.object.DeepCopy()} }

func (s *statefulSetTarget) unfit() string {
	switch {
	case s.state.OnDelete:
		return "has the update strategy OnDelete, which cannot go in batches; change it to RollingUpdate"
	case s.mixed && s.state.Observed:
		return "is already running two revisions; let its own update finish, or run `kubectl rollout undo`"
	}
	return ""
}

func (s *statefulSetTarget) take(h *hold) {
	h.PreviousRevision = s.object.Status.UpdateRevision
	s.set(statefulset.Claimed())
}

func (s *statefulSetTarget) set(to statefulset.Steering) {
	strategy := &s.object.Spec.UpdateStrategy
	if to.OnDelete {
		*strategy = appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType}
		return
	}
	*strategy = appsv1.StatefulSetUpdateStrategy{
		Type:          appsv1.RollingUpdateStatefulSetStrategyType,
		RollingUpdate: &appsv1.RollingUpdateStatefulSetStrategy{Partition: &to.Partition},
	}
}

func (s *statefulSetTarget) tidy(*hold, *corev1.PodTemplateSpec) Write { return nil }

// adoptPrevious does what Kubernetes leaves undone while a pod is unready. Below the partition it
// makes pods from the current revision, which would be one from before the previous.
func (s *statefulSetTarget) adoptPrevious(previous string) Write {
	adopted := s.object.DeepCopy()
	adopted.Status.CurrentRevision = previous
	return func(ctx context.Context, kube client.Client) error {
		return asStale(
			kube.Status().Patch(
				ctx,
				adopted,
				client.MergeFromWithOptions(&s.object, client.MergeFromWithOptimisticLock{}),
			),
		)
	}
}

// move plans twice. A cache that has missed one pod going down would let a second follow it.
func (s *statefulSetTarget) move(w *heldWorkload, action rollout.Action) Write {
	if previous := w.hold.PreviousRevision; s.state.Observed && !s.state.Reverted && !s.state.Adopted &&
		s.object.Status.CurrentRevision != previous {
		return s.adoptPrevious(previous)
	}
	if statefulset.Next(&s.state, action) == (statefulset.Move{}) {
		return nil
	}
	return func(ctx context.Context, kube client.Client) error {
		live := &statefulSetTarget{}
		held := &heldWorkload{workload: live, rollout: w.rollout, now: w.now}
		if err := held.load(ctx, Live(kube)); err != nil {
			return err
		}
		if held.seen.Obstacle != nil || live.object.Generation != s.object.Generation {
			return ErrStale
		}
		switch move := statefulset.Next(&live.state, action); {
		case move.Steer != nil:
			edited := &statefulSetTarget{object: *live.object.DeepCopy()}
			edited.set(*move.Steer)
			if live.state.Reverted && live.state.Observed {
				// If admission has rewritten the previous template, Kubernetes has a new name for it.
				held.hold.PreviousRevision = live.object.Status.UpdateRevision
			}
			return held.steer(live, edited, move.Steer.Reverted)(ctx, kube)
		case move.Delete != nil:
			pod := live.pods[*move.Delete]
			return asStale(
				kube.Delete(ctx, pod, client.Preconditions{UID: &pod.UID, ResourceVersion: &pod.ResourceVersion}),
			)
		}
		return ErrStale
	}
}

func (s *statefulSetTarget) begin(_ context.Context, _ Source, w *heldWorkload) (owners []types.UID, err error) {
	spec, status := &s.object.Spec, &s.object.Status
	w.seen.Size, w.seen.MinReady = *spec.Replicas, time.Duration(spec.MinReadySeconds)*time.Second
	s.pods = make([]*corev1.Pod, *spec.Replicas)
	s.state = statefulset.State{
		Steering: statefulset.Steering{
			Reverted: w.hold != nil && w.hold.Reverted,
			OnDelete: spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType,
		},
		Slots:    make([]statefulset.Slot, *spec.Replicas),
		Observed: status.ObservedGeneration == s.object.Generation,
		Ordered:  spec.PodManagementPolicy != appsv1.ParallelPodManagement,
		Adopted:  status.CurrentRevision == status.UpdateRevision,
	}
	s.state.Partition = partitionOf(&spec.UpdateStrategy)
	s.isNew = s.newRevision(w)
	return []types.UID{s.object.UID}, nil
}

func (s *statefulSetTarget) addPod(source Source, w *heldWorkload, pod *corev1.Pod) {
	revision := pod.Labels[appsv1.ControllerRevisionHashLabelKey]
	m := member{Pod: pod, updated: s.isNew(revision), revision: revision}
	w.add(source, m)
	// A pod outside the slots is on its way out, like one that is terminating.
	if index := s.slotOf(pod); sidecar.Active(m.Pod) && index >= 0 && index < len(s.pods) {
		_, serving := m.readySince()
		s.mixed = s.mixed || revision != s.object.Status.UpdateRevision
		s.state.Slots[index] = statefulset.Slot{Exists: true, Updated: m.updated, Serving: serving, Ready: w.count(m)}
		if !source.passing {
			s.pods[index] = pod
		}
	}
}

func (s *statefulSetTarget) finish(ctx context.Context, source Source, w *heldWorkload) {
	if w.hold == nil {
		w.seen.Current = s.state.Observed
		return
	}
	s.state.Describe(&w.seen)
	if !source.indexed && slices.Contains(s.state.Slots, statefulset.Slot{}) {
		w.seen.Blocked = s.failedCreate(ctx, source, w)
	}
}

// newRevision returns a test for the new template's revision. status.updateRevision names the
// template in place, but lags behind a swap; until it has caught up, our own record decides.
func (s *statefulSetTarget) newRevision(w *heldWorkload) func(string) bool {
	inPlace, template := s.object.Status.UpdateRevision, &s.object.Spec.Template
	switch {
	case w.hold != nil && w.hold.PreviousRevision != "" && !s.state.Observed:
		return func(revision string) bool { return revision != w.hold.PreviousRevision }
	case same(template, w.next):
		return func(revision string) bool { return revision == inPlace }
	case w.hold != nil && same(template, w.previous):
		// The two differ if admission has rewritten the previous template.
		return func(revision string) bool { return revision != inPlace && revision != w.hold.PreviousRevision }
	case w.rollout.Status.Claim != nil && same(template, w.previous):
		return func(revision string) bool { return revision != inPlace }
	}
	return func(string) bool { return false }
}

func (s *statefulSetTarget) slotOf(pod *corev1.Pod) int {
	ordinal, err := strconv.Atoi(strings.TrimPrefix(pod.Name, s.object.Name+"-"))
	if err != nil {
		return -1
	}
	if ordinals := s.object.Spec.Ordinals; ordinals != nil {
		ordinal -= int(ordinals.Start)
	}
	return ordinal
}

// failedCreate finds a quota's refusal, which a StatefulSet reports only as an Event. It only adds
// to a message, so a failure to read is let pass.
func (s *statefulSetTarget) failedCreate(ctx context.Context, source Source, w *heldWorkload) (message string) {
	var events corev1.EventList
	_ = source.objects.List(ctx, &events, client.InNamespace(s.object.Namespace),
		client.MatchingFields{"involvedObject.uid": string(s.object.UID), "reason": "FailedCreate"})
	latest := w.rollout.CreationTimestamp.Time
	for i := range events.Items {
		if event := &events.Items[i]; !event.LastTimestamp.Time.Before(latest) {
			latest, message = event.LastTimestamp.Time, shorten(event.Message)
		}
	}
	return message
}

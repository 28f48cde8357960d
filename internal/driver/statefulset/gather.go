package statefulset

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// GatherOwners reads nothing: a StatefulSet controls its pods itself.
func (m *mechanism) GatherOwners(context.Context, read.Source) ([]types.UID, error) {
	m.observeStatefulSet()
	return []types.UID{m.set().UID}, nil
}

// GatherBlocked finds a quota's refusal of a pod, which a StatefulSet reports only as an Event. No cache has those.
func (m *mechanism) GatherBlocked(ctx context.Context, from read.Source) string {
	if from.Indexed || m.snapshot.Hold == nil || !m.lacksPods() {
		return ""
	}
	var events corev1.EventList
	failedCreates := client.MatchingFields{"involvedObject.uid": string(m.set().UID), "reason": "FailedCreate"}
	// The result only adds to a message, so a failure to read is let pass.
	_ = from.Targets.List(ctx, &events, client.InNamespace(m.set().Namespace), failedCreates)
	return latestMessage(events.Items, m.snapshot.Rollout.CreationTimestamp.Time)
}

// Confirm gathers everything again from kube-apiserver. A cache that has missed one pod going down would let the
// rules take down a second.
func (m *mechanism) Confirm(ctx context.Context, kube client.Reader, _ rollout.Action) (*workload.Snapshot, error) {
	if m.hasOutdatedCurrentRevision() {
		return m.snapshot, nil // That is mended first, by a write that depends only on the StatefulSet.
	}
	live, err := New().GatherSnapshot(ctx, read.Live(kube), m.snapshot.Query)
	if err != nil {
		return nil, err
	}
	hasSameHold := live.Object.GetAnnotations()[v1alpha1.AnnotationHold] == m.set().Annotations[v1alpha1.AnnotationHold]
	if live.Seen.Obstacle != nil || live.Object.GetGeneration() != m.set().Generation || !hasSameHold {
		return nil, write.ErrStale
	}
	return live, nil
}

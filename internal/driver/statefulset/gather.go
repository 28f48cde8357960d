package statefulset

import (
	"context"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// GatherOwners reads nothing: a StatefulSet controls its pods itself.
func (m *mechanism) GatherOwners(context.Context, read.Source) ([]types.UID, error) {
	m.observeStatefulSet()
	return []types.UID{m.set().UID}, nil
}

// GatherBlocked finds a quota's refusal of a pod, which a StatefulSet reports only as an Event.
func (m *mechanism) GatherBlocked(ctx context.Context, from read.Source) string {
	if !m.lacksPods() {
		return ""
	}
	return m.snapshot.GatherFailedCreate(ctx, from)
}

// Confirm gathers everything again from kube-apiserver. A cache that has missed one pod going down would let the
// rules take down a second.
func (m *mechanism) Confirm(ctx context.Context, kube client.Reader, _ rollout.Action) (*workload.Snapshot, error) {
	if m.hasOutdatedCurrentRevision() {
		return m.snapshot, nil // That is mended first, by a write that depends only on the StatefulSet.
	}
	return New().GatherUnchanged(ctx, kube, m.snapshot)
}

package daemonset

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// GatherOwners reads the nodes, and the revisions: a DaemonSet's status does not say which is of which template.
func (m *mechanism) GatherOwners(ctx context.Context, from read.Source) (_ []types.UID, err error) {
	m.revisions, err = workload.ListControllerRevisions(ctx, from, m.snapshot.Object, revisionLabel)
	if err != nil {
		return nil, fmt.Errorf("reading its revisions: %w", err)
	}
	if m.nodes == nil {
		m.nodes, err = from.Nodes(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the nodes: %w", err)
	}
	m.observeNodes()
	return []types.UID{m.set().UID}, nil
}

// GatherBlocked finds a refusal of a pod, such as a quota's, which a DaemonSet reports only as an Event.
func (m *mechanism) GatherBlocked(ctx context.Context, from read.Source) string {
	if !m.lacksPods() {
		return ""
	}
	return m.snapshot.GatherFailedCreate(ctx, from)
}

// GatherStable reads nothing more.
func (m *mechanism) GatherStable(_ context.Context, _ read.Source, isKnown bool) (workload.Stable, error) {
	return m.stable(isKnown), nil
}

// Confirm gathers the pods again from kube-apiserver. A cache that has missed one going down would let the rules take
// down another. The nodes are not read again: they are large, and one can fail just after any read.
func (m *mechanism) Confirm(ctx context.Context, kube client.Reader, _ rollout.Action) (*workload.Snapshot, error) {
	return workload.Driver{Type: objectType{nodes: m.nodes}}.GatherUnchanged(ctx, kube, m.snapshot)
}

// ListRevisions reads the DaemonSet's ControllerRevisions.
func (objectType) ListRevisions(
	ctx context.Context, kube client.Reader, set workload.Object,
) ([]workload.Revision, error) {
	return workload.ListControllerRevisions(ctx, read.Live(kube), set, revisionLabel)
}

func revisionLabel(revision *appsv1.ControllerRevision) string {
	return revision.Labels[appsv1.DefaultDaemonSetUniqueLabelKey]
}

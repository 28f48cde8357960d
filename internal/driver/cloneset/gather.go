package cloneset

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/kruise"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// ListRevisions reads the CloneSet's ControllerRevisions.
func (objectType) ListRevisions(
	ctx context.Context, kube client.Reader, set workload.Object,
) ([]workload.Revision, error) {
	hashOf := func(revision *appsv1.ControllerRevision) string { return kruise.Hash(revision.Name) }
	return workload.ListControllerRevisions(ctx, read.Live(kube), set, hashOf)
}

// GatherOwners reads nothing: a CloneSet controls its pods itself.
func (m *mechanism) GatherOwners(context.Context, read.Source) ([]types.UID, error) {
	m.observeCloneSet()
	return []types.UID{m.set().UID}, nil
}

// GatherBlocked reads nothing either: OpenKruise reports a refused pod in a condition.
func (m *mechanism) GatherBlocked(context.Context, read.Source) string { return m.blocked() }

func (m *mechanism) GatherStable(ctx context.Context, from read.Source, isKnown bool) (workload.Stable, error) {
	history := workload.History{
		Running: m.running,
		Update:  kruise.Hash(m.set().Status.UpdateRevision),
		Current: kruise.Hash(m.set().Status.CurrentRevision),
		NameOf:  m.set().RevisionName,
	}
	return m.snapshot.GatherStableIn(ctx, from, history, isKnown)
}

// Confirm reads nothing again. A pace that was worked out from stale pods still allows no more new ones than the
// batch does, and OpenKruise counts the budgets itself.
func (m *mechanism) Confirm(context.Context, client.Reader, rollout.Action) (*workload.Snapshot, error) {
	return m.snapshot, nil
}

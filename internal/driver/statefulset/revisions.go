package statefulset

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/kube/read"
)

// ListRevisions reads the StatefulSet's ControllerRevisions, whose names label its pods.
func (objectType) ListRevisions(
	ctx context.Context, kube client.Reader, set workload.Object,
) ([]workload.Revision, error) {
	return workload.ListControllerRevisions(ctx, read.Live(kube), set, (*appsv1.ControllerRevision).GetName)
}

func (m *mechanism) GatherStable(ctx context.Context, from read.Source, isKnown bool) (workload.Stable, error) {
	history := workload.History{
		Running: m.running,
		Update:  m.set().Status.UpdateRevision,
		Current: m.set().Status.CurrentRevision,
		NameOf:  func(label string) string { return label },
	}
	return m.snapshot.GatherStableIn(ctx, from, history, isKnown)
}

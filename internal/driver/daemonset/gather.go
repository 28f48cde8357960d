package daemonset

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/internal/podstatus"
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
// down another. Not all nodes are read again: they are large, and one can fail just after any read.
func (m *mechanism) Confirm(
	ctx context.Context, kube client.Reader, action rollout.Action,
) (*workload.Snapshot, error) {
	live, err := workload.Driver{Type: objectType{nodes: m.nodes}}.GatherUnchanged(ctx, kube, m.snapshot)
	if err != nil {
		return nil, err
	}
	if deletion, deletes := live.Plan(action).(write.Delete); deletes {
		err = m.confirmNodeOf(ctx, kube, deletion.Object.(*corev1.Pod))
	}
	return live, err
}

// confirmNodeOf reads the node of a pod that is not ready, which may be the first sign that it has gone down. If we
// deleted that pod, the node would pass for one that the rollout has taken down.
func (m *mechanism) confirmNodeOf(ctx context.Context, kube client.Reader, pod *corev1.Pod) error {
	if _, serving := (podstatus.Pod{Pod: pod}).ReadySince(); serving {
		return nil
	}
	var node corev1.Node
	err := kube.Get(ctx, client.ObjectKeyFromObject(m.slots[nodeNameOf(pod)].node), &node)
	if apierrors.IsNotFound(err) || (err == nil && !isUp(&node)) {
		return write.ErrStale
	}
	return err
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

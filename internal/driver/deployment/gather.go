package deployment

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	plan "tidegate.dev/tidegate/k8s/plan/deployment"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// GatherOwners reads the Deployment's ReplicaSets.
func (m *mechanism) GatherOwners(ctx context.Context, from read.Source) ([]types.UID, error) {
	m.observeDeployment()
	if m.statusTellsAll() {
		m.observeAtRest()
		return nil, nil
	}
	deployment := m.deployment()
	var sets appsv1.ReplicaSetList
	if err := from.ListOwned(ctx, &sets, deployment, deployment.Spec.Selector); err != nil {
		return nil, err
	}
	return m.observeReplicaSets(sets.Items), nil
}

// GatherBlocked reads nothing: a ReplicaSet says in a condition why it cannot create pods.
func (m *mechanism) GatherBlocked(context.Context, read.Source) string { return "" }

// Confirm checks the specs that a move was worked out from. A change of the Deployment's steering depends on the
// sizes of the ReplicaSets, and any write to a ReplicaSet depends on the Deployment. A shrink also depends on
// the sizes of the others that pods are moved from.
func (m *mechanism) Confirm(
	ctx context.Context, kube client.Reader, action rollout.Action,
) (*workload.Snapshot, error) {
	move := plan.Next(&m.state, action)
	if move == (plan.Move{}) && len(m.Tidy()) == 0 {
		return m.snapshot, nil
	}
	if move.Steer != nil || len(m.leaving) > 1 {
		if err := m.confirmReplicaSets(ctx, kube); err != nil {
			return nil, err
		}
	}
	var live appsv1.Deployment
	if err := kube.Get(ctx, client.ObjectKeyFromObject(m.deployment()), &live); err != nil {
		return nil, write.AsStale(err)
	}
	if !hasSameSpecAndHold(m.deployment(), &live) {
		return nil, write.ErrStale
	}
	// Someone's annotation may have raised the generation, which the write must name.
	m.snapshot.Object = object{&live}
	return m.snapshot, nil
}

func (m *mechanism) confirmReplicaSets(ctx context.Context, kube client.Reader) error {
	for _, set := range m.replicaSets() {
		var live appsv1.ReplicaSet
		if err := kube.Get(ctx, client.ObjectKeyFromObject(set), &live); err != nil {
			return write.AsStale(err)
		}
		if live.UID != set.UID || live.Generation != set.Generation {
			return write.ErrStale
		}
	}
	return nil
}

func hasSameSpecAndHold(a, b *appsv1.Deployment) bool {
	return a.Annotations[v1alpha1.AnnotationHold] == b.Annotations[v1alpha1.AnnotationHold] &&
		a.Labels[v1alpha1.LabelHold] == b.Labels[v1alpha1.LabelHold] &&
		(a.Generation == b.Generation || driver.Equal(&a.Spec, &b.Spec))
}

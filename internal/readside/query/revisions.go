package query

import (
	"context"
	"fmt"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/readside/entry"
	"tidegate.dev/tidegate/internal/readside/view"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
)

// Revisions returns a page of a workload's revisions, oldest first. They are not cached.
func (r *Reader) Revisions(
	ctx context.Context, of store.TargetKind, key client.ObjectKey, q Query,
) (store.Page[store.Revision], error) {
	parent := entry.Key(key.Namespace, key.Name, string(of), "")
	wanted, err := q.rangeBelow(store.Revisions, parent)
	if err != nil {
		return store.Page[store.Revision]{}, err
	}
	target := v1alpha1.Target{Kind: v1alpha1.TargetKind(of), Name: key.Name}
	return livePage[store.Revision](wanted, func(add entry.Sink) error {
		revisions, err := drivers.Revisions(ctx, r.kube, key.Namespace, target)
		if err != nil {
			return err
		}
		history, err := r.historyOf(ctx, key.Namespace, target)
		if err != nil {
			return err
		}
		for _, revision := range revisions {
			// Keys are sorted as text.
			key := fmt.Sprintf("%s%019d/%s", parent, revision.Number, revision.Label)
			add(entry.New(store.Revisions, key, 0, view.Revision(revision, history)))
		}
		return nil
	})
}

func (r *Reader) historyOf(ctx context.Context, namespace string, target v1alpha1.Target) (*view.History, error) {
	// The stable template is the one that a rollout would start from, whatever else holds the workload now.
	probe := Probe(namespace, target)
	history := &view.History{Pods: view.PodCounts{}}
	snapshot, err := drivers.Scan(ctx, r.kube, probe, time.Now(), history.Pods.Add)
	if err != nil {
		return nil, err
	}
	found, isWorkload := snapshot.(*workload.Snapshot)
	if !isWorkload || found.Object == nil {
		return history, nil
	}
	history.Stable = found.Previous
	history.Hold = workload.HoldOf(found.Object)

	var rollouts v1alpha1.RolloutList
	if err := r.kube.List(ctx, &rollouts, client.InNamespace(namespace)); err != nil {
		return nil, err
	}
	history.Rollouts = slices.DeleteFunc(rollouts.Items, func(other v1alpha1.Rollout) bool {
		return other.Status.Claim == nil || other.Status.Claim.TargetUID != string(found.Object.GetUID())
	})
	return history, nil
}

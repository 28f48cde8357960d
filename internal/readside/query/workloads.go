package query

import (
	"context"
	"fmt"
	"math"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/readside/entry"
	"tidegate.dev/tidegate/internal/readside/viewcache"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
)

// rolloutsAtOnce is how many of a target's rollouts one read takes.
const rolloutsAtOnce = 500

// Probe returns a rollout that is never stored, through which a workload can be read whatever holds it now.
func Probe(namespace string, target v1alpha1.Target) *v1alpha1.Rollout {
	probe := &v1alpha1.Rollout{Spec: v1alpha1.RolloutSpec{Target: target, Restart: true, Supersede: true}}
	probe.Namespace = namespace
	probe.Spec.Default()
	return probe
}

// WorkloadPods returns a page of a workload's pods, ordered by name. They are not cached.
func (r *Reader) WorkloadPods(ctx context.Context, workload *store.Workload, q Query) (store.Page[store.Pod], error) {
	target := v1alpha1.Target{Kind: v1alpha1.TargetKind(workload.Kind), Name: workload.Name}
	object := Probe(workload.Namespace, target)
	if workload.Rollout != "" {
		// Only the live rollout can tell which pods are updated. An intercepted change may not have its Rollout yet.
		live := &v1alpha1.Rollout{}
		err := r.kube.Get(ctx, client.ObjectKey{Namespace: workload.Namespace, Name: workload.Rollout}, live)
		if client.IgnoreNotFound(err) != nil {
			return store.Page[store.Pod]{}, err
		}
		if err == nil {
			object = live
		}
	}
	// The keys leave the rollout out, so that a cursor stays valid when one begins or ends.
	wanted, err := q.keyRange(store.RolloutPods, "", "")
	if err != nil {
		return store.Page[store.Pod]{}, err
	}
	return livePage[store.Pod](wanted, func(add entry.Sink) error {
		return r.eachPod(ctx, object, func(pod viewcache.Change) {
			pod.Key = pod.Key[len(entry.Key(object.Namespace, object.Name, "")):]
			add(pod)
		})
	})
}

// TargetRollouts returns a page of the rollouts of one target, newest first.
func (r *Reader) TargetRollouts(
	ctx context.Context, namespace string, target store.Target, q Query,
) (store.Page[*store.Rollout], error) {
	wanted, err := q.rangeBelow(viewcache.TargetRollouts, "")
	if err != nil {
		return store.Page[*store.Rollout]{}, err
	}
	byName := func(after string) (store.Page[*store.Rollout], error) {
		chunk := Query{Namespaces: []string{namespace}, Limit: rolloutsAtOnce, After: after}
		return r.FindRollouts(ctx, chunk, entry.RolloutFilter{Target: target})
	}
	return livePage[*store.Rollout](wanted, func(add entry.Sink) error {
		return EachItem(byName, func(rollout *store.Rollout) {
			// Keys are sorted as text.
			key := fmt.Sprintf("%019d/%s", math.MaxInt64-rollout.CreatedAt.Unix(), rollout.Name)
			add(entry.New(viewcache.TargetRollouts, key, 0, rollout))
		})
	})
}

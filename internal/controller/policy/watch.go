package policy

import (
	"context"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/kube/watch"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// countsInterval lets the workloads of one deploy share a count, and a write of the status.
const countsInterval = 500 * time.Millisecond

// watch reports a policy at once when it changes, and soon after any change that can alter its counts.
func (r *reconciler) watch(ctx context.Context, informers cache.Cache, changed watch.Changed) error {
	recount := func(namespace string) {
		for _, key := range r.policiesReaching(ctx, namespace) {
			changed(key, countsInterval)
		}
	}
	recountAround := func(object client.Object) { recount(object.GetNamespace()) }
	for _, d := range drivers.Workloads() {
		if err := watch.OnDifference(ctx, informers, d.Type.New(), countsDiffer(d), recountAround); err != nil {
			return err
		}
	}
	recountInside := func(namespace client.Object) { recount(namespace.GetName()) }
	if err := watch.OnDifference(ctx, informers, &corev1.Namespace{}, labelsDiffer, recountInside); err != nil {
		return err
	}
	// One policy's selectors decide which workloads are left for the others.
	err := watch.OnDifference(ctx, informers, &v1alpha1.RolloutPolicy{}, watch.SpecsDiffer, recountAround)
	if err != nil {
		return err
	}
	report := func(policy client.Object) { changed(client.ObjectKeyFromObject(policy), 0) }
	return watch.OnChange(ctx, informers, report, &v1alpha1.RolloutPolicy{})
}

// policiesReaching returns the policies whose counts a change in a namespace can alter. For the system namespace, whose
// policies can cover any other, that is all of them.
func (r *reconciler) policiesReaching(ctx context.Context, namespace string) (keys []client.ObjectKey) {
	homes := []string{namespace, r.systemNamespace}
	if namespace == r.systemNamespace {
		homes = []string{corev1.NamespaceAll}
	}
	for _, home := range homes {
		var list v1alpha1.RolloutPolicyList
		// A cached list fails only while the cache stops.
		_ = r.cache.List(ctx, &list, client.InNamespace(home), client.UnsafeDisableDeepCopy)
		for i := range list.Items {
			keys = append(keys, client.ObjectKeyFromObject(&list.Items[i]))
		}
	}
	return keys
}

// countsDiffer passes over a workload's status and size, which change all the time.
func countsDiffer(d workload.Driver) func(before, after client.Object) bool {
	return func(before, after client.Object) bool {
		return labelsDiffer(before, after) || whyUnserved(d.Type.Wrap(before)) != whyUnserved(d.Type.Wrap(after))
	}
}

func labelsDiffer(before, after client.Object) bool {
	return !maps.Equal(before.GetLabels(), after.GetLabels())
}

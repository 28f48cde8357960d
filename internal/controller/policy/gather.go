package policy

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/policies"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// gather reads the workloads of each namespace that the policy covers.
func (r *reconciler) gather(ctx context.Context, policy *v1alpha1.RolloutPolicy) (observation, error) {
	seen := observation{systemNamespace: r.systemNamespace}
	namespaces, err := r.namespacesInReach(ctx, policy)
	if err != nil {
		return seen, err
	}
	for _, namespace := range namespaces {
		scope, err := policies.Load(ctx, r.cache, namespace, r.systemNamespace)
		if err != nil {
			return seen, err
		}
		if !slices.ContainsFunc(scope, is(policy)) {
			continue
		}
		workloads, err := r.workloadsIn(ctx, namespace)
		if err != nil {
			return seen, err
		}
		seen.namespaces = append(seen.namespaces, coveredNamespace{scope: scope, workloads: workloads})
	}
	return seen, nil
}

// namespacesInReach returns at least the namespaces that a policy covers.
func (r *reconciler) namespacesInReach(ctx context.Context, policy *v1alpha1.RolloutPolicy) ([]string, error) {
	if policy.Namespace != r.systemNamespace {
		return []string{policy.Namespace}, nil
	}
	var all corev1.NamespaceList
	if err := r.cache.List(ctx, &all, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	names := make([]string, len(all.Items))
	for i := range all.Items {
		names[i] = all.Items[i].Name
	}
	return names, nil
}

func (r *reconciler) workloadsIn(ctx context.Context, namespace string) ([]candidate, error) {
	var workloads []candidate
	for kindName, d := range drivers.Workloads() {
		list := d.Type.NewList()
		if err := r.cache.List(ctx, list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
			return nil, err
		}
		err := meta.EachListItem(list, func(item runtime.Object) error {
			workloads = append(workloads, newCandidate(kindName, d.Type.Wrap(item.(client.Object))))
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return workloads, nil
}

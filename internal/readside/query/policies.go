package query

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/internal/policies"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
)

// Policy returns one rollout policy.
func (r *Reader) Policy(ctx context.Context, namespace, name string) (*store.RolloutPolicy, error) {
	return getSimple[store.RolloutPolicy](ctx, r, store.Policies, namespace, name)
}

// Policies returns a page of rollout policies, ordered by namespace and name.
func (r *Reader) Policies(ctx context.Context, q Query) (store.Page[*store.RolloutPolicy], error) {
	return listSimple[store.RolloutPolicy](ctx, r, store.Policies, q)
}

// policyScopes returns the policies that cover a namespace, or with an empty one those of each, by its name.
func (r *Reader) policyScopes(ctx context.Context, namespace string) (map[string]policies.Scope, error) {
	if namespace != metav1.NamespaceAll {
		scope, err := policies.Load(ctx, r.kube, namespace, r.systemNamespace)
		return map[string]policies.Scope{namespace: scope}, err
	}
	var all v1alpha1.RolloutPolicyList
	if err := r.kube.List(ctx, &all); err != nil || len(all.Items) == 0 {
		return nil, err
	}
	var namespaces corev1.NamespaceList
	if err := r.kube.List(ctx, &namespaces); err != nil {
		return nil, err
	}
	scopes := map[string]policies.Scope{}
	for i := range namespaces.Items {
		object := &namespaces.Items[i]
		scopes[object.Name] = policies.NewScope(all.Items, object, r.systemNamespace)
	}
	return scopes, nil
}

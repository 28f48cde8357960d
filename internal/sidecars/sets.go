// Package sidecars reads what the rules of k8s/plan/sidecar need from the cluster.
package sidecars

import (
	"context"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
)

const (
	// scopeIndex has a sidecar set's namespace, or everywhere for a platform-wide set.
	scopeIndex = "scope"
	everywhere = "*"
	// gateIndex has the value unopened for a pod that the readiness gate of a sidecar set keeps from being ready.
	gateIndex = "gate"
	unopened  = "unopened"
)

// Index prepares a cache for this package.
func Index(ctx context.Context, informers cache.Cache) error {
	byScope := func(object client.Object) []string { return []string{scopeOf(object.(*v1alpha1.SidecarSet))} }
	byGate := func(object client.Object) []string {
		if len(sidecar.UnopenedGates(object.(*corev1.Pod))) > 0 {
			return []string{unopened}
		}
		return nil
	}
	return errors.Join(
		read.Inform(ctx, informers, &corev1.Namespace{}, &corev1.Node{}, &policyv1.PodDisruptionBudget{}),
		informers.IndexField(ctx, &v1alpha1.SidecarSet{}, scopeIndex, byScope),
		informers.IndexField(ctx, &corev1.Pod{}, gateIndex, byGate),
	)
}

// IsPlatformWide reports whether a set may reach other namespaces than its own.
func IsPlatformWide(set *v1alpha1.SidecarSet) bool {
	return set.Spec.NamespaceSelector != nil && set.Status.PlatformWide
}

func scopeOf(set *v1alpha1.SidecarSet) string {
	if IsPlatformWide(set) {
		return everywhere
	}
	return set.Namespace
}

// SetsReaching returns the sets that apply to a namespace, in order of key.
func SetsReaching(ctx context.Context, from read.Source, namespace string) ([]*sidecar.Set, error) {
	candidates, err := setsInScope(ctx, from, namespace)
	if err != nil {
		return nil, err
	}
	var labelled corev1.Namespace
	labelled.Name = namespace
	// Only a platform-wide set looks at the namespace's labels.
	if slices.ContainsFunc(candidates, func(set *v1alpha1.SidecarSet) bool { return set.Status.PlatformWide }) {
		err := from.Dependents.Get(ctx, client.ObjectKey{Name: namespace}, &labelled)
		if client.IgnoreNotFound(err) != nil {
			return nil, err
		}
	}
	var sets []*sidecar.Set
	for _, candidate := range candidates {
		if set := sidecar.NewSet(candidate); set.Reaches(&labelled) {
			sets = append(sets, set)
		}
	}
	slices.SortFunc(sets, func(a, b *sidecar.Set) int { return strings.Compare(a.Key(), b.Key()) })
	return sets, nil
}

// setsInScope returns the sets of a namespace, and all the platform-wide ones.
func setsInScope(ctx context.Context, from read.Source, namespace string) (sets []*v1alpha1.SidecarSet, err error) {
	queries := []client.MatchingFields{nil}
	if from.Indexed {
		queries = []client.MatchingFields{{scopeIndex: namespace}, {scopeIndex: everywhere}}
	}
	for _, query := range queries {
		options := []client.ListOption{client.UnsafeDisableDeepCopy}
		if query != nil {
			options = append(options, query)
		}
		var list v1alpha1.SidecarSetList
		if err := from.Dependents.List(ctx, &list, options...); err != nil {
			return nil, err
		}
		for i := range list.Items {
			if set := &list.Items[i]; set.Namespace == namespace || IsPlatformWide(set) {
				sets = append(sets, set)
			}
		}
	}
	return sets, nil
}

// namespacesOf returns the names of the namespaces that a set reaches.
func namespacesOf(ctx context.Context, from read.Source, set *sidecar.Set) (map[string]bool, error) {
	if set.Spec.NamespaceSelector == nil {
		return map[string]bool{set.Namespace: true}, nil
	}
	var namespaces corev1.NamespaceList
	if err := from.Dependents.List(ctx, &namespaces, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	reached := map[string]bool{}
	for i := range namespaces.Items {
		if namespace := &namespaces.Items[i]; set.Reaches(namespace) {
			reached[namespace.Name] = true
		}
	}
	return reached, nil
}

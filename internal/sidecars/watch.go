package sidecars

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/watch"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
)

// Watch reports a set whenever it changes, or a pod that it selects, or a namespace or a PodDisruptionBudget that it
// may reach.
func Watch(ctx context.Context, informers cache.Cache, changed watch.Changed) error {
	var withSets watch.Namespaces
	report := func(object client.Object) {
		if set, isSet := object.(*v1alpha1.SidecarSet); isSet {
			withSets.Add(scopeOf(set))
			changed(client.ObjectKeyFromObject(set), 0)
			return
		}
		if !withSets.Has(object.GetNamespace()) && !withSets.Has(everywhere) {
			return
		}
		pod, isPod := object.(*corev1.Pod)
		sets, _ := setsInScope(ctx, read.Cached(informers), object.GetNamespace()) // It fails only as the cache stops.
		for _, set := range sets {
			// A set that waits for a budget may be waiting for any pod.
			if !isPod || set.Status.Blocked != "" || maySelect(set, pod) {
				changed(client.ObjectKeyFromObject(set), watch.Debounce)
			}
		}
	}
	return watch.OnChange(ctx, informers, report,
		&v1alpha1.SidecarSet{}, &corev1.Pod{}, &corev1.Namespace{}, &policyv1.PodDisruptionBudget{})
}

// maySelect tries both selectors that may be in force, which is cheaper than working out which one is.
func maySelect(set *v1alpha1.SidecarSet, pod *corev1.Pod) bool {
	matches := func(from *metav1.LabelSelector) bool {
		selector, err := metav1.LabelSelectorAsSelector(from)
		return err == nil && selector.Matches(sidecar.Labels(pod))
	}
	accepted := set.Status.AcceptedSettings
	specMayNotHold := set.Status.Refusal != "" || set.Status.ObservedGeneration != set.Generation
	return matches(&set.Spec.Selector) || (specMayNotHold && accepted != nil && matches(&accepted.Selector))
}

// WatchGates reports a pod with an unopened readiness gate of a sidecar set whenever it changes, or a set or a
// namespace does.
func WatchGates(ctx context.Context, informers cache.Cache, changed watch.Changed) error {
	report := func(object client.Object) {
		if pod, isPod := object.(*corev1.Pod); isPod {
			if len(sidecar.UnopenedGates(pod)) > 0 {
				changed(client.ObjectKeyFromObject(pod), 0)
			}
			return
		}
		var pods corev1.PodList
		// A cached list fails only while the cache stops.
		_ = informers.List(ctx, &pods, client.MatchingFields{gateIndex: unopened}, client.UnsafeDisableDeepCopy)
		for i := range pods.Items {
			changed(client.ObjectKeyFromObject(&pods.Items[i]), watch.Debounce)
		}
	}
	return watch.OnChange(ctx, informers, report, &corev1.Pod{}, &v1alpha1.SidecarSet{}, &corev1.Namespace{})
}

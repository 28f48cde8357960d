package sidecars

import (
	"context"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/watch"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
)

// Watch reports a set whenever it changes, or a pod that it selects, or a namespace or a PodDisruptionBudget that it
// may reach.
func Watch(ctx context.Context, informers cache.Cache, changed watch.Changed) error {
	var watched watchedSets
	report := func(object client.Object) {
		if set, isSet := object.(*v1alpha1.SidecarSet); isSet {
			// The set may have left either scope.
			watched.refresh(ctx, informers, set.Namespace)
			watched.refresh(ctx, informers, everywhere)
			changed(client.ObjectKeyFromObject(set), 0)
			return
		}
		pod, isPod := object.(*corev1.Pod)
		for _, set := range slices.Concat(watched.in(object.GetNamespace()), watched.in(everywhere)) {
			if !isPod || set.dependsOn(pod) {
				changed(set.key, watch.Debounce)
			}
		}
	}
	return watch.OnChange(ctx, informers, report,
		&v1alpha1.SidecarSet{}, &corev1.Pod{}, &corev1.Namespace{}, &policyv1.PodDisruptionBudget{})
}

// watchedSets has the sets of each scope with their selectors parsed, so that a pod's event costs no read.
//
// It lags behind the cache, and yet no event is lost. A pod whose event has met an outdated set is already in the
// cache, so the look that follows the set's own event finds it.
type watchedSets struct{ byScope sync.Map }

func (w *watchedSets) in(scope string) []watchedSet {
	stored, _ := w.byScope.Load(scope)
	sets, _ := stored.([]watchedSet)
	return sets
}

func (w *watchedSets) refresh(ctx context.Context, informers cache.Cache, scope string) {
	var list v1alpha1.SidecarSetList
	// A cached list fails only while the cache stops.
	_ = informers.List(ctx, &list, client.MatchingFields{scopeIndex: scope}, client.UnsafeDisableDeepCopy)
	if len(list.Items) == 0 {
		w.byScope.Delete(scope)
		return
	}
	sets := make([]watchedSet, len(list.Items))
	for i := range list.Items {
		sets[i] = newWatchedSet(&list.Items[i])
	}
	w.byScope.Store(scope, sets)
}

type watchedSet struct {
	key client.ObjectKey
	// selectors are those that may be in force, which is cheaper than working out which one is.
	selectors []labels.Selector
}

func newWatchedSet(set *v1alpha1.SidecarSet) watchedSet {
	watched := watchedSet{key: client.ObjectKeyFromObject(set)}
	add := func(from *metav1.LabelSelector) {
		if selector, err := metav1.LabelSelectorAsSelector(from); err == nil {
			watched.selectors = append(watched.selectors, selector)
		}
	}
	add(&set.Spec.Selector)
	specMayNotHold := set.Status.Refusal != "" || set.Status.ObservedGeneration != set.Generation
	if accepted := set.Status.AcceptedSettings; specMayNotHold && accepted != nil {
		add(&accepted.Selector)
	}
	if set.Status.Blocked != "" {
		// A set that waits for a budget may be waiting for any pod.
		watched.selectors = append(watched.selectors, labels.Everything())
	}
	return watched
}

func (s watchedSet) dependsOn(pod *corev1.Pod) bool {
	podLabels := sidecar.Labels(pod)
	return slices.ContainsFunc(s.selectors, func(selector labels.Selector) bool { return selector.Matches(podLabels) })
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

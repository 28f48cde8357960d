package target

import (
	"context"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
)

const (
	// burst lets the events of a set's many pods share one look at all of them.
	burst = 40 * time.Millisecond
	// echo is how long the events of a Deployment's pod can wait: those that let a rollout go on also change its ReplicaSet's status.
	echo = 500 * time.Millisecond
)

// Changed is told that an object needs another look, and how long that can wait.
type Changed func(key types.NamespacedName, within time.Duration)

// Watch reports a rollout whenever it changes, or its target does while it is live.
func Watch(ctx context.Context, c cache.Cache, changed Changed) error {
	report := func(namespace string, target v1alpha1.Target, within time.Duration) {
		var live v1alpha1.RolloutList
		// A cached list fails only while the cache stops.
		_ = c.List(
			ctx,
			&live,
			client.InNamespace(namespace),
			client.MatchingFields{targetIndex: target.String()},
			client.UnsafeDisableDeepCopy,
		)
		for i := range live.Items {
			changed(client.ObjectKeyFromObject(&live.Items[i]), within)
		}
	}
	err := OnChange(ctx, c, func(object client.Object) {
		if _, isRollout := object.(*v1alpha1.Rollout); isRollout {
			changed(client.ObjectKeyFromObject(object), 0)
		} else if target, ok := workloadOf(ctx, c, object); ok {
			var within time.Duration
			if _, isPod := object.(*corev1.Pod); isPod && target.Kind == v1alpha1.KindDeployment {
				within = echo
			}
			report(object.GetNamespace(), target, within)
		}
	}, &v1alpha1.Rollout{}, &appsv1.Deployment{}, &appsv1.StatefulSet{}, &appsv1.ReplicaSet{}, &corev1.Pod{})
	if err == nil {
		err = WatchPlacements(ctx, c, func(key types.NamespacedName, within time.Duration) {
			report(key.Namespace, v1alpha1.Target{Kind: v1alpha1.KindPlacement, Name: key.Name}, within)
		})
	}
	if err != nil {
		return err
	}
	return WatchSidecarSets(ctx, c, func(key types.NamespacedName, within time.Duration) {
		report(key.Namespace, v1alpha1.Target{Kind: v1alpha1.KindSidecarSet, Name: key.Name}, 4*within)
	})
}

// workloadOf may miss a pod whose ReplicaSet is not cached yet. That ReplicaSet's own event follows.
func workloadOf(ctx context.Context, c client.Reader, object client.Object) (_ v1alpha1.Target, ok bool) {
	switch object.(type) {
	case *appsv1.Deployment:
		return v1alpha1.Target{Kind: v1alpha1.KindDeployment, Name: object.GetName()}, true
	case *appsv1.StatefulSet:
		return v1alpha1.Target{Kind: v1alpha1.KindStatefulSet, Name: object.GetName()}, true
	}
	owner := metav1.GetControllerOfNoCopy(object)
	if owner != nil && owner.Kind == "ReplicaSet" {
		var set appsv1.ReplicaSet
		_ = c.Get(
			ctx,
			types.NamespacedName{Namespace: object.GetNamespace(), Name: owner.Name},
			&set,
			client.UnsafeDisableDeepCopy,
		)
		owner = metav1.GetControllerOfNoCopy(&set)
	}
	if owner == nil {
		return v1alpha1.Target{}, false
	}
	return v1alpha1.Target{Kind: v1alpha1.TargetKind(owner.Kind), Name: owner.Name}, true
}

// WatchSidecarSets reports a set whenever it changes, or a pod that it selects, or a namespace or a
// PodDisruptionBudget that it may reach.
func WatchSidecarSets(ctx context.Context, c cache.Cache, changed Changed) error {
	var used inUse
	return OnChange(ctx, c, func(object client.Object) {
		if set, isSet := object.(*v1alpha1.SidecarSet); isSet {
			used.add(scopeOf(set))
			changed(client.ObjectKeyFromObject(object), 0)
			return
		} else if !used.has(object.GetNamespace()) && !used.has(everywhere) {
			return
		}
		pod, isPod := object.(*corev1.Pod)
		sets, _ := sidecarSets(ctx, Cached(c), object.GetNamespace())
		for _, set := range sets {
			// Any pod may be the one that a budget waits for.
			if !isPod || set.Status.Blocked != "" || maySelect(set, pod) {
				changed(client.ObjectKeyFromObject(set), burst)
			}
		}
	}, &v1alpha1.SidecarSet{}, &corev1.Pod{}, &corev1.Namespace{}, &policyv1.PodDisruptionBudget{})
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

// inUse has the namespaces in which a feature has been seen, so that the pods of the others cost it nothing. An event
// that is passed over is already in the cache, where the look that follows the feature's own first event finds it.
type inUse struct{ namespaces sync.Map }

func (u *inUse) add(namespace string) { u.namespaces.Store(namespace, nil) }

func (u *inUse) has(namespace string) bool {
	_, seen := u.namespaces.Load(namespace)
	return seen
}

// OnChange calls notify with each object of the kinds that is added, changed or deleted. One whose
// owner or labels change is reported in its old form too, since it may have left something.
func OnChange(ctx context.Context, c cache.Cache, notify func(client.Object), kinds ...client.Object) error {
	one := func(event any) {
		if gone, ok := event.(toolscache.DeletedFinalStateUnknown); ok {
			event = gone.Obj
		}
		if object, ok := event.(client.Object); ok {
			notify(object)
		}
	}
	handler := toolscache.ResourceEventHandlerFuncs{AddFunc: one, DeleteFunc: one, UpdateFunc: func(before, after any) {
		if was, is := before.(client.Object), after.(client.Object); ownerOf(was) != ownerOf(is) ||
			!labels.Equals(was.GetLabels(), is.GetLabels()) {
			one(before)
		}
		one(after)
	}}
	for _, kind := range kinds {
		informer, err := c.GetInformer(ctx, kind)
		if err != nil {
			return err
		}
		if _, err := informer.AddEventHandler(handler); err != nil {
			return err
		}
	}
	return nil
}

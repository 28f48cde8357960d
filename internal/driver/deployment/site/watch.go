package site

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/watch"
	"tidegate.dev/tidegate/internal/sidecars"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/standby"
)

// Watch reports a Deployment by its name whenever something changes that Load reads for it.
func Watch(ctx context.Context, informers cache.Cache, changed watch.Changed) error {
	w := &watcher{informers: informers, changed: changed}
	err := watch.OnChange(ctx, informers, func(object client.Object) { w.partChanged(ctx, object) },
		&v1alpha1.StandbyPool{}, &v1alpha1.Rollout{}, &appsv1.Deployment{}, &appsv1.ReplicaSet{}, &corev1.Pod{})
	if err != nil {
		return err
	}
	return watch.OnChange(ctx, informers, func(object client.Object) { w.surroundingsChanged(ctx, object) },
		&corev1.Service{}, &policyv1.PodDisruptionBudget{}, &networkingv1.NetworkPolicy{},
		&v1alpha1.SidecarSet{}, &appsv1.ReplicaSet{})
}

type watcher struct {
	informers   client.Reader
	changed     watch.Changed
	withStandby watch.Namespaces
}

// partChanged reports the one site that an object belongs to.
func (w *watcher) partChanged(ctx context.Context, object client.Object) {
	namespace := object.GetNamespace()
	if involvesStandby(object) {
		w.withStandby.Add(namespace)
	} else if !w.withStandby.Has(namespace) {
		return
	}
	switch object := object.(type) {
	case *v1alpha1.StandbyPool:
		w.reportTarget(namespace, object.Spec.Target)
		return
	case *v1alpha1.Rollout:
		w.reportTarget(namespace, object.Spec.Target)
		return
	case *corev1.Pod:
		if name := standby.RecordOf(object).Target; name != "" {
			w.changed(types.NamespacedName{Namespace: namespace, Name: name}, 0)
		}
	}
	if key, belongs := DeploymentOf(ctx, w.informers, object); belongs {
		w.changed(key, 0)
	}
}

func (w *watcher) reportTarget(namespace string, target v1alpha1.Target) {
	if target.Kind == v1alpha1.KindDeployment {
		w.changed(types.NamespacedName{Namespace: namespace, Name: target.Name}, 0)
	}
}

// surroundingsChanged reports every site that an object may bear on.
func (w *watcher) surroundingsChanged(ctx context.Context, object client.Object) {
	if set, ok := object.(*appsv1.ReplicaSet); ok && !standby.OutOfQuota(set) {
		return
	}
	scope := client.InNamespace(object.GetNamespace())
	if set, ok := object.(*v1alpha1.SidecarSet); ok && sidecars.IsPlatformWide(set) {
		scope = metav1.NamespaceAll
	}
	// A cached list fails only while the cache stops.
	var pools v1alpha1.StandbyPoolList
	_ = w.informers.List(ctx, &pools, scope, client.UnsafeDisableDeepCopy)
	for i := range pools.Items {
		w.partChanged(ctx, &pools.Items[i])
	}
	var rollouts v1alpha1.RolloutList
	_ = w.informers.List(ctx, &rollouts, scope, client.UnsafeDisableDeepCopy)
	for i := range rollouts.Items {
		if r := &rollouts.Items[i]; !r.Status.Phase.Ended() {
			w.partChanged(ctx, r)
		}
	}
}

func involvesStandby(object client.Object) bool {
	switch object := object.(type) {
	case *v1alpha1.StandbyPool:
		return true
	case *v1alpha1.Rollout:
		return isWarm(object)
	case *corev1.Pod:
		return standby.RecordOf(object).Target != ""
	}
	return false
}

// DeploymentOf returns the Deployment that an object is, or that a ReplicaSet or a pod belongs to. It misses a pod
// whose ReplicaSet is not in the cache yet, but that ReplicaSet's own event is then still to come.
func DeploymentOf(ctx context.Context, informers client.Reader, object client.Object) (_ client.ObjectKey, ok bool) {
	if _, isDeployment := object.(*appsv1.Deployment); isDeployment {
		return client.ObjectKeyFromObject(object), true
	}
	owner := metav1.GetControllerOfNoCopy(object)
	if owner != nil && owner.Kind == "ReplicaSet" {
		var set appsv1.ReplicaSet
		key := client.ObjectKey{Namespace: object.GetNamespace(), Name: owner.Name}
		_ = informers.Get(ctx, key, &set, client.UnsafeDisableDeepCopy)
		owner = metav1.GetControllerOfNoCopy(&set)
	}
	if owner == nil || owner.Kind != string(v1alpha1.KindDeployment) {
		return client.ObjectKey{}, false
	}
	return client.ObjectKey{Namespace: object.GetNamespace(), Name: owner.Name}, true
}

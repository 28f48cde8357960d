package pools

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

// Host says how the objects of one kind of workload are watched.
type Host struct {
	Kind v1alpha1.TargetKind
	// Types are those of the workload, and of what stands between it and its pods.
	Types []client.Object
	// WorkloadOf returns the workload that one of those or a pod belongs to.
	WorkloadOf func(client.Object) (_ client.ObjectKey, belongs bool)
}

// WatchSites reports a workload by its name whenever something changes that its site is read from.
func WatchSites(ctx context.Context, informers cache.Cache, host Host, changed watch.Changed) error {
	w := &watcher{informers: informers, host: host, changed: changed}
	parts := append([]client.Object{&v1alpha1.StandbyPool{}, &v1alpha1.Rollout{}, &corev1.Pod{}}, host.Types...)
	err := watch.OnChange(ctx, informers, w.partChanged, parts...)
	if err != nil {
		return err
	}
	return watch.OnChange(ctx, informers, func(object client.Object) { w.surroundingsChanged(ctx, object) },
		&corev1.Service{}, &policyv1.PodDisruptionBudget{}, &networkingv1.NetworkPolicy{},
		&v1alpha1.SidecarSet{}, &appsv1.ReplicaSet{})
}

type watcher struct {
	informers   client.Reader
	host        Host
	changed     watch.Changed
	withStandby watch.Namespaces
}

// partChanged reports the one site that an object belongs to.
func (w *watcher) partChanged(object client.Object) {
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
		w.reportTarget(namespace, standby.RecordOf(object).Workload())
	}
	if key, belongs := w.host.WorkloadOf(object); belongs {
		w.changed(key, 0)
	}
}

func (w *watcher) reportTarget(namespace string, target v1alpha1.Target) {
	if target.Kind == w.host.Kind && target.Name != "" {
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
		w.partChanged(&pools.Items[i])
	}
	var rollouts v1alpha1.RolloutList
	_ = w.informers.List(ctx, &rollouts, scope, client.UnsafeDisableDeepCopy)
	for i := range rollouts.Items {
		if r := &rollouts.Items[i]; !r.Status.Phase.Ended() {
			w.partChanged(r)
		}
	}
}

func involvesStandby(object client.Object) bool {
	switch object := object.(type) {
	case *v1alpha1.StandbyPool:
		return true
	case *v1alpha1.Rollout:
		return IsWarm(object)
	case *corev1.Pod:
		return standby.RecordOf(object).Target != ""
	}
	return false
}

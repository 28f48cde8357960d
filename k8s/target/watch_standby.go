package target

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/standby"
)

// WatchSites reports a Deployment's name whenever something changes that LoadSite reads for it.
func WatchSites(ctx context.Context, c cache.Cache, changed Changed) error {
	report := func(namespace string, target v1alpha1.Target) {
		if target.Kind == v1alpha1.KindDeployment {
			changed(types.NamespacedName{Namespace: namespace, Name: target.Name}, 0)
		}
	}
	var used inUse
	own := func(object client.Object) {
		if hasStandby(object) {
			used.add(object.GetNamespace())
		} else if !used.has(object.GetNamespace()) {
			return
		}
		if pod, ok := object.(*corev1.Pod); ok && standby.RecordOf(pod).Target != "" {
			report(pod.Namespace, v1alpha1.Target{Kind: v1alpha1.KindDeployment, Name: standby.RecordOf(pod).Target})
		}
		switch object := object.(type) {
		case *v1alpha1.StandbyPool:
			report(object.Namespace, object.Spec.Target)
		case *v1alpha1.Rollout:
			report(object.Namespace, object.Spec.Target)
		default:
			target, _ := workloadOf(ctx, c, object)
			report(object.GetNamespace(), target)
		}
	}
	around := func(object client.Object) {
		if set, ok := object.(*appsv1.ReplicaSet); ok && !standby.OutOfQuota(set) {
			return
		}
		namespace := object.GetNamespace()
		if set, ok := object.(*v1alpha1.SidecarSet); ok && scopeOf(set) == everywhere {
			namespace = ""
		}
		var pools v1alpha1.StandbyPoolList
		var rollouts v1alpha1.RolloutList
		_ = c.List(ctx, &pools, client.InNamespace(namespace), client.UnsafeDisableDeepCopy)
		_ = c.List(ctx, &rollouts, client.InNamespace(namespace), client.UnsafeDisableDeepCopy)
		for i := range pools.Items {
			own(&pools.Items[i])
		}
		for i := range rollouts.Items {
			if r := &rollouts.Items[i]; !r.Status.Phase.Ended() {
				own(r)
			}
		}
	}
	if err := OnChange(
		ctx,
		c,
		own,
		&v1alpha1.StandbyPool{},
		&v1alpha1.Rollout{},
		&appsv1.Deployment{},
		&appsv1.ReplicaSet{},
		&corev1.Pod{},
	); err != nil {
		return err
	}
	return OnChange(
		ctx,
		c,
		around,
		&corev1.Service{},
		&policyv1.PodDisruptionBudget{},
		&networkingv1.NetworkPolicy{},
		&v1alpha1.SidecarSet{},
		&appsv1.ReplicaSet{},
	)
}

func hasStandby(object client.Object) bool {
	switch object := object.(type) {
	case *v1alpha1.Rollout:
		return object.Spec.Prewarm || object.Spec.KeepWarm > 0
	case *corev1.Pod:
		return standby.RecordOf(object).Target != ""
	}
	_, isPool := object.(*v1alpha1.StandbyPool)
	return isPool
}

// WatchPools reports a pool whenever it or one of its pods changes.
func WatchPools(ctx context.Context, c cache.Cache, changed Changed) error {
	return OnChange(ctx, c, func(object client.Object) {
		if _, isPool := object.(*v1alpha1.StandbyPool); isPool {
			changed(client.ObjectKeyFromObject(object), 0)
		} else if name := object.GetLabels()[v1alpha1.LabelStandbyPool]; name != "" {
			changed(types.NamespacedName{Namespace: object.GetNamespace(), Name: name}, 0)
		}
	}, &v1alpha1.StandbyPool{}, &corev1.Pod{})
}

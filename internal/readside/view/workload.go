package view

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/internal/policies"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/standby"
	"tidegate.dev/tidegate/store"
)

// WorkloadObject is what a view needs of a workload of any kind. A workload.Object is one.
type WorkloadObject interface {
	metav1.Object
	Template() *corev1.PodTemplateSpec
	Replicas() (desired, ready int32)
}

// Workload shows a workload. Of the pools, only those in its namespace that name both its kind and its name count.
// Scope is the policies that cover its namespace.
func Workload(
	kind v1alpha1.TargetKind, object WorkloadObject, pools []v1alpha1.StandbyPool, scope policies.Scope,
) store.Workload {
	view := store.Workload{
		Namespace: object.GetNamespace(),
		Kind:      store.TargetKind(kind),
		Name:      object.GetName(),
		Rollout:   heldBy(object),
	}
	view.Replicas, view.ReadyReplicas = object.Replicas()
	pod := &object.Template().Spec
	for _, c := range pod.Containers {
		view.Containers = append(view.Containers, store.Container{Name: c.Name, Image: c.Image})
	}
	for _, c := range pod.InitContainers {
		view.Containers = append(view.Containers, store.Container{Name: c.Name, Image: c.Image, Init: true})
	}
	view.StandbyPool = servingPool(pools, view.Namespace, v1alpha1.Target{Kind: kind, Name: view.Name})
	if policy := scope.For(object.GetLabels()); policy != nil {
		view.Policy = policy.Name
		view.PolicyNamespace = policy.Namespace
	}
	return view
}

// servingPool returns the name of the pool that serves a target, or "".
func servingPool(pools []v1alpha1.StandbyPool, namespace string, target v1alpha1.Target) string {
	var site standby.Site
	for i := range pools {
		if pool := &pools[i]; pool.Namespace == namespace && pool.Spec.Target == target {
			site.Pools = append(site.Pools, *pool)
		}
	}
	if pool := site.Pool(); pool != nil {
		return pool.Name
	}
	return ""
}

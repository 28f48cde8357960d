package view

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/internal/driver/workload"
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
	view.Containers = containersOf(object.Template())
	hold := workload.HoldOf(object)
	if hold != nil && hold.Rejected {
		view.Rollout = "" // Such a hold outlasts its rollout.
	}
	if KeepsRejected(hold) {
		view.RejectedBy = heldBy(object)
		view.RejectedRevision = new(hold.RejectedRevision)
		view.RejectedContainers = containersOf(hold.Wanted)
		view.Containers = containersOf(&hold.Previous)
	}
	view.StandbyPool = servingPool(pools, view.Namespace, v1alpha1.Target{Kind: kind, Name: view.Name})
	if policy := scope.For(object.GetLabels()); policy != nil {
		view.Policy = policy.Name
		view.PolicyNamespace = policy.Namespace
	}
	return view
}

// KeepsRejected reports whether a hold, which may be nil, keeps a rejected template from starting. One that is handed
// back stays for a moment after another template has been applied.
func KeepsRejected(hold *workload.Hold) bool {
	return hold != nil && hold.Rejected && hold.Rejects() && !hold.HandedBack
}

func containersOf(template *corev1.PodTemplateSpec) (views []store.Container) {
	for _, c := range template.Spec.Containers {
		views = append(views, store.Container{Name: c.Name, Image: c.Image})
	}
	for _, c := range template.Spec.InitContainers {
		views = append(views, store.Container{Name: c.Name, Image: c.Image, Init: true})
	}
	return views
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

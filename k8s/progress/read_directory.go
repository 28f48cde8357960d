package progress

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/pools"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/standby"
	"tidegate.dev/tidegate/store"
)

// Namespaces returns a page of the query's namespaces that exist. Their roles are left empty.
func (r *Reader) Namespaces(ctx context.Context, q Query) (page store.Page[store.Namespace], err error) {
	wanted, err := q.within(store.Namespaces, "", "")
	if err != nil {
		return page, err
	}
	var list corev1.NamespaceList
	if err := r.kube.List(ctx, &list); err != nil {
		return page, err
	}
	picked := picker{Range: wanted}
	for i := range list.Items {
		name := list.Items[i].Name
		picked.add(entry(store.Namespaces, keyOf(name, ""), 0, store.Namespace{Name: name}))
	}
	return pageOf[store.Namespace](picked.result(), wanted)
}

// Workloads returns a page of Deployments and StatefulSets, ordered by namespace and name.
func (r *Reader) Workloads(ctx context.Context, q Query) (page store.Page[store.Workload], err error) {
	wanted, err := q.within(store.Workloads, "", "")
	if err != nil {
		return page, err
	}
	picked := picker{Range: wanted}
	add := func(view store.Workload) {
		picked.add(entry(store.Workloads, keyOf(view.Namespace, view.Name+" "+string(view.Kind)), 0, view))
	}
	for _, namespace := range q.NamespacesToList() {
		var deployments appsv1.DeploymentList
		var sets appsv1.StatefulSetList
		var pools v1alpha1.StandbyPoolList
		in := client.InNamespace(namespace)
		if err := errors.Join(
			r.kube.List(ctx, &deployments, in),
			r.kube.List(ctx, &sets, in),
			r.kube.List(ctx, &pools, in),
		); err != nil {
			return page, err
		}
		poolsOf := map[string][]v1alpha1.StandbyPool{}
		for _, pool := range pools.Items {
			key := keyOf(pool.Namespace, pool.Spec.Target.Name)
			poolsOf[key] = append(poolsOf[key], pool)
		}
		for _, d := range deployments.Items {
			add(deploymentView(&d, poolsOf[keyOf(d.Namespace, d.Name)]))
		}
		for _, set := range sets.Items {
			add(statefulSetView(&set))
		}
	}
	return pageOf[store.Workload](picked.result(), wanted)
}

// Workload returns a StatefulSet, or for any other kind a Deployment.
func (r *Reader) Workload(ctx context.Context, kind store.TargetKind, key client.ObjectKey) (*store.Workload, error) {
	if kind == store.KindStatefulSet {
		var set appsv1.StatefulSet
		if err := r.kube.Get(ctx, key, &set); err != nil {
			return nil, err
		}
		return new(statefulSetView(&set)), nil
	}
	var d appsv1.Deployment
	if err := r.kube.Get(ctx, key, &d); err != nil {
		return nil, err
	}
	pools, err := pools.Of(
		ctx,
		read.Live(r.kube),
		key.Namespace,
		v1alpha1.Target{Kind: v1alpha1.KindDeployment, Name: key.Name},
	)
	return new(deploymentView(&d, pools)), err
}

func deploymentView(d *appsv1.Deployment, pools []v1alpha1.StandbyPool) store.Workload {
	view := workloadView(
		store.KindDeployment,
		&d.ObjectMeta,
		&d.Spec.Template.Spec,
		*d.Spec.Replicas,
		d.Status.ReadyReplicas,
	)
	if pool := (&standby.Site{Pools: pools}).Pool(); pool != nil {
		view.StandbyPool = pool.Name
	}
	return view
}

func statefulSetView(set *appsv1.StatefulSet) store.Workload {
	return workloadView(
		store.KindStatefulSet,
		&set.ObjectMeta,
		&set.Spec.Template.Spec,
		*set.Spec.Replicas,
		set.Status.ReadyReplicas,
	)
}

func workloadView(
	kind store.TargetKind,
	object *metav1.ObjectMeta,
	pod *corev1.PodSpec,
	size, ready int32,
) store.Workload {
	view := store.Workload{
		Namespace:     object.Namespace,
		Kind:          kind,
		Name:          object.Name,
		Replicas:      size,
		ReadyReplicas: ready,
		Rollout:       heldBy(object),
	}
	for i, containers := range [][]corev1.Container{pod.Containers, pod.InitContainers} {
		for _, container := range containers {
			view.Containers = append(
				view.Containers,
				store.Container{Name: container.Name, Image: container.Image, Init: i == 1},
			)
		}
	}
	return view
}

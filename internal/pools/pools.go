// Package pools reads what bears on standby pods, whatever the kind of their target.
package pools

import (
	"context"
	"errors"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/watch"
	"tidegate.dev/tidegate/internal/podstatus"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/standby"
)

const (
	// targetIndex has the kind and the name of a pool's target.
	targetIndex = "target"
	// standbyIndex has the kind and the name of the workload that a standby pod is for.
	standbyIndex = "standbyFor"
)

// Index prepares a cache for this package.
func Index(ctx context.Context, informers cache.Cache) error {
	byTarget := func(object client.Object) []string {
		return []string{object.(*v1alpha1.StandbyPool).Spec.Target.String()}
	}
	byWorkload := func(object client.Object) []string {
		if target := standby.RecordOf(object.(*corev1.Pod)).Workload(); target.Name != "" {
			return []string{target.String()}
		}
		return nil
	}
	return errors.Join(
		read.Inform(ctx, informers, &corev1.Service{}, &policyv1.PodDisruptionBudget{}, &networkingv1.NetworkPolicy{}),
		informers.IndexField(ctx, &v1alpha1.StandbyPool{}, targetIndex, byTarget),
		informers.IndexField(ctx, &corev1.Pod{}, standbyIndex, byWorkload),
		informers.IndexField(ctx, &appsv1.ReplicaSet{}, outOfQuotaIndex, byQuota),
	)
}

// Of returns the pools that name a target.
func Of(
	ctx context.Context, from read.Source, namespace string, target v1alpha1.Target,
) ([]v1alpha1.StandbyPool, error) {
	options := []client.ListOption{client.InNamespace(namespace)}
	if from.Indexed {
		options = append(options, client.MatchingFields{targetIndex: target.String()})
	}
	var pools v1alpha1.StandbyPoolList
	err := from.Targets.List(ctx, &pools, options...)
	isAnothers := func(pool v1alpha1.StandbyPool) bool { return pool.Spec.Target != target }
	return slices.DeleteFunc(pools.Items, isAnothers), err
}

// standbyPodsFor returns the standby pods, of any pool or rollout, for a workload.
func standbyPodsFor(
	ctx context.Context, from read.Source, namespace string, target v1alpha1.Target,
) (pods []*corev1.Pod, err error) {
	var candidates client.ListOption = client.HasLabels{v1alpha1.LabelStandbyPool}
	if from.Indexed {
		candidates = client.MatchingFields{standbyIndex: target.String()}
	}
	add := func(pod *corev1.Pod) {
		if standby.RecordOf(pod).Workload() == target {
			pods = append(pods, pod)
		}
	}
	err = from.EachPod(ctx, add, client.InNamespace(namespace), candidates)
	return pods, err
}

// Pods returns a pool's standby pods, in no order.
func Pods(ctx context.Context, from read.Source, pool *v1alpha1.StandbyPool) (views []podstatus.View, err error) {
	all, err := standbyPodsFor(ctx, from, pool.Namespace, pool.Spec.Target)
	for _, object := range all {
		if read.OwnerOf(object) == pool.UID {
			pod := podstatus.Pod{Pod: object, Updated: true, Revision: standby.RecordOf(object).Hash}
			views = append(views, pod.View())
		}
	}
	return views, err
}

// LoadSurroundings reads what selects pods in a namespace.
func LoadSurroundings(ctx context.Context, from read.Source, namespace string) (standby.Surroundings, error) {
	var services corev1.ServiceList
	var budgets policyv1.PodDisruptionBudgetList
	var policies networkingv1.NetworkPolicyList
	for _, list := range []client.ObjectList{&services, &budgets, &policies} {
		err := from.Dependents.List(ctx, list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy)
		if err != nil {
			return standby.Surroundings{}, err
		}
	}
	// A Service that a rollout adds selects no pod that the user's own does not.
	isAdded := func(service corev1.Service) bool { return service.Labels[v1alpha1.LabelTraffic] != "" }
	services.Items = slices.DeleteFunc(services.Items, isAdded)
	return standby.Surroundings{Services: services.Items, Budgets: budgets.Items, Policies: policies.Items}, nil
}

// Watch reports a pool whenever it or one of its pods changes.
func Watch(ctx context.Context, informers cache.Cache, changed watch.Changed) error {
	report := func(object client.Object) {
		if _, isPool := object.(*v1alpha1.StandbyPool); isPool {
			changed(client.ObjectKeyFromObject(object), 0)
		} else if name := object.GetLabels()[v1alpha1.LabelStandbyPool]; name != "" {
			changed(types.NamespacedName{Namespace: object.GetNamespace(), Name: name}, 0)
		}
	}
	return watch.OnChange(ctx, informers, report, &v1alpha1.StandbyPool{}, &corev1.Pod{})
}

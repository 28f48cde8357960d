package route

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/gateway"
	"tidegate.dev/tidegate/internal/kube/optional"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/watch"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// shiftingIndex has the rollouts that are shifting requests.
const shiftingIndex = "shifting"

func watched() []client.Object {
	return []client.Object{&gateway.HTTPRoute{}, &gateway.GRPCRoute{}, &corev1.Service{}, &discoveryv1.EndpointSlice{}}
}

// Index prepares an informer cache to serve Gather and Watch.
func Index(ctx context.Context, informers cache.Cache) error {
	isShifting := func(object client.Object) []string {
		if status := &object.(*v1alpha1.Rollout).Status; status.Traffic != nil && !status.Phase.Ended() {
			return []string{shiftingIndex}
		}
		return nil
	}
	return errors.Join(
		informers.IndexField(ctx, &v1alpha1.Rollout{}, shiftingIndex, isShifting),
		optional.IgnoreUnknown(read.Inform(ctx, informers, watched()...)),
	)
}

// Watch reports a Deployment whenever something changes that Gather reads for it.
func Watch(ctx context.Context, informers cache.Cache, changed watch.Changed) error {
	report := func(object client.Object) {
		var shifting v1alpha1.RolloutList
		// A cached list fails only while the cache stops.
		_ = informers.List(ctx, &shifting, client.InNamespace(object.GetNamespace()),
			client.MatchingFields{shiftingIndex: shiftingIndex}, client.UnsafeDisableDeepCopy)
		for i := range shifting.Items {
			if r := &shifting.Items[i]; bearsOn(object, r) {
				changed(client.ObjectKey{Namespace: r.Namespace, Name: r.Spec.Target.Name}, 0)
			}
		}
	}
	// A ReplicaSet that has lost its Deployment is reported by nothing else.
	reportIfGuarded := func(set client.Object) {
		if set.GetLabels()[v1alpha1.LabelTraffic] != "" {
			report(set)
		}
	}
	return errors.Join(
		optional.IgnoreUnknown(watch.OnChange(ctx, informers, report, watched()...)),
		watch.OnChange(ctx, informers, reportIfGuarded, &appsv1.ReplicaSet{}),
	)
}

func bearsOn(object client.Object, r *v1alpha1.Rollout) bool {
	_, route := r.Status.Traffic.Route()
	return object.GetName() == route || object.GetName() == r.Status.Traffic.Service ||
		object.GetLabels()[v1alpha1.LabelTraffic] == r.Spec.Target.Digest()
}

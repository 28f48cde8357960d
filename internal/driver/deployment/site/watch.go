package site

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/watch"
	"tidegate.dev/tidegate/internal/pools"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// Watch reports a Deployment by its name whenever something changes that Load reads for it.
func Watch(ctx context.Context, informers cache.Cache, changed watch.Changed) error {
	host := pools.Host{
		Kind:       v1alpha1.KindDeployment,
		Types:      []client.Object{&appsv1.Deployment{}, &appsv1.ReplicaSet{}},
		WorkloadOf: func(object client.Object) (client.ObjectKey, bool) { return DeploymentOf(ctx, informers, object) },
	}
	return pools.WatchSites(ctx, informers, host, changed)
}

// DeploymentOf returns the Deployment that an object is, or that a ReplicaSet or a pod belongs to. It misses a pod
// whose ReplicaSet is not in the cache yet, but that ReplicaSet's own event is then still to come.
func DeploymentOf(ctx context.Context, informers client.Reader, object client.Object) (_ client.ObjectKey, ok bool) {
	if _, isDeployment := object.(*appsv1.Deployment); isDeployment {
		return client.ObjectKeyFromObject(object), true
	}
	if key, hasSet := read.OwnerKey(object, "ReplicaSet"); hasSet {
		var set appsv1.ReplicaSet
		_ = informers.Get(ctx, key, &set, client.UnsafeDisableDeepCopy)
		object = &set
	}
	return read.OwnerKey(object, string(v1alpha1.KindDeployment))
}

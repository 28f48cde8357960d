// Package site reads a standby.Site: a CloneSet with all that bears on its standby pods.
package site

import (
	"context"
	"errors"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/kruise"
	"tidegate.dev/tidegate/internal/kube/optional"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/watch"
	"tidegate.dev/tidegate/internal/pools"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/standby"
)

// Load reads the site of a CloneSet. It stops early where there is no pool. The source must have Uncached.
func Load(ctx context.Context, from read.Source, key client.ObjectKey, now time.Time) (*standby.Site, error) {
	target := v1alpha1.Target{Kind: v1alpha1.KindCloneSet, Name: key.Name}
	site, err := pools.BeginSite(ctx, from, key.Namespace, target, now)
	if err != nil || len(site.Pools) == 0 {
		return site, err
	}
	var set kruise.CloneSet
	err = from.Targets.Get(ctx, key, &set, client.UnsafeDisableDeepCopy)
	if from.Indexed && apierrors.IsNotFound(err) {
		// Only kube-apiserver tells whether the whole kind is missing.
		err = from.Uncached.Get(ctx, key, &set)
	}
	if absent, ok := errors.AsType[*optional.NotInstalledError](err); ok {
		site.WhyMissing = absent.Error()
	}
	if err != nil || set.DeletionTimestamp != nil {
		return site, client.IgnoreNotFound(err)
	}
	seen, err := gather(ctx, from, &set)
	if err != nil {
		return nil, err
	}
	site.Workload = seen.workload()
	return site, pools.Surround(ctx, from, site, &set)
}

func gather(ctx context.Context, from read.Source, set *kruise.CloneSet) (*state, error) {
	seen := &state{set: set}
	if hold := workload.HoldOf(set); hold != nil {
		seen.stable = &hold.Previous
	}
	var err error
	seen.pods, err = pools.PodsOf(ctx, from, set, set.Spec.Selector)
	if err != nil {
		return nil, err
	}
	if !seen.needsCurrent() {
		return seen, nil
	}
	seen.current, err = currentTemplate(ctx, from.Uncached, set)
	return seen, err
}

// currentTemplate returns nil if the current revision is gone.
func currentTemplate(ctx context.Context, kube client.Reader, set *kruise.CloneSet) (*corev1.PodTemplateSpec, error) {
	var revision appsv1.ControllerRevision
	key := client.ObjectKey{Namespace: set.Namespace, Name: set.Status.CurrentRevision}
	if err := kube.Get(ctx, key, &revision); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return workload.TemplateOf(&revision)
}

// Watch reports a CloneSet by its name whenever something changes that Load reads for it.
func Watch(ctx context.Context, informers cache.Cache, changed watch.Changed) error {
	host := pools.Host{Kind: v1alpha1.KindCloneSet, Types: []client.Object{&kruise.CloneSet{}}, WorkloadOf: cloneSetOf}
	return pools.WatchSites(ctx, informers, host, changed)
}

func cloneSetOf(object client.Object) (_ client.ObjectKey, belongs bool) {
	if _, isCloneSet := object.(*kruise.CloneSet); isCloneSet {
		return client.ObjectKeyFromObject(object), true
	}
	return read.OwnerKey(object, string(v1alpha1.KindCloneSet))
}

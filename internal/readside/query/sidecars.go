package query

import (
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/readside/entry"
	"tidegate.dev/tidegate/internal/readside/view"
	"tidegate.dev/tidegate/internal/sidecars"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
	"tidegate.dev/tidegate/store"
)

// SidecarSet returns the namespace's own set of that name, or else its share of a platform-wide one.
func (r *Reader) SidecarSet(ctx context.Context, namespace, name, systemNamespace string) (*store.SidecarSet, error) {
	if cached := r.cachedSidecarSet(ctx, namespace, name, systemNamespace); cached != nil {
		return cached, nil
	}
	own, ownErr := r.liveSidecarSet(ctx, client.ObjectKey{Namespace: namespace, Name: name}, "")
	if !apierrors.IsNotFound(ownErr) {
		return own, ownErr
	}
	return r.liveShare(ctx, namespace, name, systemNamespace)
}

// SidecarSetShare returns a tenant's share of a platform-wide set, even if the tenant has a set of the same name.
func (r *Reader) SidecarSetShare(
	ctx context.Context, namespace, name, systemNamespace string,
) (*store.SidecarSet, error) {
	key := entry.Key(namespace, name, systemNamespace)
	if cached := cachedView[store.SidecarSet](ctx, r, store.SidecarSets, key); cached != nil {
		return cached, nil
	}
	return r.liveShare(ctx, namespace, name, systemNamespace)
}

func (r *Reader) liveShare(ctx context.Context, namespace, name, systemNamespace string) (*store.SidecarSet, error) {
	share, err := r.liveSidecarSet(ctx, client.ObjectKey{Namespace: systemNamespace, Name: name}, namespace)
	if err != nil {
		return nil, err
	}
	// A tenant learns of a platform-wide set only if that has pods in the tenant's namespace.
	if share.MatchedPods == 0 {
		return nil, apierrors.NewNotFound(v1alpha1.GroupVersion.WithResource("sidecarsets").GroupResource(), name)
	}
	return share, nil
}

// cachedSidecarSet returns nil if the answer must come from Kubernetes.
func (r *Reader) cachedSidecarSet(ctx context.Context, namespace, name, systemNamespace string) *store.SidecarSet {
	ownKey := entry.Key(namespace, name)
	if own := cachedView[store.SidecarSet](ctx, r, store.SidecarSets, ownKey); own != nil {
		return own
	}
	// If this replica knows of an own set that the cache still lacks, the platform's must not be shown in its place.
	if !r.versions[store.SidecarSets].Admits(ownKey, 0, r.scope) {
		return nil
	}
	return cachedView[store.SidecarSet](ctx, r, store.SidecarSets, entry.Key(ownKey, systemNamespace))
}

// liveSidecarSet reads a set from Kubernetes, with the counts of one namespace's pods, or with "" of all.
func (r *Reader) liveSidecarSet(ctx context.Context, key client.ObjectKey, scope string) (*store.SidecarSet, error) {
	var set v1alpha1.SidecarSet
	if err := r.kube.Get(ctx, key, &set); err != nil {
		return nil, err
	}
	fleet, err := sidecars.ScanFleet(ctx, read.Live(r.kube), sidecar.NewSet(&set), time.Now(), nil)
	if err != nil {
		return nil, err
	}
	r.Stored(&set)
	return view.SidecarSet(fleet, scope), nil
}

// SidecarSets returns a page of the namespaces' own sets, and of their shares of platform-wide ones. Across all
// namespaces, each set is listed once.
func (r *Reader) SidecarSets(ctx context.Context, q Query) (store.Page[*store.SidecarSet], error) {
	var tag string
	if q.Namespaces == nil {
		tag = entry.TagOwn
	}
	wanted, err := q.keyRange(store.SidecarSets, "", tag)
	if err != nil {
		return store.Page[*store.SidecarSet]{}, err
	}
	return cachedOrLivePage[*store.SidecarSet](ctx, r, wanted, func(add entry.Sink) error {
		var all v1alpha1.SidecarSetList
		if err := r.kube.List(ctx, &all); err != nil {
			return err
		}
		for i := range all.Items {
			set := &all.Items[i]
			if !set.Status.PlatformWide && !covers(wanted, entry.Key(set.Namespace, set.Name)) {
				continue
			}
			if err := r.liveBuilder().SidecarSet(ctx, set, add); err != nil {
				return err
			}
			r.Stored(set)
		}
		return nil
	})
}

// SidecarPods returns a page of the pods that a set selects, ordered by namespace and name.
func (r *Reader) SidecarPods(
	ctx context.Context, namespace, name string, q Query, filter entry.SidecarFilter,
) (store.Page[store.PodSidecar], error) {
	wanted, err := q.keyRange(store.SidecarPods, entry.Key(namespace, name, ""), entry.SidecarTag(filter))
	if err != nil {
		return store.Page[store.PodSidecar]{}, err
	}
	// Without the set's own entry, an empty page might only mean that the cache has yet to hear of the set.
	if cachedView[store.SidecarSet](ctx, r, store.SidecarSets, entry.Key(namespace, name)) != nil {
		if page, ok := cachedPage[store.PodSidecar](ctx, r, wanted); ok {
			return page, nil
		}
	}
	var set v1alpha1.SidecarSet
	if err := r.kube.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &set); err != nil {
		return store.Page[store.PodSidecar]{}, err
	}
	return livePage[store.PodSidecar](wanted, func(add entry.Sink) error {
		return r.liveBuilder().SidecarSet(ctx, &set, add)
	})
}

// PodSidecars returns one pod's sidecars. It always asks Kubernetes, so it is never behind the pod.
func (r *Reader) PodSidecars(ctx context.Context, namespace, name string) ([]store.PodSidecar, error) {
	var pod corev1.Pod
	if err := r.kube.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &pod); err != nil {
		return nil, err
	}
	views, err := r.liveBuilder().PodSidecars(ctx, &pod)
	records := sidecar.KruiseRecords(&pod)
	for _, set := range slices.Sorted(maps.Keys(records)) {
		views = append(views, view.KruiseSidecar(&pod, set, records[set], r.kruiseSet(ctx, set)))
	}
	return views, err
}

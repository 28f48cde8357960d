package progress

import (
	"context"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/sidecars"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
	"tidegate.dev/tidegate/store"
)

// SidecarFilter narrows a list of pods. Its zero value lets all pass.
type SidecarFilter struct {
	State    store.SidecarState
	Injected *bool
	Healthy  *bool
}

// tag names the entries that pass the filter.
func (f SidecarFilter) tag() string {
	tag := string(f.State)
	if f.Injected != nil {
		tag += "+" + strconv.FormatBool(*f.Injected)
	}
	if f.Healthy != nil {
		tag += "+healthy=" + strconv.FormatBool(*f.Healthy)
	}
	return tag
}

// sidecarEntry tags a pod for every filter that it passes.
func sidecarEntry(key string, view store.PodSidecar) store.Change {
	var tags []string
	for _, state := range []store.SidecarState{"", view.State} {
		for _, injected := range []*bool{nil, &view.Injected} {
			for _, healthy := range []*bool{nil, &view.Healthy} {
				tags = append(tags, SidecarFilter{State: state, Injected: injected, Healthy: healthy}.tag())
			}
		}
	}
	return entry(store.SidecarPods, key, 0, view, tags[1:]...) // The first is that of no filter.
}

// SidecarSet returns the namespace's own set of that name, or else its share of a platform-wide one.
func (r *Reader) SidecarSet(ctx context.Context, namespace, name, systemNamespace string) (*store.SidecarSet, error) {
	own := keyOf(namespace, name)
	if view := cachedView[store.SidecarSet](ctx, r, store.SidecarSets, own); view != nil {
		return view, nil
	}
	if r.floors[store.SidecarSets].admit(own, 0, r.lapsed) {
		if view := cachedView[store.SidecarSet](ctx, r, store.SidecarSets, keyOf(own, systemNamespace)); view != nil {
			return view, nil
		}
	}
	var set v1alpha1.SidecarSet
	scope, missing := "", r.kube.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &set)
	if client.IgnoreNotFound(missing) != nil {
		return nil, missing
	} else if missing != nil {
		if err := r.kube.Get(ctx, client.ObjectKey{Namespace: systemNamespace, Name: name}, &set); err != nil {
			return nil, err
		}
		scope = namespace
	}
	live := r.live()
	fleet, err := sidecars.ScanFleet(ctx, live.source, sidecar.NewSet(&set), live.now, nil)
	if err != nil {
		return nil, err
	}
	r.Stored(&set)
	if view := SidecarSetView(fleet, scope); scope == "" || view.MatchedPods > 0 {
		return view, nil
	}
	return nil, missing
}

// SidecarSets returns a page of the namespaces' own sets, and of their shares of platform-wide ones.
// Across all namespaces, each set is listed once.
func (r *Reader) SidecarSets(ctx context.Context, q Query) (page store.Page[*store.SidecarSet], err error) {
	var tag string
	if q.Namespaces == nil {
		tag = tagOwn
	}
	wanted, err := q.within(store.SidecarSets, "", tag)
	if err != nil {
		return page, err
	}
	if page, ok := cachedPage[*store.SidecarSet](ctx, r, wanted); ok {
		return page, nil
	}
	var all v1alpha1.SidecarSetList
	if err := r.kube.List(ctx, &all); err != nil {
		return page, err
	}
	picked := picker{Range: wanted}
	for i := range all.Items {
		if set := &all.Items[i]; set.Status.PlatformWide || covers(wanted, keyOf(set.Namespace, set.Name)) {
			if err := r.live().sidecarSet(ctx, set, picked.add); err != nil {
				return page, err
			}
			r.Stored(set)
		}
	}
	return pageOf[*store.SidecarSet](picked.result(), wanted)
}

// SidecarPods returns a page of the pods that a set selects, ordered by namespace and name.
func (r *Reader) SidecarPods(
	ctx context.Context,
	namespace, name string,
	q Query,
	filter SidecarFilter,
) (page store.Page[store.PodSidecar], err error) {
	wanted, err := q.within(store.SidecarPods, keyOf(namespace, name, ""), filter.tag())
	if err != nil {
		return page, err
	}
	if cachedView[store.SidecarSet](ctx, r, store.SidecarSets, keyOf(namespace, name)) != nil {
		if page, ok := cachedPage[store.PodSidecar](ctx, r, wanted); ok {
			return page, nil
		}
	}
	var set v1alpha1.SidecarSet
	if err := r.kube.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &set); err != nil {
		return page, err
	}
	return pick[store.PodSidecar](
		wanted,
		func(keep func(store.Change)) error { return r.live().sidecarSet(ctx, &set, keep) },
	)
}

// PodSidecars returns one pod's sidecars. It always asks Kubernetes, so it is never behind the pod.
func (r *Reader) PodSidecars(ctx context.Context, namespace, name string) ([]store.PodSidecar, error) {
	var pod corev1.Pod
	if err := r.kube.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &pod); err != nil {
		return nil, err
	}
	views, err := r.live().podSidecars(ctx, &pod)
	records := sidecar.KruiseRecords(&pod)
	for _, set := range slices.Sorted(maps.Keys(records)) {
		views = append(views, kruiseView(&pod, set, records[set], r.kruiseHash(ctx, set)))
	}
	return views, err
}

package service

import (
	"context"

	"tidegate.dev/tidegate/k8s/progress"
	"tidegate.dev/tidegate/server/auth"
	"tidegate.dev/tidegate/store"
)

const kindSidecarSet = "sidecar set"

// SidecarFilter narrows a list of pods. Its zero value lets all of Tidegate's pass.
type SidecarFilter struct {
	State    store.SidecarState
	Injected *bool
	Healthy  *bool
	Manager  store.SidecarManager
}

// SidecarSet returns the namespace's own set of that name, or else its share of a platform-wide one.
func (s *Service) SidecarSet(ctx context.Context, ref Ref) (*store.SidecarSet, error) {
	return readOne(
		ctx,
		s,
		kindSidecarSet,
		ref,
		func(views *progress.Reader, ctx context.Context, namespace, name string) (*store.SidecarSet, error) {
			return views.SidecarSet(ctx, namespace, name, s.SystemNamespace)
		},
	)
}

// SidecarSets lists the sets that apply to a namespace, or with an empty one all that the caller may see.
func (s *Service) SidecarSets(
	ctx context.Context,
	namespace string,
	paging Paging,
) (store.Page[*store.SidecarSet], error) {
	return readPage(ctx, s, namespace, paging, (*progress.Reader).SidecarSets)
}

// SidecarPods lists a set's pods, in the namespaces that the caller may see.
func (s *Service) SidecarPods(
	ctx context.Context,
	ref Ref,
	filter SidecarFilter,
	paging Paging,
) (page store.Page[store.PodSidecar], err error) {
	if _, err := authorizeOn(ctx, ref, auth.Viewer); err != nil {
		return page, err
	}
	q, err := paging.query(ctx, "")
	if err != nil {
		return page, err
	}
	narrow := progress.SidecarFilter{State: filter.State, Injected: filter.Injected, Healthy: filter.Healthy}
	if filter.Manager == store.ManagerOpenKruise {
		return s.views.KruisePods(ctx, ref.Namespace, ref.Name, q, narrow)
	}
	set, err := s.SidecarSet(ctx, ref)
	if err != nil {
		return page, err
	}
	if set.Scope != "" {
		q.Namespaces = []string{set.Scope}
	}
	page, err = progress.OrStale(
		ctx,
		s.views,
		func(ctx context.Context, views *progress.Reader) (store.Page[store.PodSidecar], error) {
			return views.SidecarPods(ctx, set.Namespace, set.Name, q, narrow)
		},
	)
	return page, missing(err, kindSidecarSet, ref)
}

// PodSidecars returns a pod's standing in each set that selects it or has injected it.
func (s *Service) PodSidecars(ctx context.Context, ref Ref) ([]store.PodSidecar, error) {
	if _, err := authorizeOn(ctx, ref, auth.Viewer); err != nil {
		return nil, err
	}
	views, err := s.views.PodSidecars(ctx, ref.Namespace, ref.Name)
	return views, missing(err, "pod", ref)
}

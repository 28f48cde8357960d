package service

import (
	"context"

	"tidegate.dev/tidegate/internal/readside/entry"
	"tidegate.dev/tidegate/internal/readside/query"
	"tidegate.dev/tidegate/server/auth"
	"tidegate.dev/tidegate/store"
)

const nounSidecarSet = "sidecar set"

// SidecarFilter narrows a list of pods. Its zero value lets all of Tidegate's pass.
type SidecarFilter struct {
	State    store.SidecarState
	Injected *bool
	Healthy  *bool
	Manager  store.SidecarManager
	// Reason, such as NeedsRecreate, cannot be combined with State, Injected or Healthy.
	Reason string
	// PlatformWide asks for the platform-wide set of that name, even if the namespace has its own.
	PlatformWide bool
}

// SidecarSet returns the namespace's own set of that name, or else its share of a platform-wide one.
func (s *Service) SidecarSet(ctx context.Context, ref Ref) (*store.SidecarSet, error) {
	ownOrShare := func(r *query.Reader, ctx context.Context, namespace, name string) (*store.SidecarSet, error) {
		return r.SidecarSet(ctx, namespace, name, s.SystemNamespace)
	}
	return readOne(ctx, s, nounSidecarSet, ref, ownOrShare)
}

// PlatformSidecarSet returns a platform-wide set: whole in its own namespace, and in any other that one's share.
func (s *Service) PlatformSidecarSet(ctx context.Context, ref Ref) (*store.SidecarSet, error) {
	if ref.Namespace == s.SystemNamespace {
		return s.SidecarSet(ctx, ref)
	}
	share := func(r *query.Reader, ctx context.Context, namespace, name string) (*store.SidecarSet, error) {
		return r.SidecarSetShare(ctx, namespace, name, s.SystemNamespace)
	}
	return readOne(ctx, s, "platform-wide "+nounSidecarSet, ref, share)
}

// SidecarSets lists the sets that apply to a namespace, or with an empty one all that the caller may see.
func (s *Service) SidecarSets(
	ctx context.Context, namespace string, paging Paging,
) (store.Page[*store.SidecarSet], error) {
	return readPage(ctx, s, namespace, paging, (*query.Reader).SidecarSets)
}

// SidecarPods lists a set's pods, in the namespaces that the caller may see.
func (s *Service) SidecarPods(
	ctx context.Context, ref Ref, filter SidecarFilter, paging Paging,
) (page store.Page[store.PodSidecar], err error) {
	if err := authorizeOn(ctx, ref, auth.Viewer); err != nil {
		return page, err
	}
	q, err := authorizePage(ctx, "", paging)
	if err != nil {
		return page, err
	}
	podFilter := entry.SidecarFilter{State: filter.State, Injected: filter.Injected, Healthy: filter.Healthy}
	if filter.Reason != "" && podFilter != (entry.SidecarFilter{}) {
		return page, invalidField("reason", "give it without state, injected and healthy")
	}
	podFilter.Reason = filter.Reason
	if filter.Manager == store.ManagerOpenKruise {
		return s.reader.KruisePods(ctx, ref.Namespace, ref.Name, q, podFilter)
	}
	readSet := s.SidecarSet
	if filter.PlatformWide {
		readSet = s.PlatformSidecarSet
	}
	set, err := readSet(ctx, ref)
	if err != nil {
		return page, err
	}
	// A platform-wide set that is read through a tenant's namespace shows only the pods there.
	if set.Scope != "" {
		q.Namespaces = []string{set.Scope}
	}
	podsOfSet := func(ctx context.Context, r *query.Reader) (store.Page[store.PodSidecar], error) {
		return r.SidecarPods(ctx, set.Namespace, set.Name, q, podFilter)
	}
	page, err = query.OrStale(ctx, s.reader, podsOfSet)
	return page, explainNotFound(err, nounSidecarSet, ref)
}

// PodSidecars returns a pod's standing in each set that selects it or has injected it.
func (s *Service) PodSidecars(ctx context.Context, ref Ref) ([]store.PodSidecar, error) {
	if err := authorizeOn(ctx, ref, auth.Viewer); err != nil {
		return nil, err
	}
	views, err := s.reader.PodSidecars(ctx, ref.Namespace, ref.Name)
	return views, explainNotFound(err, "pod", ref)
}

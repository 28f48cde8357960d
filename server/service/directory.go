package service

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"tidegate.dev/tidegate/k8s/progress"
	"tidegate.dev/tidegate/server/auth"
	"tidegate.dev/tidegate/store"
)

// Viewer returns the caller.
func (s *Service) Viewer(ctx context.Context) (*store.Viewer, error) {
	caller, err := callerOf(ctx)
	viewer := &store.Viewer{Subject: caller.Subject, Grants: []store.Grant{}, ExpiresAt: caller.Expires.UTC()}
	for _, namespace := range slices.Sorted(maps.Keys(caller.Grants)) {
		viewer.Grants = append(
			viewer.Grants,
			store.Grant{Namespace: namespace, Role: store.Role(caller.Grants[namespace])},
		)
	}
	return viewer, err
}

// Namespaces lists those that exist and that the caller may see.
func (s *Service) Namespaces(ctx context.Context, paging Paging) (page store.Page[store.Namespace], err error) {
	q, err := paging.query(ctx, "")
	if err != nil {
		return page, err
	}
	caller, _ := callerOf(ctx)
	page, err = s.views.Namespaces(ctx, q)
	for i := range page.Items {
		page.Items[i].Role = store.Role(caller.Grants.RoleIn(page.Items[i].Name))
	}
	return page, err
}

// Workloads lists a namespace's workloads, or with an empty namespace all that the caller may see.
func (s *Service) Workloads(ctx context.Context, namespace string, paging Paging) (store.Page[store.Workload], error) {
	q, err := paging.query(ctx, namespace)
	if err != nil {
		return store.Page[store.Workload]{}, err
	}
	return s.views.Workloads(ctx, q)
}

// Workload returns one Deployment or StatefulSet.
func (s *Service) Workload(ctx context.Context, kind store.TargetKind, ref Ref) (*store.Workload, error) {
	if _, err := authorizeOn(ctx, ref, auth.Viewer); err != nil {
		return nil, err
	}
	if kind != store.KindDeployment && kind != store.KindStatefulSet {
		return nil, refuse(Invalid, "kind: a workload is a Deployment or a StatefulSet")
	}
	view, err := s.views.Workload(ctx, kind, types.NamespacedName(ref))
	return view, missing(err, string(kind), ref)
}

// Batched returns a context whose reads share their calls to Kubernetes. It is for one request that writes nothing.
func Batched(ctx context.Context) context.Context { return progress.Batched(ctx) }

package service

import (
	"context"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"tidegate.dev/tidegate/internal/kind"
	"tidegate.dev/tidegate/server/auth"
	"tidegate.dev/tidegate/store"
)

// Viewer returns the caller.
func (s *Service) Viewer(ctx context.Context) (*store.Viewer, error) {
	caller, err := callerOf(ctx)
	viewer := &store.Viewer{
		Subject:   caller.Subject,
		Grants:    []store.Grant{},
		ExpiresAt: caller.Expires.UTC(),
		Groups:    append([]string{}, caller.Groups...),
		TokenID:   caller.TokenID,
	}
	for _, namespace := range slices.Sorted(maps.Keys(caller.Grants)) {
		grant := store.Grant{Namespace: namespace, Role: store.Role(caller.Grants[namespace])}
		viewer.Grants = append(viewer.Grants, grant)
	}
	return viewer, err
}

// Namespaces lists those that exist and that the caller may see.
func (s *Service) Namespaces(ctx context.Context, paging Paging) (page store.Page[store.Namespace], err error) {
	q, err := authorizePage(ctx, "", paging)
	if err != nil {
		return page, err
	}
	caller, _ := callerOf(ctx)
	page, err = s.reader.Namespaces(ctx, q)
	for i := range page.Items {
		page.Items[i].Role = store.Role(caller.Grants.RoleIn(page.Items[i].Name))
	}
	return page, err
}

// Workloads lists a namespace's workloads, or with an empty namespace all that the caller may see.
func (s *Service) Workloads(ctx context.Context, namespace string, paging Paging) (store.Page[store.Workload], error) {
	q, err := authorizePage(ctx, namespace, paging)
	if err != nil {
		return store.Page[store.Workload]{}, err
	}
	return s.reader.Workloads(ctx, q)
}

// Workload returns one workload, such as a Deployment.
func (s *Service) Workload(ctx context.Context, of store.TargetKind, ref Ref) (*store.Workload, error) {
	if err := authorizeWorkload(ctx, of, ref); err != nil {
		return nil, err
	}
	workload, err := s.reader.Workload(ctx, of, types.NamespacedName(ref))
	return workload, explainNotFound(err, string(of), ref)
}

// Revisions lists the pod templates that Kubernetes keeps for a workload, oldest first.
func (s *Service) Revisions(
	ctx context.Context, of store.TargetKind, ref Ref, paging Paging,
) (page store.Page[store.Revision], err error) {
	if err := authorizeWorkload(ctx, of, ref); err != nil {
		return page, err
	}
	q, err := authorizePage(ctx, ref.Namespace, paging)
	if err != nil {
		return page, err
	}
	page, err = s.reader.Revisions(ctx, of, types.NamespacedName(ref), q)
	return page, explainNotFound(err, string(of), ref)
}

// authorizeWorkload is authorizeOn for a viewer of a workload. It refuses a kind that is none.
func authorizeWorkload(ctx context.Context, of store.TargetKind, ref Ref) error {
	if err := authorizeOn(ctx, ref, auth.Viewer); err != nil {
		return err
	}
	if k, _ := kind.Of(of); !k.Workload {
		return invalidField("kind", "a workload is a %s", strings.Join(kind.Names(kind.IsWorkload), " or a "))
	}
	return nil
}

package service

import (
	"context"

	"tidegate.dev/tidegate/internal/readside/query"
	"tidegate.dev/tidegate/store"
)

// Binding returns the binding of a placement to one cluster. The placement must have a namespace and a name.
func (s *Service) Binding(ctx context.Context, placement Ref, cluster string) (*store.Binding, error) {
	byCluster := func(after string) (store.Page[*store.Binding], error) {
		return s.Bindings(ctx, placement, Paging{Limit: maxPageSize, After: after})
	}
	var found *store.Binding
	err := query.EachItem(byCluster, func(binding *store.Binding) {
		if binding.Cluster == cluster {
			found = binding
		}
	})
	if err != nil {
		return nil, err
	}
	if found == nil {
		return nil, refuse(NotFound, "placement %.63q has no binding to cluster %.63q", placement.Name, cluster)
	}
	return found, nil
}

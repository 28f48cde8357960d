package resolvers

import (
	"context"

	"tidegate.dev/tidegate/internal/graphql/generated"
	"tidegate.dev/tidegate/store"
)

// TrafficFields resolves the fields of the types that describe traffic. They need no service.
type TrafficFields struct{}

type (
	routeFields  struct{}
	headerFields struct{}
)

// Traffic is part of generated.ResolverRoot.
func (TrafficFields) Traffic() generated.TrafficResolver { return routeFields{} }

// HeaderMatch is part of generated.ResolverRoot.
func (TrafficFields) HeaderMatch() generated.HeaderMatchResolver { return headerFields{} }

func (routeFields) HTTPRoute(_ context.Context, t *store.Traffic) (*string, error) {
	return orNull(t.HTTPRoute), nil
}

func (routeFields) GrpcRoute(_ context.Context, t *store.Traffic) (*string, error) {
	return orNull(t.GRPCRoute), nil
}

func (headerFields) Type(_ context.Context, h *store.HeaderMatch) (*store.HeaderMatchType, error) {
	return orNull(h.Type), nil
}

package rest

import (
	"context"
	"net/http"

	"tidegate.dev/tidegate/server/service"
	"tidegate.dev/tidegate/store"
)

const (
	placementsPath = namespaced + "/placements"
	placementPath  = placementsPath + "/{name}"
)

type (
	onePlacement   = reply[*store.Placement]
	manyPlacements = reply[store.Page[*store.Placement]]
	manyBindings   = reply[store.Page[*store.Binding]]

	putPlacementRequest struct {
		Named
		Writing
		Body map[string]any `doc:"The spec of a Placement, as its CRD describes it."`
	}
)

func (a *api) placements() {
	operation := operationsTagged("Placements")
	routeCreating(a, operation("putPlacement", http.MethodPut, placementPath, "Create or replace a placement"),
		func(ctx context.Context, r *putPlacementRequest) (onePlacement, error) {
			return createdOrOK(a.service.PutPlacement(ctx, r.ref(), r.Body, r.write()))
		})
	route(a, operation("listPlacements", http.MethodGet, placementsPath, "List a namespace's placements"),
		func(ctx context.Context, r *namespacePage) (manyPlacements, error) {
			return ok(a.service.Placements(ctx, r.Namespace, service.Paging(r.Paged)))
		})
	route(a, operation("listAllPlacements", http.MethodGet, root+"/placements",
		"List the placements of every namespace that you may see"),
		func(ctx context.Context, r *Paged) (manyPlacements, error) {
			return ok(a.service.Placements(ctx, "", service.Paging(*r)))
		})
	route(a, operation("getPlacement", http.MethodGet, placementPath, "Read a placement"),
		func(ctx context.Context, r *Named) (onePlacement, error) {
			return ok(a.service.Placement(ctx, r.ref()))
		})
	route(a, operation("getPlacementSpec", http.MethodGet, placementPath+"/spec", "Read a placement's whole spec"),
		func(ctx context.Context, r *Named) (reply[map[string]any], error) {
			return ok(a.service.PlacementSpec(ctx, r.ref()))
		})
	route(a, operation("deletePlacement", http.MethodDelete, placementPath,
		"Delete a placement, and its objects in every cluster"),
		func(ctx context.Context, r *deleteRequest) (onePlacement, error) {
			return ok(a.service.DeletePlacement(ctx, r.ref(), r.write()))
		})
	route(a, operation("listPlacementBindings", http.MethodGet, placementPath+"/bindings",
		"List how a placement stands in each cluster"),
		func(ctx context.Context, r *objectPage) (manyBindings, error) {
			return ok(a.service.Bindings(ctx, r.ref(), service.Paging(r.Paged)))
		})
	route(a, operation("listBindings", http.MethodGet, namespaced+"/bindings", "List a namespace's bindings"),
		func(ctx context.Context, r *namespacePage) (manyBindings, error) {
			return ok(a.service.Bindings(ctx, service.Ref{Namespace: r.Namespace}, service.Paging(r.Paged)))
		})
	route(a, operation("listAllBindings", http.MethodGet, root+"/bindings",
		"List the bindings of every namespace that you may see"),
		func(ctx context.Context, r *Paged) (manyBindings, error) {
			return ok(a.service.Bindings(ctx, service.Ref{}, service.Paging(*r)))
		})
}

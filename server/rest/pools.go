package rest

import (
	"context"
	"net/http"

	"tidegate.dev/tidegate/server/service"
	"tidegate.dev/tidegate/store"
)

const (
	poolsPath = namespaced + "/standbypools"
	poolPath  = poolsPath + "/{name}"
)

type (
	onePool   = reply[*store.StandbyPool]
	manyPools = reply[store.Page[*store.StandbyPool]]

	putPoolRequest struct {
		Named
		Writing
		Body service.StandbyPoolInput
	}
	resizePoolRequest struct {
		Named
		Writing
		Body struct {
			Replicas int32 `json:"replicas" doc:"How many pods should stand by."`
		}
	}
)

func (a *api) pools() {
	operation := operationsTagged("Standby pools")
	routeCreating(a, operation("putStandbyPool", http.MethodPut, poolPath, "Create or resize a standby pool"),
		func(ctx context.Context, r *putPoolRequest) (onePool, error) {
			return createdOrOK(a.service.PutPool(ctx, r.ref(), r.Body, r.write()))
		})
	route(a, operation("resizeStandbyPool", http.MethodPut, poolPath+"/scale", "Resize a standby pool"),
		func(ctx context.Context, r *resizePoolRequest) (onePool, error) {
			return ok(a.service.ResizePool(ctx, r.ref(), r.Body.Replicas, r.write()))
		})
	route(a, operation("listStandbyPools", http.MethodGet, poolsPath, "List a namespace's standby pools"),
		func(ctx context.Context, r *namespacePage) (manyPools, error) {
			return ok(a.service.Pools(ctx, r.Namespace, service.Paging(r.Paged)))
		})
	route(a, operation("listAllStandbyPools", http.MethodGet, root+"/standbypools",
		"List the standby pools of every namespace that you may see"),
		func(ctx context.Context, r *Paged) (manyPools, error) {
			return ok(a.service.Pools(ctx, "", service.Paging(*r)))
		})
	route(a, operation("getStandbyPool", http.MethodGet, poolPath, "Read a standby pool"),
		func(ctx context.Context, r *Named) (onePool, error) { return ok(a.service.Pool(ctx, r.ref())) })
	route(a, operation("listStandbyPoolPods", http.MethodGet, poolPath+"/pods", "List a pool's standby pods"),
		func(ctx context.Context, r *objectPage) (reply[store.Page[store.Pod]], error) {
			return ok(a.service.PoolPods(ctx, r.ref(), service.Paging(r.Paged)))
		})
	route(a, operation("deleteStandbyPool", http.MethodDelete, poolPath, "Delete a pool and its standby pods"),
		func(ctx context.Context, r *deleteRequest) (onePool, error) {
			return ok(a.service.DeletePool(ctx, r.ref(), r.write()))
		})
}

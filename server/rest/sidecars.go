package rest

import (
	"context"
	"net/http"

	"tidegate.dev/tidegate/server/service"
	"tidegate.dev/tidegate/store"
)

const (
	sidecarSetsPath = namespaced + "/sidecarsets"
	sidecarSetPath  = sidecarSetsPath + "/{name}"
)

type (
	oneSidecarSet   = reply[*store.SidecarSet]
	manySidecarSets = reply[store.Page[*store.SidecarSet]]
	podSidecars     = reply[store.Page[store.PodSidecar]]

	putSidecarSetRequest struct {
		Named
		Writing
		Body map[string]any `doc:"The spec of a SidecarSet, as its CRD describes it."`
	}
	// NamedSet names a sidecar set.
	NamedSet struct {
		Named
		PlatformWide bool `query:"platformWide" doc:"Takes the platform-wide set of that name, even if the namespace has its own."`
	}
	sidecarPodsRequest struct {
		NamedSet
		Paged
		State    store.SidecarState   `query:"state" enum:"Updating,Normal" doc:"Only pods in this state."`
		Injected string               `query:"injected" enum:"true,false" doc:"Only pods that have the sidecars, or only those that lack them."`
		Healthy  string               `query:"healthy" enum:"true,false" doc:"Only pods whose sidecars are all ready, or only those with one that is not."`
		Manager  store.SidecarManager `query:"manager" enum:"Tidegate,OpenKruise" doc:"With OpenKruise, the name is that of an OpenKruise SidecarSet."`
		Reason   string               `query:"reason" doc:"Only pods with this reason, such as NeedsRecreate. Give it without state, injected and healthy."`
	}
)

func (a *api) sidecars() {
	operation := operationsTagged("Sidecars")
	routeCreating(a, operation("putSidecarSet", http.MethodPut, sidecarSetPath, "Create or replace a sidecar set"),
		func(ctx context.Context, r *putSidecarSetRequest) (oneSidecarSet, error) {
			return createdOrOK(a.service.PutSidecarSet(ctx, r.ref(), r.Body, r.write()))
		})
	route(a, operation("listSidecarSets", http.MethodGet, sidecarSetsPath,
		"List the sidecar sets that apply to a namespace"),
		func(ctx context.Context, r *namespacePage) (manySidecarSets, error) {
			return ok(a.service.SidecarSets(ctx, r.Namespace, service.Paging(r.Paged)))
		})
	route(a, operation("listAllSidecarSets", http.MethodGet, root+"/sidecarsets",
		"List the sidecar sets of every namespace that you may see"),
		func(ctx context.Context, r *Paged) (manySidecarSets, error) {
			return ok(a.service.SidecarSets(ctx, "", service.Paging(*r)))
		})
	route(a, operation("getSidecarSet", http.MethodGet, sidecarSetPath, "Read a sidecar set"),
		func(ctx context.Context, r *NamedSet) (oneSidecarSet, error) {
			if r.PlatformWide {
				return ok(a.service.PlatformSidecarSet(ctx, r.ref()))
			}
			return ok(a.service.SidecarSet(ctx, r.ref()))
		})
	route(a, operation("getSidecarSetSpec", http.MethodGet, sidecarSetPath+"/spec", "Read a sidecar set's whole spec"),
		func(ctx context.Context, r *Named) (reply[map[string]any], error) {
			return ok(a.service.SidecarSetSpec(ctx, r.ref()))
		})
	route(a, operation("listSidecarSetPods", http.MethodGet, sidecarSetPath+"/pods",
		"List the pods that a sidecar set selects"),
		a.sidecarPods)
	route(a, operation("deleteSidecarSet", http.MethodDelete, sidecarSetPath,
		"Delete a sidecar set; its pods keep their sidecars"),
		func(ctx context.Context, r *deleteRequest) (oneSidecarSet, error) {
			return ok(a.service.DeleteSidecarSet(ctx, r.ref(), r.write()))
		})
	route(a, operation("listPodSidecars", http.MethodGet, namespaced+"/pods/{name}/sidecars",
		"List one pod's sidecars"),
		func(ctx context.Context, r *Named) (podSidecars, error) {
			views, err := a.service.PodSidecars(ctx, r.ref())
			return ok(store.Page[store.PodSidecar]{Items: views, Total: int32(len(views))}, err)
		})
}

func (a *api) sidecarPods(ctx context.Context, r *sidecarPodsRequest) (podSidecars, error) {
	filter := service.SidecarFilter{State: r.State, Manager: r.Manager, Reason: r.Reason, PlatformWide: r.PlatformWide}
	if r.Injected != "" {
		filter.Injected = new(r.Injected == "true")
	}
	if r.Healthy != "" {
		filter.Healthy = new(r.Healthy == "true")
	}
	return ok(a.service.SidecarPods(ctx, r.ref(), filter, service.Paging(r.Paged)))
}

package rest

import (
	"context"
	"net/http"

	"tidegate.dev/tidegate/server/service"
	"tidegate.dev/tidegate/store"
)

type (
	manyWorkloads = reply[store.Page[store.Workload]]

	// NamedWorkload names a workload.
	NamedWorkload struct {
		Named
		Kind store.TargetKind `query:"kind" enum:"Deployment,StatefulSet,DaemonSet,CloneSet" default:"Deployment" doc:"The workload's kind."`
	}
	workloadPage struct {
		NamedWorkload
		Paged
	}
)

func (a *api) directory() {
	operation := operationsTagged("Directory")
	route(a, operation("getViewer", http.MethodGet, root+"/viewer", "Read who you are, and your roles"),
		func(ctx context.Context, _ *struct{}) (reply[*store.Viewer], error) {
			return ok(a.service.Viewer(ctx))
		})
	route(a, operation("listNamespaces", http.MethodGet, root+"/namespaces", "List the namespaces that you may see"),
		func(ctx context.Context, r *Paged) (reply[store.Page[store.Namespace]], error) {
			return ok(a.service.Namespaces(ctx, service.Paging(*r)))
		})
	route(a, operation("listWorkloads", http.MethodGet, namespaced+"/workloads",
		"List a namespace's workloads"),
		func(ctx context.Context, r *namespacePage) (manyWorkloads, error) {
			return ok(a.service.Workloads(ctx, r.Namespace, service.Paging(r.Paged)))
		})
	route(a, operation("getWorkload", http.MethodGet, namespaced+"/workloads/{name}",
		"Read a workload"),
		func(ctx context.Context, r *NamedWorkload) (reply[*store.Workload], error) {
			return ok(a.service.Workload(ctx, r.Kind, r.ref()))
		})
	route(a, operation("listWorkloadRevisions", http.MethodGet, namespaced+"/workloads/{name}/revisions",
		"List a workload's revisions, oldest first"),
		func(ctx context.Context, r *workloadPage) (reply[store.Page[store.Revision]], error) {
			return ok(a.service.Revisions(ctx, r.Kind, r.ref(), service.Paging(r.Paged)))
		})
	route(a, operation("listWorkloadPods", http.MethodGet, namespaced+"/workloads/{name}/pods",
		"List a workload's pods"),
		func(ctx context.Context, r *workloadPage) (reply[store.Page[store.Pod]], error) {
			return ok(a.service.WorkloadPods(ctx, r.Kind, r.ref(), service.Paging(r.Paged)))
		})
	route(a, operation("listWorkloadRollouts", http.MethodGet, namespaced+"/workloads/{name}/rollouts",
		"List a workload's rollouts, newest first"),
		func(ctx context.Context, r *workloadPage) (reply[store.Page[*store.Rollout]], error) {
			return ok(a.service.WorkloadRollouts(ctx, r.Kind, r.ref(), service.Paging(r.Paged)))
		})
	route(a, operation("listAllWorkloads", http.MethodGet, root+"/workloads",
		"List the workloads of every namespace that you may see"),
		func(ctx context.Context, r *Paged) (manyWorkloads, error) {
			return ok(a.service.Workloads(ctx, "", service.Paging(*r)))
		})
}

package rest

import (
	"context"
	"net/http"

	"tidegate.dev/tidegate/server/service"
	"tidegate.dev/tidegate/store"
)

const clusterPath = root + "/clusters/{name}"

type (
	// ClusterNamed names a cluster.
	ClusterNamed struct {
		Name string `path:"name" doc:"The cluster's name."`
	}
	putClusterRequest struct {
		ClusterNamed
		Writing
		Body service.ClusterInput
	}
	deleteClusterRequest struct {
		ClusterNamed
		Writing
	}
)

func (a *api) clusters() {
	operation := operationsTagged("Clusters")
	routeCreating(a, operation("putCluster", http.MethodPut, clusterPath,
		"Register a cluster, or change its registration"),
		func(ctx context.Context, r *putClusterRequest) (reply[*store.Cluster], error) {
			return createdOrOK(a.service.PutCluster(ctx, r.Name, r.Body, r.write()))
		})
	route(a, operation("listClusters", http.MethodGet, root+"/clusters", "List the clusters"),
		func(ctx context.Context, r *Paged) (reply[store.Page[*store.Cluster]], error) {
			return ok(a.service.Clusters(ctx, service.Paging(*r)))
		})
	route(a, operation("getCluster", http.MethodGet, clusterPath, "Read a cluster"),
		func(ctx context.Context, r *ClusterNamed) (reply[*store.Cluster], error) {
			return ok(a.service.Cluster(ctx, r.Name))
		})
	route(a, operation("deleteCluster", http.MethodDelete, clusterPath,
		"Unregister a cluster; what was placed there stays"),
		func(ctx context.Context, r *deleteClusterRequest) (reply[*store.UnregisteredCluster], error) {
			return ok(a.service.DeleteCluster(ctx, r.Name, r.write()))
		})
}

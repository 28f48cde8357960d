// Package model holds the few types whose shape GraphQL needs to differ from REST's.
package model

import (
	"fmt"
	"io"

	"github.com/99designs/gqlgen/graphql"

	"tidegate.dev/tidegate/server/service"
	"tidegate.dev/tidegate/store"
)

// ContainerImage is one entry of a map of images. GraphQL has no maps.
type ContainerImage struct{ Container, Image string }

// CreateRolloutInput is a service.RolloutInput with its namespace, and its images as a list.
type CreateRolloutInput struct {
	Namespace  string
	Target     store.Target
	Images     []ContainerImage
	Patch      map[string]any
	Restart    bool
	ToRevision *int64
	service.PlanInput
}

// CreateRolloutGroupInput is a service.RolloutGroupInput with its namespace.
type CreateRolloutGroupInput struct {
	Namespace string
	service.RolloutGroupInput
}

// MemberShare is one entry of the members of a group's batch.
type MemberShare struct {
	Member   string
	Replicas store.IntOrPercent
}

// Label is one entry of a map of labels.
type Label struct{ Key, Value string }

// ClusterSpecInput is a service.ClusterInput with its labels as a list.
type ClusterSpecInput struct {
	Labels     []Label
	Namespaces []string
	Kubeconfig string
}

// Connection is a page as Relay shapes it.
type Connection[T any] struct {
	Nodes      []T
	Edges      []Edge[T]
	PageInfo   PageInfo
	TotalCount int32
}

// The connections.
type (
	RolloutConnection       Connection[*store.Rollout]
	RolloutGroupConnection  Connection[*store.RolloutGroup]
	RolloutPolicyConnection Connection[*store.RolloutPolicy]
	HistoryRecordConnection Connection[store.HistoryRecord]
	RevisionConnection      Connection[store.Revision]
	SidecarSetConnection    Connection[*store.SidecarSet]
	StandbyPoolConnection   Connection[*store.StandbyPool]
	ClusterConnection       Connection[*store.Cluster]
	PlacementConnection     Connection[*store.Placement]
	BindingConnection       Connection[*store.Binding]
	PodSidecarConnection    Connection[store.PodSidecar]
	NamespaceConnection     Connection[store.Namespace]
	WorkloadConnection      Connection[store.Workload]
	PodConnection           Connection[store.Pod]
)

// Edge is one item of a Connection, with its cursor.
type Edge[T any] struct {
	Cursor string
	Node   T
}

// The edges.
type (
	RolloutEdge       = Edge[*store.Rollout]
	RolloutGroupEdge  = Edge[*store.RolloutGroup]
	RolloutPolicyEdge = Edge[*store.RolloutPolicy]
	HistoryRecordEdge = Edge[store.HistoryRecord]
	RevisionEdge      = Edge[store.Revision]
	SidecarSetEdge    = Edge[*store.SidecarSet]
	StandbyPoolEdge   = Edge[*store.StandbyPool]
	ClusterEdge       = Edge[*store.Cluster]
	PlacementEdge     = Edge[*store.Placement]
	BindingEdge       = Edge[*store.Binding]
	PodSidecarEdge    = Edge[store.PodSidecar]
	NamespaceEdge     = Edge[store.Namespace]
	WorkloadEdge      = Edge[store.Workload]
	PodEdge           = Edge[store.Pod]
)

// PageInfo says where a page stands in its list.
type PageInfo struct {
	HasNextPage, HasPreviousPage bool
	StartCursor, EndCursor       *string
}

// MarshalIntOrPercent writes 3 or "50%".
func MarshalIntOrPercent(value store.IntOrPercent) graphql.Marshaler {
	return graphql.WriterFunc(func(w io.Writer) {
		text, _ := value.MarshalJSON() // It never fails.
		_, _ = w.Write(text)
	})
}

// UnmarshalIntOrPercent reads a literal or a variable.
func UnmarshalIntOrPercent(value any) (store.IntOrPercent, error) {
	return store.ParseIntOrPercent(fmt.Sprint(value))
}

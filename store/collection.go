package store

import "tidegate.dev/tidegate/internal/readside/viewcache"

// Collection is a kind of view. A stream names the collections that it follows.
type Collection = viewcache.Collection

// The collections.
const (
	Rollouts    = viewcache.Rollouts
	RolloutPods = viewcache.RolloutPods
	Groups      = viewcache.Groups
	Policies    = viewcache.Policies
	SidecarSets = viewcache.SidecarSets
	SidecarPods = viewcache.SidecarPods
	Pools       = viewcache.Pools
	PoolPods    = viewcache.PoolPods
	Placements  = viewcache.Placements
	Clusters    = viewcache.Clusters
	Bindings    = viewcache.Bindings
	Namespaces  = viewcache.Namespaces
	Workloads   = viewcache.Workloads
	Revisions   = viewcache.Revisions
)

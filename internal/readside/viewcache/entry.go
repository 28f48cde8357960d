package viewcache

import (
	"slices"
	"strconv"
	"strings"
)

// Collection is a kind of view.
type Collection string

// The collections. An object's key is namespace/name, and its pods' keys go on from there in the same form.
const (
	Rollouts    Collection = "rollouts"
	RolloutPods Collection = "rollout-pods"
	Groups      Collection = "groups"
	Policies    Collection = "policies"
	SidecarSets Collection = "sidecarsets"
	SidecarPods Collection = "sidecar-pods"
	Pools       Collection = "pools"
	PoolPods    Collection = "pool-pods"
	Placements  Collection = "placements"
	// A cluster's key is /name, and a binding's namespace/placement/cluster.
	Clusters Collection = "clusters"
	Bindings Collection = "bindings"
	// These have no entries of their own in the cache.
	Namespaces Collection = "namespaces"
	Workloads  Collection = "workloads"
	Revisions  Collection = "revisions"
	History    Collection = "history"
	// TargetRollouts is one target's rollouts, newest first.
	TargetRollouts Collection = "target-rollouts"
)

// Streamed reports whether the collection holds objects' own views, and not their pods.
func (c Collection) Streamed() bool {
	others := []Collection{
		RolloutPods,
		SidecarPods,
		PoolPods,
		Namespaces,
		Workloads,
		Revisions,
		History,
		TargetRollouts,
	}
	return !slices.Contains(others, c)
}

// Entry is one cached view.
type Entry struct {
	Key string
	// Version is the resourceVersion of the object behind the view, or 0.
	Version uint64
	JSON    string
}

// field is an entry's name in the hash of views. Its parts are joined with a space, which neither a collection, a tag
// nor a Kubernetes name holds.
func field(collection Collection, key string) string { return string(collection) + " " + key }

// member is an entry's name in the index, under one tag. Every entry is also there under the empty tag.
func member(collection Collection, tag, key string) string {
	return string(collection) + " " + tag + " " + key
}

func (e Entry) encode() string { return strconv.FormatUint(e.Version, 10) + " " + e.JSON }

// decode leaves JSON empty for a value that is not ours, which then fails to parse.
func decode(key string, value any) Entry {
	text, _ := value.(string)
	digits, view, _ := strings.Cut(text, " ")
	version, _ := strconv.ParseUint(digits, 10, 64)
	return Entry{Key: key, Version: version, JSON: view}
}

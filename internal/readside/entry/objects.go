package entry

import (
	"fmt"
	"iter"
	"maps"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/readside/view"
	"tidegate.dev/tidegate/internal/readside/viewcache"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
)

// resources has an empty object and an empty list for each collection that holds objects' own views.
var resources = map[store.Collection]struct {
	object client.Object
	list   client.ObjectList
}{
	store.Rollouts:    {&v1alpha1.Rollout{}, &v1alpha1.RolloutList{}},
	store.Groups:      {&v1alpha1.RolloutGroup{}, &v1alpha1.RolloutGroupList{}},
	store.Policies:    {&v1alpha1.RolloutPolicy{}, &v1alpha1.RolloutPolicyList{}},
	store.SidecarSets: {&v1alpha1.SidecarSet{}, &v1alpha1.SidecarSetList{}},
	store.Pools:       {&v1alpha1.StandbyPool{}, &v1alpha1.StandbyPoolList{}},
	store.Clusters:    {&v1alpha1.Cluster{}, &v1alpha1.ClusterList{}},
	store.Placements:  {&v1alpha1.Placement{}, &v1alpha1.PlacementList{}},
	store.Bindings:    {&v1alpha1.Binding{}, &v1alpha1.BindingList{}},
}

// ObjectCollections returns the collections that hold objects' own views, in no order.
func ObjectCollections() iter.Seq[store.Collection] { return maps.Keys(resources) }

// NewObject returns an empty object of one of the ObjectCollections, for a client to read into.
func NewObject(collection store.Collection) client.Object {
	return resources[collection].object.DeepCopyObject().(client.Object)
}

// NewList returns an empty list of one of the ObjectCollections, for a client to read into.
func NewList(collection store.Collection) client.ObjectList {
	return resources[collection].list.DeepCopyObject().(client.ObjectList)
}

// NameOf says where the cache has an object's own view. A cluster's key has an empty namespace.
func NameOf(object client.Object) Name {
	key := Key(object.GetNamespace(), object.GetName())
	switch object := object.(type) {
	case *v1alpha1.RolloutGroup:
		return Name{store.Groups, key}
	case *v1alpha1.RolloutPolicy:
		return Name{store.Policies, key}
	case *v1alpha1.SidecarSet:
		return Name{store.SidecarSets, key}
	case *v1alpha1.StandbyPool:
		return Name{store.Pools, key}
	case *v1alpha1.Cluster:
		return Name{store.Clusters, key}
	case *v1alpha1.Placement:
		return Name{store.Placements, key}
	case *v1alpha1.Binding:
		return Name{store.Bindings, Key(object.Namespace, object.Spec.Placement, object.Spec.Cluster)}
	}
	return Name{store.Rollouts, key}
}

// SimpleView returns the view of a simple object: a policy, a pool, a cluster, a placement or a binding. Unlike a
// rollout, a group or a sidecar set, such an object is shown without reading any other.
func SimpleView(object client.Object) any {
	switch object := object.(type) {
	case *v1alpha1.RolloutPolicy:
		return view.Policy(object)
	case *v1alpha1.StandbyPool:
		return view.Pool(object)
	case *v1alpha1.Cluster:
		return view.Cluster(object)
	case *v1alpha1.Placement:
		return view.Placement(object)
	}
	return view.Binding(object.(*v1alpha1.Binding))
}

// Simple returns the entry of a simple object.
func Simple(object client.Object) viewcache.Change {
	name := NameOf(object)
	return New(name.Collection, name.Key, Version(object), SimpleView(object))
}

// Rollout returns the entry of a rollout's view.
func Rollout(r *store.Rollout) viewcache.Change {
	tags := RolloutFilter{Phase: r.Phase, Group: r.Group, Target: r.Target}.Tags()
	return New(store.Rollouts, Key(r.Namespace, r.Name), ParseVersion(r.ResourceVersion), r, tags...)
}

// RolloutFilter narrows a list of rollouts. Its zero value lets all pass.
type RolloutFilter struct {
	Phase store.Phase
	Group string
	// Target cannot be combined with the others, which it overrules.
	Target store.Target
}

// Tag returns the tag of the entries that pass the filter. It is empty for the filter that all pass.
func (f RolloutFilter) Tag() string {
	if f.Target.Name != "" {
		return fmt.Sprintf("target=%s/%s", f.Target.Kind, f.Target.Name)
	}
	if f.Group == "" {
		return string(f.Phase)
	}
	return string(f.Phase) + "+group=" + f.Group
}

// Tags returns a tag for every filter that a rollout with this phase, group and target passes.
func (f RolloutFilter) Tags() []string {
	tags := []string{RolloutFilter{Phase: f.Phase}.Tag(), RolloutFilter{Target: f.Target}.Tag()}
	if f.Group == "" {
		return tags
	}
	return append(tags, RolloutFilter{Phase: f.Phase, Group: f.Group}.Tag(), RolloutFilter{Group: f.Group}.Tag())
}

// Group returns the entry of a group's view. It is tagged with the phase, by which lists are filtered.
func Group(g *store.RolloutGroup) viewcache.Change {
	return New(store.Groups, Key(g.Namespace, g.Name), ParseVersion(g.ResourceVersion), g, string(g.Phase))
}

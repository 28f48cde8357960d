package view

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/condition"
	"tidegate.dev/tidegate/k8s/plan/placement"
	"tidegate.dev/tidegate/store"
)

const (
	reasonPending  = "Pending"
	messagePending = "The controller has yet to act on this spec."
)

// Cluster shows a cluster.
func Cluster(c *v1alpha1.Cluster) *store.Cluster {
	reachable := condition.At(c.Status.Conditions, v1alpha1.ConditionReachable, c.Generation)
	view := &store.Cluster{
		Name:              c.Name,
		UID:               string(c.UID),
		ResourceVersion:   c.ResourceVersion,
		Generation:        c.Generation,
		Labels:            map[string]string{},
		Namespaces:        c.Spec.Namespaces,
		Reachable:         cmp.Or(store.ConditionStatus(reachable.Status), store.ConditionUnknown),
		Message:           reachable.Message,
		Server:            c.Status.Server,
		KubernetesVersion: c.Status.KubernetesVersion,
		Conditions:        conditionsAt(c.Status.Conditions, c.Generation),
		CreatedAt:         c.CreationTimestamp.UTC(),
	}
	if view.Reachable == store.ConditionFalse {
		view.Cause = c.Status.Cause
	}
	maps.Copy(view.Labels, c.Spec.Labels)
	return view
}

// Placement shows a placement. A status for an earlier spec or revision never passes for the present one's.
func Placement(p *v1alpha1.Placement) *store.Placement {
	spec, status := &p.Spec, &p.Status
	fleet := placement.NewFleet(p, time.Time{})
	newest := fleet.Newest()
	strategy := fleet.Strategy()
	images := placement.Images(newest.Content)
	view := &store.Placement{
		Namespace:        p.Namespace,
		Name:             p.Name,
		UID:              string(p.UID),
		ResourceVersion:  p.ResourceVersion,
		Generation:       p.Generation,
		Objects:          manifestNames(spec.Manifests),
		Containers:       distinctContainers(images),
		WorkloadImages:   workloadImages(images),
		NumberOfClusters: spec.NumberOfClusters,
		ApplyStrategy:    store.ApplyStrategy(spec.ApplyStrategy),
		Strategy: store.PlacementStrategy{
			MaxUnavailable: *intOrPercent(strategy.MaxUnavailable),
			MaxSurge:       *intOrPercent(strategy.MaxSurge),
			OrderBy:        strategy.OrderBy,
		},
		Revision:            newest.Hash,
		Rollout:             heldBy(p),
		Clusters:            status.Clusters,
		AvailableClusters:   status.AvailableClusters,
		FailedClusters:      status.FailedClusters,
		UnreachableClusters: status.UnreachableClusters,
		Reason:              reasonPending,
		Message:             messagePending,
		Conditions:          []store.Condition{},
		CreatedAt:           p.CreationTimestamp.UTC(),
	}
	if selector, err := metav1.LabelSelectorAsSelector(spec.ClusterSelector); err == nil {
		view.ClusterSelector = selector.String()
	}
	ready := condition.At(status.Conditions, v1alpha1.ConditionReady, p.Generation)
	if ready.Reason != "" && status.Revision == newest.Hash {
		view.Reason = ready.Reason
		view.Message = ready.Message
		view.UpdatedClusters = status.UpdatedClusters
		view.Conditions = conditions(status.Conditions)
	}
	return view
}

// distinctContainers lists each pair of a container's name and its image once, however many workloads have it.
func distinctContainers(images placement.SlotImages) []store.Container {
	containers := []store.Container{}
	for _, slot := range slices.Sorted(maps.Keys(images)) {
		container := store.Container{Name: placement.ContainerOf(slot), Image: images[slot]}
		if !slices.Contains(containers, container) {
			containers = append(containers, container)
		}
	}
	return containers
}

func workloadImages(images placement.SlotImages) []store.WorkloadImage {
	keys := images.OwnKeys()
	views := []store.WorkloadImage{}
	for _, slot := range slices.Sorted(maps.Keys(images)) {
		kind, rest, _ := strings.Cut(slot, "/")
		workload, container, _ := strings.Cut(rest, "/")
		views = append(views, store.WorkloadImage{
			Key: keys[slot], Kind: kind, Workload: workload, Container: container, Image: images[slot],
		})
	}
	return views
}

func objectNames(objects []v1alpha1.PlacedObject) []store.PlacedObject {
	names := make([]store.PlacedObject, len(objects))
	for i, object := range objects {
		names[i] = store.PlacedObject{APIVersion: object.APIVersion, Kind: object.Kind, Name: object.Name}
	}
	return names
}

func manifestNames(manifests []runtime.RawExtension) []store.PlacedObject {
	names := make([]store.PlacedObject, len(manifests))
	for i, manifest := range manifests {
		var object metav1.PartialObjectMetadata
		_ = json.Unmarshal(manifest.Raw, &object) // kube-apiserver has checked these fields.
		names[i] = store.PlacedObject{APIVersion: object.APIVersion, Kind: object.Kind, Name: object.Name}
	}
	return names
}

// Binding shows a binding. Its status counts only at its present generation.
func Binding(b *v1alpha1.Binding) *store.Binding {
	health := placement.HealthOf(b)
	view := &store.Binding{
		Namespace:       b.Namespace,
		Placement:       b.Spec.Placement,
		Cluster:         b.Spec.Cluster,
		ResourceVersion: b.ResourceVersion,
		Generation:      b.Generation,
		State:           store.BindingState(b.Spec.State),
		Revision:        b.Spec.Revision,
		Overrides:       append([]int32{}, b.Spec.Overrides...),
		Failed:          health.Failed,
		Retriable:       b.Status.Retriable && b.Status.ObservedGeneration == b.Generation,
		Reason:          cmp.Or(health.Reason, reasonPending),
		Cause:           health.Cause,
		Message:         health.Message,
		Images:          workloadImages(b.Status.Images),
		AvailableImages: workloadImages(b.Status.AvailableImages),
		Objects:         objectNames(b.Status.Objects),
		Kept:            objectNames(b.Status.Kept),
		Conditions:      []store.BindingCondition{},
	}
	if health.Available {
		view.Reason = v1alpha1.ConditionAvailable
	}
	for _, c := range conditionsAt(b.Status.Conditions, b.Generation) {
		current := store.BindingCondition{Condition: c, ObservedGeneration: b.Generation}
		view.Conditions = append(view.Conditions, current)
	}
	return view
}

// UnregisteredCluster shows a cluster that has been deleted, with the objects that its bindings leave behind there.
func UnregisteredCluster(c *v1alpha1.Cluster, bindings []v1alpha1.Binding) *store.UnregisteredCluster {
	view := &store.UnregisteredCluster{Cluster: *Cluster(c), LeftBehind: []store.LeftObject{}}
	for i := range bindings {
		b := &bindings[i]
		for _, object := range objectNames(slices.Concat(b.Status.Objects, b.Status.Kept)) {
			left := store.LeftObject{Namespace: b.Namespace, Placement: b.Spec.Placement, PlacedObject: object}
			view.LeftBehind = append(view.LeftBehind, left)
		}
	}
	return view
}

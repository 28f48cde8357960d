// Package daemonset is the driver of DaemonSets.
//
// A DaemonSet has no partition and no pause. So a rollout sets the update strategy OnDelete, and deletes the pods
// itself. Kubernetes then makes every pod from the template in the spec, also for a node that joins. The new template
// is therefore in place only while pods are being replaced, and the previous one for every wait.
package daemonset

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/watch"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// Driver drives DaemonSets.
type Driver struct{ workload.Driver }

// New returns the driver.
func New() Driver { return Driver{workload.Driver{Type: objectType{}}} }

// Index implements driver.Driver.
func (Driver) Index(ctx context.Context, informers cache.Cache) error {
	return errors.Join(
		read.Inform(ctx, informers, &appsv1.DaemonSet{}, &corev1.Node{}),
		read.IndexOwnersOf(ctx, informers, &appsv1.ControllerRevision{}),
	)
}

// Watch implements driver.Driver.
func (d Driver) Watch(ctx context.Context, informers cache.Cache, changed watch.Changed) error {
	reportHeld := func(client.Object) {
		var held appsv1.DaemonSetList
		// A cached list fails only while the cache stops.
		_ = informers.List(ctx, &held, client.HasLabels{v1alpha1.LabelHold}, client.UnsafeDisableDeepCopy)
		for i := range held.Items {
			changed(client.ObjectKeyFromObject(&held.Items[i]), watch.Debounce)
		}
	}
	differs := func(before, after client.Object) bool {
		return nodeDiffers(before.(*corev1.Node), after.(*corev1.Node))
	}
	return errors.Join(
		d.WatchWithPods(ctx, informers, changed, &appsv1.ControllerRevision{}),
		watch.OnDifference(ctx, informers, &corev1.Node{}, differs, reportHeld),
	)
}

type objectType struct {
	// nodes, if not nil, are used in place of a read of them.
	nodes []*corev1.Node
}

func (objectType) Kind() v1alpha1.TargetKind            { return v1alpha1.KindDaemonSet }
func (objectType) New() client.Object                   { return &appsv1.DaemonSet{} }
func (objectType) NewList() client.ObjectList           { return &appsv1.DaemonSetList{} }
func (objectType) Wrap(o client.Object) workload.Object { return object{o.(*appsv1.DaemonSet)} }

func (t objectType) NewMechanism(s *workload.Snapshot) workload.Mechanism {
	return &mechanism{snapshot: s, nodes: t.nodes}
}

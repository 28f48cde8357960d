// Package statefulset is the driver of StatefulSets.
//
// Package k8s/plan/statefulset decides which pod goes next. This package translates between that and Kubernetes'
// objects.
package statefulset

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/watch"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// Driver drives StatefulSets.
type Driver struct{ workload.Driver }

// New returns the driver.
func New() Driver { return Driver{workload.Driver{Type: objectType{}}} }

// Index implements driver.Driver.
func (Driver) Index(ctx context.Context, informers cache.Cache) error {
	return read.Inform(ctx, informers, &appsv1.StatefulSet{})
}

// Watch implements driver.Driver.
func (d Driver) Watch(ctx context.Context, informers cache.Cache, changed watch.Changed) error {
	return d.WatchWithPods(ctx, informers, changed)
}

// GatherRelease adds a warning to what every workload says.
func (d Driver) GatherRelease(
	ctx context.Context, kube client.Reader, key client.ObjectKey, keep bool,
) (*driver.Release, error) {
	release, err := d.Driver.GatherRelease(ctx, kube, key, keep)
	if err != nil {
		return nil, err
	}
	release.Consequence += "\nKubernetes may wait for ever for a pod that is not ready; delete such a pod."
	return release, nil
}

type objectType struct{}

func (objectType) Kind() v1alpha1.TargetKind            { return v1alpha1.KindStatefulSet }
func (objectType) New() client.Object                   { return &appsv1.StatefulSet{} }
func (objectType) NewList() client.ObjectList           { return &appsv1.StatefulSetList{} }
func (objectType) Wrap(o client.Object) workload.Object { return object{o.(*appsv1.StatefulSet)} }

func (objectType) NewMechanism(s *workload.Snapshot) workload.Mechanism {
	return &mechanism{snapshot: s}
}

// Package cloneset is the driver of OpenKruise's CloneSets.
//
// OpenKruise's own controller replaces the pods, in place where it can, and keeps to the budgets. The driver only sets
// the pace: rules_pace.go decides on it, and the other files translate between that and the objects.
package cloneset

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/kruise"
	"tidegate.dev/tidegate/internal/kube/optional"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/watch"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// Driver drives CloneSets.
type Driver struct{ workload.Driver }

// New returns the driver.
func New() Driver { return Driver{workload.Driver{Type: objectType{}}} }

// Index implements driver.Driver.
func (Driver) Index(ctx context.Context, informers cache.Cache) error {
	return optional.IgnoreUnknown(read.Inform(ctx, informers, &kruise.CloneSet{}))
}

// Watch implements driver.Driver.
func (d Driver) Watch(ctx context.Context, informers cache.Cache, changed watch.Changed) error {
	return optional.IgnoreUnknown(d.WatchWithPods(ctx, informers, changed))
}

type objectType struct{}

func (objectType) Kind() v1alpha1.TargetKind            { return v1alpha1.KindCloneSet }
func (objectType) New() client.Object                   { return &kruise.CloneSet{} }
func (objectType) NewList() client.ObjectList           { return &kruise.CloneSetList{} }
func (objectType) Wrap(o client.Object) workload.Object { return object{o.(*kruise.CloneSet)} }

func (objectType) NewMechanism(s *workload.Snapshot) workload.Mechanism {
	return &mechanism{snapshot: s}
}

// Package deployment is the driver of Deployments.
//
// Package k8s/plan/deployment has the arithmetic, and explains the two states of a held Deployment: parked and moving.
// This package translates between that and Kubernetes' objects.
package deployment

import (
	"context"
	"errors"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver/deployment/site"
	"tidegate.dev/tidegate/internal/driver/route"
	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/watch"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// podEventDelay is how long the event of a pod can wait. One that lets a rollout go on also changes the status of the
// pod's ReplicaSet, whose own event does not wait.
const podEventDelay = 500 * time.Millisecond

// Driver drives Deployments.
type Driver struct{ workload.Driver }

// New returns the driver.
func New() Driver { return Driver{workload.Driver{Type: objectType{}}} }

// Index implements driver.Driver.
func (Driver) Index(ctx context.Context, informers cache.Cache) error {
	return errors.Join(read.Inform(ctx, informers, &appsv1.Deployment{}), route.Index(ctx, informers))
}

// Watch implements driver.Driver.
func (Driver) Watch(ctx context.Context, informers cache.Cache, changed watch.Changed) error {
	report := func(object client.Object) {
		key, belongs := site.DeploymentOf(ctx, informers, object)
		if !belongs {
			return
		}
		if _, isPod := object.(*corev1.Pod); isPod {
			changed(key, podEventDelay)
		} else {
			changed(key, 0)
		}
	}
	return errors.Join(
		watch.OnChange(ctx, informers, report, &appsv1.Deployment{}, &appsv1.ReplicaSet{}, &corev1.Pod{}),
		route.Watch(ctx, informers, changed),
	)
}

type objectType struct{}

func (objectType) Kind() v1alpha1.TargetKind            { return v1alpha1.KindDeployment }
func (objectType) New() client.Object                   { return &appsv1.Deployment{} }
func (objectType) NewList() client.ObjectList           { return &appsv1.DeploymentList{} }
func (objectType) Wrap(o client.Object) workload.Object { return object{o.(*appsv1.Deployment)} }

func (objectType) NewMechanism(s *workload.Snapshot) workload.Mechanism {
	return &mechanism{snapshot: s}
}

// Package route shifts requests for the Deployment's driver. It keeps a Service for each revision, the
// split in the route, and the guard on the ReplicaSets that the route names. Package traffic has the arithmetic.
package route

import (
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/gateway"
	"tidegate.dev/tidegate/internal/kube/optional"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/traffic"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// Snapshot is a route and its Services, as one rollout found them.
type Snapshot struct {
	State traffic.State

	rollout *v1alpha1.Rollout
	// route and service are nil if they do not exist, and absent then says why.
	route   gateway.Route
	service *corev1.Service
	absent  error
	// hold is the route's, if that isHeld.
	hold   gateway.Hold
	isHeld bool
	// added has the Services of the Deployment's revisions, and slices their endpoints.
	added  []corev1.Service
	slices []discoveryv1.EndpointSlice

	// templates are the previous one and the new one.
	templates []*corev1.PodTemplateSpec
	// sets has the ReplicaSet of each of the state's revisions.
	sets []*appsv1.ReplicaSet
}

// Gather reads the route and the Services of a rollout. Observe must follow.
func Gather(ctx context.Context, from read.Source, r *v1alpha1.Rollout, names *v1alpha1.Traffic) (*Snapshot, error) {
	s, err := gatherOwn(ctx, from.Targets, r, names)
	if err != nil {
		return nil, err
	}
	var services corev1.ServiceList
	var slices discoveryv1.EndpointSliceList
	ofTarget := client.MatchingLabels{v1alpha1.LabelTraffic: r.Spec.Target.Digest()}
	inNamespace := client.InNamespace(r.Namespace)
	// After the end, a Service that a cache has yet to show would be left behind.
	err = errors.Join(
		from.Targets.List(ctx, &services, inNamespace, ofTarget, client.UnsafeDisableDeepCopy),
		from.Dependents.List(ctx, &slices, inNamespace, ofTarget, client.UnsafeDisableDeepCopy),
	)
	s.added = services.Items
	s.slices = slices.Items
	return s, err
}

// gatherOwn reads the user's own objects.
func gatherOwn(
	ctx context.Context,
	from client.Reader,
	r *v1alpha1.Rollout,
	names *v1alpha1.Traffic,
) (*Snapshot, error) {
	s := &Snapshot{State: traffic.State{Traffic: *names}, rollout: r}

	service := &corev1.Service{}
	err := from.Get(ctx, client.ObjectKey{Namespace: r.Namespace, Name: names.Service}, service)
	switch {
	case apierrors.IsNotFound(err):
		s.absent = fmt.Errorf("there is no Service %s in namespace %s", names.Service, r.Namespace)
	case err != nil:
		return nil, err
	default:
		s.service = service
	}

	kind, name := names.Route()
	route := gateway.NewRoute(kind)
	err = from.Get(ctx, client.ObjectKey{Namespace: r.Namespace, Name: name}, route)
	_, lacksCRD := errors.AsType[*optional.NotInstalledError](err)
	switch {
	case lacksCRD:
		s.absent = fmt.Errorf("there is no %s: %w", names.RouteName(), err)
	case apierrors.IsNotFound(err):
		s.absent = fmt.Errorf("there is no %s in namespace %s", names.RouteName(), r.Namespace)
	case err != nil:
		return nil, err
	default:
		s.route = route
		s.hold, s.isHeld = gateway.HoldOf(route)
	}
	return s, nil
}

// GatherOrphans reads the guarded ReplicaSets of a Deployment that is gone.
func GatherOrphans(ctx context.Context, from read.Source, r *v1alpha1.Rollout) (orphans []ReplicaSet, err error) {
	var sets appsv1.ReplicaSetList
	isGuarded := client.MatchingLabels{v1alpha1.LabelTraffic: r.Spec.Target.Digest()}
	err = from.Targets.List(ctx, &sets, client.InNamespace(r.Namespace), isGuarded)
	for i := range sets.Items {
		orphans = append(orphans, ReplicaSet{ReplicaSet: &sets.Items[i], Role: traffic.Stray})
	}
	return orphans, err
}

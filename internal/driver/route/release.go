package route

import (
	"context"
	"errors"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/gateway"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// confirmPatience is how long `tidegate release` waits for a gateway. It is for emergencies, so it then goes on.
const confirmPatience = 30 * time.Second

// Release is what `tidegate release` has to undo of one Deployment's traffic. It needs no Rollout, and no Deployment.
type Release struct {
	// Routes has each route that is split for the Deployment.
	Routes []v1alpha1.Traffic

	kube     client.Client
	standIn  *v1alpha1.Rollout
	services corev1.ServiceList
	sets     appsv1.ReplicaSetList
}

// GatherRelease reads from kube-apiserver. Only a kind that shifts traffic has anything to undo.
func GatherRelease(ctx context.Context, kube client.Client, namespace string, target v1alpha1.Target) (*Release, error) {
	r := &Release{kube: kube, standIn: &v1alpha1.Rollout{Spec: v1alpha1.RolloutSpec{Target: target}}}
	r.standIn.Namespace = namespace
	var http gateway.HTTPRouteList
	var grpc gateway.GRPCRouteList
	inNamespace := client.InNamespace(namespace)
	isHeld := client.HasLabels{v1alpha1.LabelHold}
	ofTarget := client.MatchingLabels{v1alpha1.LabelTraffic: target.Digest()}
	err := errors.Join(
		kube.List(ctx, &http, inNamespace, isHeld),
		kube.List(ctx, &grpc, inNamespace, isHeld),
		kube.List(ctx, &r.services, inNamespace, ofTarget),
		kube.List(ctx, &r.sets, inNamespace, ofTarget),
	)
	for i := range http.Items {
		r.addRoute(&http.Items[i], v1alpha1.Traffic{HTTPRoute: http.Items[i].Name})
	}
	for i := range grpc.Items {
		r.addRoute(&grpc.Items[i], v1alpha1.Traffic{GRPCRoute: grpc.Items[i].Name})
	}
	return r, err
}

func (r *Release) addRoute(route gateway.Route, names v1alpha1.Traffic) {
	hold, _ := gateway.HoldOf(route)
	for service, loan := range hold.Loans {
		if loan.Deployment == r.standIn.Spec.Target.Name {
			names.Service = service
			names.DrainSeconds = loan.DrainSeconds
			r.Routes = append(r.Routes, names)
		}
	}
	if len(hold.Loans) == 0 {
		// Only the marks are left, whoever they were for. The Service's name then does not matter.
		names.Service = r.standIn.Spec.Target.Name
		r.Routes = append(r.Routes, names)
	}
}

// IsEmpty reports whether there is nothing to undo.
func (r *Release) IsEmpty() bool { return len(r.Routes)+len(r.services.Items)+len(r.sets.Items) == 0 }

// RestoreRoute hands one of the Routes back, and waits for that to drain. It returns why the gateway has not confirmed
// it, if it has given up on that.
func (r *Release) RestoreRoute(ctx context.Context, names *v1alpha1.Traffic) (unconfirmed string, err error) {
	isRestored := func(ctx context.Context) (bool, error) {
		s, err := gatherOwn(ctx, r.kube, r.standIn, names)
		if err != nil {
			return false, err
		}
		restore := s.Restore()
		if restore == nil {
			s.observeRoute()
			unconfirmed = s.State.Unconfirmed
			return unconfirmed == "", nil
		}
		unconfirmed = ""
		return false, ignoreStale(write.NewExecutor(r.kube).Do(ctx, restore).Err)
	}
	err = wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, confirmPatience, true, isRestored)
	if err != nil && (unconfirmed == "" || ctx.Err() != nil) {
		return "", err
	}
	drain, cancel := context.WithTimeout(ctx, time.Duration(names.DrainSeconds)*time.Second)
	defer cancel()
	<-drain.Done()
	return unconfirmed, ctx.Err()
}

// Tidy lifts the guard from the ReplicaSets, and deletes the Services. No route may name those any more.
func (r *Release) Tidy(ctx context.Context) error {
	var errs []error
	for i := range r.sets.Items {
		set := &r.sets.Items[i]
		edited := set.DeepCopy()
		delete(edited.Labels, v1alpha1.LabelTraffic)
		errs = append(errs, r.kube.Patch(ctx, edited, client.MergeFrom(set), client.FieldOwner(write.FieldManager)))
	}
	for i := range r.services.Items {
		errs = append(errs, client.IgnoreNotFound(r.kube.Delete(ctx, &r.services.Items[i])))
	}
	return errors.Join(errs...)
}

func ignoreStale(err error) error {
	if errors.Is(err, write.ErrStale) {
		return nil
	}
	return err
}

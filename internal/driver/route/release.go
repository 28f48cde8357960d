package route

import (
	"context"
	"errors"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/gateway"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/internal/traffic"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// patience is how long `tidegate release` waits for a gateway, or for pods. It is for emergencies, so it then goes on.
const patience = 30 * time.Second

// Release is what `tidegate release` has to undo of one Deployment's traffic. It needs no Rollout, and no Deployment.
type Release struct {
	// Routes has each route that is split for the Deployment.
	Routes []v1alpha1.Traffic

	kube     client.Client
	standIn  *v1alpha1.Rollout
	loans    []gateway.Loan
	services corev1.ServiceList
	sets     appsv1.ReplicaSetList
}

// GatherRelease reads from kube-apiserver.
func GatherRelease(
	ctx context.Context, kube client.Client, namespace string, target v1alpha1.Target,
) (*Release, error) {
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
			r.loans = append(r.loans, loan)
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

// CanPin reports whether a revision can take every request at once: the route names it, and it has enough ready pods.
func (r *Release) CanPin(revision string, pods int32) bool {
	if len(r.Routes) != 1 || len(r.loans) != 1 {
		return false
	}
	backend, _ := r.loans[0].Backend(revision)
	isEnough := func(set appsv1.ReplicaSet) bool {
		return read.RevisionLabel(&set) == revision && (set.Status.ReadyReplicas >= pods || backend.Weight == 100)
	}
	return backend.Known && slices.ContainsFunc(r.sets.Items, isEnough)
}

// Pin gives a revision every request of one of the Routes. It returns as Restore does.
func (r *Release) Pin(ctx context.Context, names *v1alpha1.Traffic, revision string) (unconfirmed string, err error) {
	alone := []traffic.Backend{{Revision: revision, Weight: 100, Known: true}}
	return r.change(ctx, names, func(s *Snapshot) write.Write {
		loan := s.loan()
		if loan == nil || slices.Equal(loan.Backends, alone) {
			return nil
		}
		loan.Split = traffic.Split{Shift: s.route.GetGeneration() + 1, Backends: alone, Diverted: true}
		return s.store(loan)
	})
}

// Restore hands one of the Routes back, and waits for that to drain. It returns why the gateway has not confirmed it,
// if it has given up on that.
func (r *Release) Restore(ctx context.Context, names *v1alpha1.Traffic) (unconfirmed string, err error) {
	return r.change(ctx, names, (*Snapshot).Restore)
}

// change makes the writes that next plans, until it has none.
func (r *Release) change(
	ctx context.Context, names *v1alpha1.Traffic, next func(*Snapshot) write.Write,
) (unconfirmed string, err error) {
	isConfirmed := func(ctx context.Context) (bool, error) {
		s, err := gatherOwn(ctx, r.kube, r.standIn, names)
		if err != nil {
			return false, err
		}
		w := next(s)
		if w == nil {
			s.observeRoute()
			unconfirmed = s.State.Unconfirmed
			return unconfirmed == "", nil
		}
		unconfirmed = ""
		if err := write.NewExecutor(r.kube).Do(ctx, w).Err; !errors.Is(err, write.ErrStale) {
			return false, err
		}
		return false, nil
	}
	if err := poll(ctx, isConfirmed); err != nil && unconfirmed == "" {
		return "", err
	}
	return unconfirmed, drain(ctx, names)
}

// AwaitOnly waits until the other revisions that had requests have lost their pods, and that has drained.
func (r *Release) AwaitOnly(ctx context.Context, revision string) error {
	areGone := func(ctx context.Context) (bool, error) {
		for i := range r.sets.Items {
			var live appsv1.ReplicaSet
			err := r.kube.Get(ctx, client.ObjectKeyFromObject(&r.sets.Items[i]), &live)
			if client.IgnoreNotFound(err) != nil ||
				(read.RevisionLabel(&live) != revision && live.Status.Replicas > 0) {
				return false, err
			}
		}
		return true, nil
	}
	if err := poll(ctx, areGone); err != nil && !wait.Interrupted(err) {
		return err
	}
	return drain(ctx, &r.Routes[0])
}

// Unguard lets Kubernetes take each revision's last pod again.
//
// Unlike the controller's, this write and those of DeleteServices have no precondition. Their objects were read
// before a drain, and an emergency must not fail because they have changed since.
func (r *Release) Unguard(ctx context.Context) error {
	var errs []error
	for i := range r.sets.Items {
		set := &r.sets.Items[i]
		edited := set.DeepCopy()
		delete(edited.Labels, v1alpha1.LabelTraffic)
		err := r.kube.Patch(ctx, edited, client.MergeFrom(set), client.FieldOwner(write.FieldManager))
		errs = append(errs, client.IgnoreNotFound(err))
	}
	return errors.Join(errs...)
}

// DeleteServices deletes the revisions' Services. No route may name those any more.
func (r *Release) DeleteServices(ctx context.Context) error {
	var errs []error
	for i := range r.services.Items {
		errs = append(errs, client.IgnoreNotFound(r.kube.Delete(ctx, &r.services.Items[i])))
	}
	return errors.Join(errs...)
}

func poll(ctx context.Context, isDone wait.ConditionWithContextFunc) error {
	return wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, patience, true, isDone)
}

func drain(ctx context.Context, names *v1alpha1.Traffic) error {
	draining, cancel := context.WithTimeout(ctx, time.Duration(names.DrainSeconds)*time.Second)
	defer cancel()
	<-draining.Done()
	return ctx.Err()
}

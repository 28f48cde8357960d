// Package policy is the controller that reports whether a RolloutPolicy is in force, and for which workloads.
// Nothing else rests on that status: the webhook and the API read a policy's spec.
package policy

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tidegate.dev/tidegate/internal/controller/loop"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// workers is above 1, so that a count of the whole cluster does not hold up a namespace's policy.
const workers = 2

type reconciler struct {
	cache           client.Reader
	kube            client.Client
	systemNamespace string
	// register makes sure that kube-apiserver calls the webhook for every cached policy.
	register func(context.Context) error
}

// Add runs the controller in the manager.
func Add(mgr manager.Manager, kube client.Client, systemNamespace string, register func(context.Context) error) error {
	r := &reconciler{cache: mgr.GetCache(), kube: kube, systemNamespace: systemNamespace, register: register}
	return loop.Add(mgr, "policy", workers, r.watch, r)
}

func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	var policy v1alpha1.RolloutPolicy
	err := r.cache.Get(ctx, request.NamespacedName, &policy)
	if err != nil || policy.DeletionTimestamp != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	seen, err := r.gather(ctx, &policy)
	if err != nil {
		return reconcile.Result{}, err
	}
	// The webhook is registered before the stored status says Ready, so whoever waits for that is intercepted.
	if !isReady(&policy) {
		seen.registerErr = r.register(ctx)
	}

	now := time.Now()
	status := newStatus(&policy, seen, now)
	if !equality.Semantic.DeepEqual(&policy.Status, &status) {
		policy.Status = status
		err = r.kube.Status().Update(ctx, &policy)
	}
	if seen.registerErr != nil {
		return reconcile.Result{}, errors.Join(seen.registerErr, loop.Real(err))
	}
	return loop.Result(nextFreezeChange(&policy, now), err)
}

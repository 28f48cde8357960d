// Package loop runs a reconciler the way that all of Tidegate's controllers are run.
package loop

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"tidegate.dev/tidegate/internal/kube/watch"
	"tidegate.dev/tidegate/internal/kube/write"
)

const (
	firstBackoff = 10 * time.Millisecond
	// longestBackoff also bounds how late a deadline is noticed while writes fail.
	longestBackoff = 5 * time.Second
	// timeout frees a worker whose request to kube-apiserver hangs.
	timeout = time.Minute
)

// Watch starts to report changes. It is called before the first reconcile, and only where the controller runs.
type Watch func(context.Context, cache.Cache, watch.Changed) error

// Add runs a controller in the manager.
func Add(mgr manager.Manager, name string, workers int, watch Watch, reconciler reconcile.Reconciler) error {
	return add(mgr, name, workers, watch, reconciler, true)
}

// AddToEveryReplica is Add for a controller that needs no leader, since any number of them can run side by side.
func AddToEveryReplica(
	mgr manager.Manager, name string, workers int, watch Watch, reconciler reconcile.Reconciler,
) error {
	return add(mgr, name, workers, watch, reconciler, false)
}

func add(
	mgr manager.Manager, name string, workers int, watch Watch, reconciler reconcile.Reconciler, leaderOnly bool,
) error {
	changes := func(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		return watch(ctx, mgr.GetCache(), func(key types.NamespacedName, within time.Duration) {
			queue.AddAfter(reconcile.Request{NamespacedName: key}, within)
		})
	}
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](firstBackoff, longestBackoff)
	options := controller.Options{
		MaxConcurrentReconciles: workers,
		ReconciliationTimeout:   timeout,
		NeedLeaderElection:      &leaderOnly,
		RateLimiter:             backoff,
		NewQueue:                newQueue,
	}
	return builder.ControllerManagedBy(mgr).
		Named(name).
		WatchesRawSource(source.Func(changes)).
		WithOptions(options).
		Complete(reconciler)
}

// Real returns nil for an error that only says that a read was stale. The watch that delivers the
// newer object brings the next try.
func Real(err error) error {
	if errors.Is(err, write.ErrStale) || apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// Result asks for another reconcile after an error, or at wakeAt unless that is zero.
func Result(wakeAt time.Time, err error) (reconcile.Result, error) {
	err = Real(err)
	if err != nil || wakeAt.IsZero() {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: max(time.Until(wakeAt), time.Millisecond)}, nil
}

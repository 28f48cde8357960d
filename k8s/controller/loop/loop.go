// Package loop forwards to the controllers' shared plumbing, for programs that were written against it.
//
// Deprecated: Tidegate itself does not use this package, and it gets no new names.
package loop

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tidegate.dev/tidegate/internal/controller/loop"
	"tidegate.dev/tidegate/internal/kube/watch"
	"tidegate.dev/tidegate/k8s/target" //nolint:staticcheck // The released signature of Watch names it.
)

// Watch starts to report changes. It is called before the first reconcile, and only where the controller runs.
type Watch func(context.Context, cache.Cache, target.Changed) error

// Add runs a controller in the manager.
func Add(mgr manager.Manager, name string, workers int, start Watch, reconciler reconcile.Reconciler) error {
	adapted := func(ctx context.Context, informers cache.Cache, changed watch.Changed) error {
		return start(ctx, informers, target.Changed(changed))
	}
	return loop.Add(mgr, name, workers, adapted, reconciler)
}

// Real returns nil for an error that only says that a read was stale.
func Real(err error) error { return loop.Real(err) }

// Result asks for another look after an error, or at wakeAt unless that is zero.
func Result(wakeAt time.Time, err error) (reconcile.Result, error) { return loop.Result(wakeAt, err) }

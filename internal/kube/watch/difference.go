package watch

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// OnDifference calls notify with each object of one type that is added or deleted, or that changes in a way that
// differs reports.
func OnDifference(
	ctx context.Context,
	informers cache.Cache,
	of client.Object,
	differs func(before, after client.Object) bool,
	notify func(client.Object),
) error {
	informer, err := informers.GetInformer(ctx, of)
	if err != nil {
		return err
	}
	events := handler.Funcs{
		CreateFunc: func(_ context.Context, e event.CreateEvent, _ queue) { notify(e.Object) },
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, _ queue) { notify(e.Object) },
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, _ queue) {
			if differs(e.ObjectOld, e.ObjectNew) {
				notify(e.ObjectNew)
			}
		},
	}
	changes := &source.Informer{Informer: informer, Handler: events}
	return changes.Start(ctx, nil)
}

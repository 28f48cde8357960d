// Package watch turns the events of an informer cache into the names of objects that need another look.
package watch

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"tidegate.dev/tidegate/internal/kube/read"
)

// Debounce is a delay that lets the events of many pods share one look at all of them.
const Debounce = 40 * time.Millisecond

// Changed is told that an object needs another look, and how long that can wait.
type Changed func(key types.NamespacedName, within time.Duration)

// queue is what controller-runtime hands to a handler. Ours leave it unused: not every watcher is a controller.
type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// OnChange calls notify with each object of the given types that is added, changed or deleted. An object whose owner
// or labels change is reported in its old form too, so that whatever it has left hears of it.
func OnChange(ctx context.Context, informers cache.Cache, notify func(client.Object), types ...client.Object) error {
	events := handler.Funcs{
		CreateFunc: func(_ context.Context, e event.CreateEvent, _ queue) { notify(e.Object) },
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, _ queue) { notify(e.Object) },
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, _ queue) {
			sameOwner := read.OwnerOf(e.ObjectOld) == read.OwnerOf(e.ObjectNew)
			if !sameOwner || !labels.Equals(e.ObjectOld.GetLabels(), e.ObjectNew.GetLabels()) {
				notify(e.ObjectOld)
			}
			notify(e.ObjectNew)
		},
	}
	for _, object := range types {
		informer, err := informers.GetInformer(ctx, object)
		if err != nil {
			return err
		}
		changes := &source.Informer{Informer: informer, Handler: events}
		if err := changes.Start(ctx, nil); err != nil {
			return err
		}
	}
	return nil
}

// Namespaces remembers where a feature is in use, so that its watch can pass over the pods of all other namespaces.
//
// No event is lost that way. Its object is already in the cache, so the look that follows the feature's own first
// event finds it.
type Namespaces struct{ names sync.Map }

// Add notes that the feature is in use in a namespace.
func (n *Namespaces) Add(namespace string) { n.names.Store(namespace, nil) }

// Has reports whether the feature has ever been in use in a namespace.
func (n *Namespaces) Has(namespace string) bool {
	_, inUse := n.names.Load(namespace)
	return inUse
}

// Package watch turns the events of an informer cache into the names of objects that need another look.
package watch

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/read"
)

// Debounce is a delay that lets the events of many pods share one look at all of them.
const Debounce = 40 * time.Millisecond

// Changed is told that an object needs another look, and how long that can wait.
type Changed func(key types.NamespacedName, within time.Duration)

// OnChange calls notify with each object of the given types that is added, changed or deleted. An object whose owner
// or labels change is reported in its old form too, so that whatever it has left hears of it.
//
// The objects that are there already count as added. A packed cache leaves out the pods, workloads and Services among
// them that have no label or unopened gate of Tidegate's.
func OnChange(ctx context.Context, informers cache.Cache, notify func(client.Object), types ...client.Object) error {
	updated := func(before, after client.Object) {
		if read.OwnerOf(before) != read.OwnerOf(after) || !labels.Equals(before.GetLabels(), after.GetLabels()) {
			notify(before)
		}
		notify(after)
	}
	for _, of := range types {
		if err := subscribe(ctx, informers, of, notify, updated); err != nil {
			return err
		}
	}
	return nil
}

// subscribe adds a plain handler. One of controller-runtime's sources makes a context and uses reflection for each
// event, which costs more than most of our handlers do.
func subscribe(
	ctx context.Context,
	informers cache.Cache,
	of client.Object,
	addedOrDeleted func(client.Object),
	updated func(before, after client.Object),
) error {
	informer, err := informers.GetInformer(ctx, of)
	if err != nil {
		return err
	}
	report := func(item any) {
		if missed, ok := item.(toolscache.DeletedFinalStateUnknown); ok {
			item = missed.Obj
		}
		if object, ok := item.(client.Object); ok {
			addedOrDeleted(object)
		}
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    report,
		DeleteFunc: report,
		UpdateFunc: func(before, after any) { updated(before.(client.Object), after.(client.Object)) },
	})
	return err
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

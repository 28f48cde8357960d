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
	changed := func(before, after client.Object) {
		if before != nil && (after == nil || hasMoved(before, after)) {
			notify(before)
		}
		if after != nil {
			notify(after)
		}
	}
	for _, of := range types {
		if err := subscribe(ctx, informers, of, changed); err != nil {
			return err
		}
	}
	return nil
}

func hasMoved(before, after client.Object) bool {
	return read.OwnerOf(before) != read.OwnerOf(after) || !labels.Equals(before.GetLabels(), after.GetLabels())
}

// subscribe calls changed for each event, with nil before an addition and after a deletion. One of controller-runtime's
// sources would make a context and use reflection each time, which costs more than most of our handlers do.
func subscribe(
	ctx context.Context, informers cache.Cache, of client.Object, changed func(before, after client.Object),
) error {
	informer, err := informers.GetInformer(ctx, of)
	if err != nil {
		return err
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(after any) { changed(nil, after.(client.Object)) },
		UpdateFunc: func(before, after any) { changed(before.(client.Object), after.(client.Object)) },
		DeleteFunc: func(before any) {
			if missed, ok := before.(toolscache.DeletedFinalStateUnknown); ok {
				before = missed.Obj
			}
			if object, ok := before.(client.Object); ok {
				changed(object, nil)
			}
		},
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

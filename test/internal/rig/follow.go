package rig

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Follow calls check with the namespace's objects after each event until the test ends, and reports its first error.
func Follow[T client.Object](t testing.TB, r *Rig, namespace string, list client.ObjectList, check func([]T) error) {
	Must(t, r.Kube.List(t.Context(), list, client.InNamespace(namespace)))
	objects := map[types.UID]T{}
	Must(t, meta.EachListItem(list, func(item runtime.Object) error {
		objects[item.(T).GetUID()] = item.(T)
		return nil
	}))
	events, err := watchtools.NewRetryWatcherWithContext(t.Context(), list.GetResourceVersion(), &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return r.Kube.Watch(ctx, list, client.InNamespace(namespace), &client.ListOptions{Raw: &options})
		}})
	Must(t, err)
	result := make(chan error, 1)
	go func() {
		var err error
		for event := range events.ResultChan() {
			object, ok := event.Object.(T)
			switch {
			case err != nil:
				// Only the first error is reported. The remaining events are drained.
			case !ok && t.Context().Err() == nil:
				err = fmt.Errorf("the watch failed: %v", event.Object)
			case ok:
				objects[object.GetUID()] = object
				if event.Type == watch.Deleted {
					delete(objects, object.GetUID())
				}
				err = check(slices.Collect(maps.Values(objects)))
			}
		}
		result <- err
	}()
	t.Cleanup(func() {
		if err := <-result; err != nil {
			t.Error(err)
		}
	})
}

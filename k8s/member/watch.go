package member

import (
	"context"
	"maps"
	"slices"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// watch covers one kind in one namespace, so a member's credential needs no cluster-wide right.
// It has no selector, because the end of someone else's object is the end of a conflict.
type watch struct {
	informer cache.SharedIndexInformer
	stop     context.CancelFunc
	// followers has the names of the objects that each follower follows. The connection's mutex guards it.
	followers map[types.NamespacedName][]string
	// refusal is set while the member forbids the watch. The connection's mutex guards it too.
	refusal error
}

// Follow replaces the objects whose changes are reported for a follower. A watch ends with its last follower.
func (c *Connection) Follow(follower types.NamespacedName, refs []Ref) {
	c.mu.Lock()
	defer c.mu.Unlock()
	before := c.following[follower]
	for _, ref := range before {
		delete(c.watches[ref.scope].followers, follower)
	}
	for _, ref := range refs {
		if c.watches[ref.scope] == nil {
			c.watches[ref.scope] = c.startWatch(ref.scope)
		}
		followers := c.watches[ref.scope].followers
		followers[follower] = append(followers[follower], ref.name)
	}
	for _, ref := range before {
		if w := c.watches[ref.scope]; w != nil && len(w.followers) == 0 {
			w.stop()
			delete(c.watches, ref.scope)
		}
	}
	c.following[follower] = refs
	if len(refs) == 0 {
		delete(c.following, follower)
	}
}

// Cached returns a followed object, which must not be changed, or nil. Known is false until the watch has synced.
// An error means that the member refuses the watch.
func (c *Connection) Cached(ref Ref) (object *unstructured.Unstructured, known bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	w := c.watches[ref.scope]
	known = w.informer.HasSynced()
	item, _, _ := w.informer.GetStore().GetByKey(ref.namespace + "/" + ref.name) // A store in memory cannot fail.
	object, _ = item.(*unstructured.Unstructured)
	return object, known, w.refusal
}

func (c *Connection) startWatch(s scope) *watch {
	// The heartbeat reports a member's troubles. Each of its watches would repeat them in the log.
	ctx, stop := context.WithCancel(logr.NewContext(c.lifetime, logr.Discard()))
	w := &watch{stop: stop, followers: map[types.NamespacedName][]string{}}
	w.informer = cache.NewSharedIndexInformer(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			list, err := c.clientFor(s).List(ctx, options)
			if err != nil {
				c.noteRefusal(w, err)
			}
			return list, err
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
			events, err := c.clientFor(s).Watch(ctx, options)
			c.noteRefusal(w, err)
			return events, err
		},
	}, &unstructured.Unstructured{}, 0, nil)
	changes := &source.Informer{Informer: w.informer, Handler: c.handlerFor(w)}
	// These fail only for an informer that has started, or has stopped.
	_ = w.informer.SetTransform(trim)
	_ = w.informer.SetWatchErrorHandler(func(*cache.Reflector, error) {})
	_ = changes.Start(ctx, nil)
	go w.informer.RunWithContext(ctx)
	go func() {
		// An object that has gone before the first list has no event.
		if cache.WaitForCacheSync(ctx.Done(), w.informer.HasSynced) {
			c.notify(w, everyName)
		}
	}()
	return w
}

// handlerFor passes a watch's events on to its followers. They have their own queues, so it uses none.
func (c *Connection) handlerFor(w *watch) handler.EventHandler {
	type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]
	return handler.Funcs{
		CreateFunc: func(_ context.Context, e event.CreateEvent, _ queue) { c.notify(w, e.Object.GetName()) },
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, _ queue) { c.notify(w, e.ObjectNew.GetName()) },
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, _ queue) { c.notify(w, e.Object.GetName()) },
	}
}

// noteRefusal takes the result of a list or a watch request. Any error but Forbidden may mean that the member is down.
func (c *Connection) noteRefusal(w *watch, err error) {
	if err != nil && !apierrors.IsForbidden(err) {
		c.probeSoon()
		return
	}
	c.mu.Lock()
	changed := (w.refusal == nil) != (err == nil)
	w.refusal = err
	c.mu.Unlock()
	if changed {
		c.notify(w, everyName)
	}
}

// notify tells the followers of one object. With everyName it tells all followers of the watch.
func (c *Connection) notify(w *watch, name string) {
	c.mu.Lock()
	followers := maps.Clone(w.followers)
	c.mu.Unlock()
	for follower, names := range followers {
		if name == everyName || slices.Contains(names, name) || slices.Contains(names, everyName) {
			c.notifyFollower(follower)
		}
	}
}

// trim keeps only the identity of an object that no placement has marked, and the state of such a pod.
func trim(item any) (any, error) {
	object, ok := item.(*unstructured.Unstructured)
	if !ok {
		return item, nil
	}
	if object.GetLabels()[v1alpha1.LabelPlacement] != "" {
		isOthers := func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager != FieldManager }
		object.SetManagedFields(slices.DeleteFunc(object.GetManagedFields(), isOthers))
		return object, nil
	}
	bare := &unstructured.Unstructured{}
	bare.SetNamespace(object.GetNamespace())
	bare.SetName(object.GetName())
	bare.SetUID(object.GetUID())
	bare.SetResourceVersion(object.GetResourceVersion())
	if object.GetAPIVersion() == "v1" && object.GetKind() == "Pod" {
		keepPodState(object, bare)
	}
	return bare, nil
}

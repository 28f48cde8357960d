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

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// watch covers one kind in one namespace, so a member's credential needs no cluster-wide right.
// It has no selector, because the end of someone else's object is the end of a conflict.
type watch struct {
	informer cache.SharedIndexInformer
	stop     context.CancelFunc
	// followers has the names that each one follows. The connection's mutex guards it, and refusal.
	followers map[types.NamespacedName][]string
	refusal   error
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
	if c.following[follower] = refs; len(refs) == 0 {
		delete(c.following, follower)
	}
}

// Cached returns a followed object, which must not be changed, or nil. Until known, the watch has yet to say.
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
	ctx, stop := context.WithCancel(logr.NewContext(c.life, logr.Discard()))
	w := &watch{stop: stop, followers: map[types.NamespacedName][]string{}}
	w.informer = cache.NewSharedIndexInformer(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			list, err := c.in(s).List(ctx, options)
			if err != nil {
				c.noteRefusal(w, err)
			}
			return list, err
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
			events, err := c.in(s).Watch(ctx, options)
			c.noteRefusal(w, err)
			return events, err
		},
	}, &unstructured.Unstructured{}, 0, nil)
	changed := func(item any) {
		if name, err := cache.DeletionHandlingObjectToName(item); err == nil {
			c.notify(w, name.Name)
		}
	}
	// These fail only for an informer that has started.
	_ = w.informer.SetTransform(trim)
	_ = w.informer.SetWatchErrorHandler(func(*cache.Reflector, error) {})
	_, _ = w.informer.AddEventHandler(
		cache.ResourceEventHandlerFuncs{
			AddFunc:    changed,
			DeleteFunc: changed,
			UpdateFunc: func(_, item any) { changed(item) },
		},
	)
	go w.informer.RunWithContext(ctx)
	go func() {
		// An object that has gone before the first list has no event.
		if cache.WaitForCacheSync(ctx.Done(), w.informer.HasSynced) {
			c.notify(w, "")
		}
	}()
	return w
}

func (c *Connection) noteRefusal(w *watch, err error) {
	if err != nil && !apierrors.IsForbidden(err) {
		c.hurry()
		return
	}
	c.mu.Lock()
	changed := (w.refusal == nil) != (err == nil)
	w.refusal = err
	c.mu.Unlock()
	if changed {
		c.notify(w, "")
	}
}

// notify tells the followers of one name, or with "" all.
func (c *Connection) notify(w *watch, name string) {
	c.mu.Lock()
	followers := maps.Clone(w.followers)
	c.mu.Unlock()
	for follower, names := range followers {
		if name == "" || slices.Contains(names, name) || slices.Contains(names, everyName) {
			c.touch(follower)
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
		object.SetManagedFields(
			slices.DeleteFunc(
				object.GetManagedFields(),
				func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager != FieldManager },
			),
		)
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

// Package listcache lets the reads of one request share lists from Kubernetes.
//
// A GraphQL query for the pods of a hundred rollouts then costs one list of their namespace, and not a hundred.
package listcache

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/read"
)

const (
	// maxDirectReads is how many reads of one kind and namespace go to Kubernetes one by one. For so few, that is
	// cheaper than listing the namespace.
	maxDirectReads = 3
	// maxCachedPods is the most pods that one request keeps. Beyond them, each reader lists its own.
	maxCachedPods = 2000
	// maxPodLists is how many of those lists one request has under way.
	maxPodLists = 4
	listTimeout = 10 * time.Second
)

// errNotCached means that a read must go to Kubernetes by itself.
var errNotCached = errors.New("the list is not cached")

// PodLimit bounds the pods that one request has in memory. Several caches may share one.
type PodLimit struct{ cached, listing *semaphore.Weighted }

// NewPodLimit returns a limit of which nothing is used.
func NewPodLimit() *PodLimit {
	return &PodLimit{cached: semaphore.NewWeighted(maxCachedPods), listing: semaphore.NewWeighted(maxPodLists)}
}

type contextKey struct{}

// NewContext returns a context in which a Client's reads share lists. Those are never refreshed, so it is for one
// request that writes nothing. A context that already has a cache keeps that one.
func NewContext(ctx context.Context, pods *PodLimit) context.Context {
	if cacheOf(ctx) != nil {
		return ctx
	}
	return context.WithValue(ctx, contextKey{}, &cache{lists: map[listKey]*sharedList{}, pods: pods})
}

// Without returns a context whose reads go to Kubernetes, for a reader that pages through more than should be kept.
func Without(ctx context.Context) context.Context {
	return context.WithValue(ctx, contextKey{}, (*cache)(nil))
}

// cacheOf returns nil if the context has no cache.
func cacheOf(ctx context.Context) *cache {
	c, _ := ctx.Value(contextKey{}).(*cache)
	return c
}

// cache holds the lists that one request has made.
type cache struct {
	mu    sync.Mutex
	lists map[listKey]*sharedList
	pods  *PodLimit
}

type listKey struct {
	kind      schema.GroupVersionKind
	namespace string
}

type sharedList struct {
	// reads counts those that wanted objects of this kind and namespace. It is guarded by the cache's mutex.
	reads int

	load  sync.Once
	items []runtime.Object
	err   error
}

// items returns all of a namespace's objects of one type, or errNotCached. Like is such an object, or a list of them.
func (c *cache) items(
	ctx context.Context, kube client.Client, like runtime.Object, namespace string,
) ([]runtime.Object, error) {
	if _, isUnstructured := like.(runtime.Unstructured); isUnstructured {
		return nil, errNotCached
	}
	kind, err := kube.GroupVersionKindFor(like)
	if err != nil {
		return nil, errNotCached
	}
	kind.Kind = strings.TrimSuffix(kind.Kind, "List") + "List"
	key := listKey{kind, namespace}
	list, reads := c.countRead(key)
	if reads <= maxDirectReads {
		return nil, errNotCached
	}
	list.load.Do(func() { list.items, list.err = c.list(ctx, kube, key) })
	return list.items, list.err
}

func (c *cache) countRead(key listKey) (_ *sharedList, reads int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	list := c.lists[key]
	if list == nil {
		list = &sharedList{}
		c.lists[key] = list
	}
	list.reads++
	return list, list.reads
}

func (c *cache) list(ctx context.Context, kube client.Client, key listKey) ([]runtime.Object, error) {
	// The context of the reader that came first may end while others still wait for the list.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), listTimeout)
	defer cancel()
	if key.kind.Kind == "PodList" {
		return c.listPods(ctx, kube, key.namespace)
	}
	list, err := kube.Scheme().New(key.kind)
	if err != nil {
		return nil, err
	}
	if err := kube.List(ctx, list.(client.ObjectList), client.InNamespace(key.namespace)); err != nil {
		return nil, err
	}
	return meta.ExtractList(list)
}

// listPods returns errNotCached if the namespace has more pods than the request may still keep.
func (c *cache) listPods(ctx context.Context, kube client.Reader, namespace string) ([]runtime.Object, error) {
	count, err := read.CountPods(ctx, kube, namespace)
	if err != nil {
		return nil, err
	}
	reserved := c.pods.cached.TryAcquire(count)
	if !reserved {
		return nil, errNotCached
	}
	var pods corev1.PodList
	if err := kube.List(ctx, &pods, client.InNamespace(namespace), client.Limit(maxCachedPods)); err != nil {
		return nil, err
	}
	if pods.Continue != "" {
		return nil, errNotCached
	}
	return meta.ExtractList(&pods)
}

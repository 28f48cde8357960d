// Package packed is an informer cache in which an object that is not in use costs a few hundred bytes.
//
// It has every pod, ReplicaSet, workload and Service of the cluster, so no read needs a request or can miss one. Those
// that have not lately been listed or changed are kept as protobuf, and of that only what differs from a sibling. Each
// read unpacks what it needs. All other kinds are left to controller-runtime's cache.
package packed

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// forgetInterval is how often the packers forget the families that are gone.
const forgetInterval = time.Minute

// kindCache is an informer, whatever its type.
type kindCache interface {
	cache.Informer
	run(context.Context)
	awaitSync(context.Context) error
	get(context.Context, client.ObjectKey, client.Object, *client.GetOptions) error
	list(context.Context, client.ObjectList, *client.ListOptions) error
	addIndex(field string, extract client.IndexerFunc) error
}

type packedCache struct {
	cache.Cache
	config  *rest.Config
	options cache.Options

	kinds []kindCache
	// byType has each of the kinds under the types of its objects and of its lists.
	byType    map[reflect.Type]kindCache
	packers   []*packer
	isStarted atomic.Bool
}

// New is a manager's NewCache. It needs the option DefaultTransform. The packed kinds are watched in the whole cluster,
// whatever the other options say.
func New(config *rest.Config, options cache.Options) (cache.Cache, error) {
	otherKinds, err := cache.New(config, options)
	if err != nil {
		return nil, err
	}
	pods, templates, services := newPacker(), newPacker(), newPacker()
	c := &packedCache{
		Cache:   otherKinds,
		config:  config,
		options: options,
		byType:  map[reflect.Type]kindCache{},
		packers: []*packer{pods, templates, services},
	}
	return c, errors.Join(
		addKind(c, pods, func(list *corev1.PodList) *[]corev1.Pod { return &list.Items }),
		addKind(c, templates, func(list *appsv1.ReplicaSetList) *[]appsv1.ReplicaSet { return &list.Items }),
		addKind(c, templates, func(list *appsv1.DeploymentList) *[]appsv1.Deployment { return &list.Items }),
		addKind(c, templates, func(list *appsv1.StatefulSetList) *[]appsv1.StatefulSet { return &list.Items }),
		addKind(c, templates, func(list *appsv1.DaemonSetList) *[]appsv1.DaemonSet { return &list.Items }),
		addKind(c, services, func(list *corev1.ServiceList) *[]corev1.Service { return &list.Items }),
	)
}

func addKind[T any, P message[T], L client.ObjectList](c *packedCache, packer *packer, itemsOf func(L) *[]T) error {
	kind, err := apiutil.GVKForObject(P(new(T)), c.options.Scheme)
	if err != nil {
		return err
	}
	codecs := serializer.NewCodecFactory(c.options.Scheme)
	server, err := apiutil.RESTClientForGVK(kind, false, false, c.config, codecs, c.options.HTTPClient)
	if err != nil {
		return err
	}
	resource, _ := meta.UnsafeGuessKindToResource(kind) // The guess is right for Kubernetes' own kinds.
	n := &informer[T, P]{
		store:    newStore[T, P](kind, c.options.DefaultTransform, packer),
		server:   server,
		resource: resource.Resource,
		decoder:  codecs.UniversalDeserializer(),
		itemsOf:  func(list client.ObjectList) *[]T { return itemsOf(list.(L)) },
	}
	c.kinds = append(c.kinds, n)
	c.byType[reflect.TypeFor[P]()] = n
	c.byType[reflect.TypeFor[L]()] = n
	return nil
}

// Start implements cache.Cache.
func (c *packedCache) Start(ctx context.Context) error {
	if c.isStarted.Swap(true) {
		return errors.New("the cache has been started before")
	}
	var running sync.WaitGroup
	defer running.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	for _, kind := range c.kinds {
		running.Go(func() { kind.run(ctx) })
	}
	for _, packer := range c.packers {
		running.Go(func() { wait.Until(packer.forgetGoneFamilies, forgetInterval, ctx.Done()) })
	}
	return c.Cache.Start(ctx)
}

// WaitForCacheSync implements cache.Cache.
func (c *packedCache) WaitForCacheSync(ctx context.Context) bool {
	for _, kind := range c.kinds {
		if kind.awaitSync(ctx) != nil {
			return false
		}
	}
	return c.Cache.WaitForCacheSync(ctx)
}

// Get implements cache.Cache.
func (c *packedCache) Get(
	ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption,
) error {
	kind, isPacked := c.byType[reflect.TypeOf(into)]
	if !isPacked {
		return c.Cache.Get(ctx, key, into, options...)
	}
	if !c.isStarted.Load() {
		return &cache.ErrCacheNotStarted{}
	}
	return kind.get(ctx, key, into, new(client.GetOptions).ApplyOptions(options))
}

// List implements cache.Cache.
func (c *packedCache) List(ctx context.Context, into client.ObjectList, options ...client.ListOption) error {
	kind, isPacked := c.byType[reflect.TypeOf(into)]
	if !isPacked {
		return c.Cache.List(ctx, into, options...)
	}
	if !c.isStarted.Load() {
		return &cache.ErrCacheNotStarted{}
	}
	return kind.list(ctx, into, new(client.ListOptions).ApplyOptions(options))
}

// ListPods implements read.PodLister.
func (c *packedCache) ListPods(ctx context.Context, options ...client.ListOption) ([]*corev1.Pod, error) {
	if !c.isStarted.Load() {
		return nil, &cache.ErrCacheNotStarted{}
	}
	pods := c.byType[reflect.TypeFor[*corev1.Pod]()].(*informer[corev1.Pod, *corev1.Pod])
	return pods.matching(ctx, new(client.ListOptions).ApplyOptions(options))
}

// IndexField implements cache.Cache.
func (c *packedCache) IndexField(
	ctx context.Context, of client.Object, field string, extract client.IndexerFunc,
) error {
	if kind, isPacked := c.byType[reflect.TypeOf(of)]; isPacked {
		return kind.addIndex(field, extract)
	}
	return c.Cache.IndexField(ctx, of, field, extract)
}

// GetInformer implements cache.Cache. Once the cache has been started, it waits until the informer has synced.
func (c *packedCache) GetInformer(
	ctx context.Context, of client.Object, options ...cache.InformerGetOption,
) (cache.Informer, error) {
	kind, isPacked := c.byType[reflect.TypeOf(of)]
	if !isPacked {
		return c.Cache.GetInformer(ctx, of, options...)
	}
	if !c.isStarted.Load() {
		return kind, nil
	}
	return kind, kind.awaitSync(ctx)
}

// GetInformerForKind implements cache.Cache.
func (c *packedCache) GetInformerForKind(
	ctx context.Context, kind schema.GroupVersionKind, options ...cache.InformerGetOption,
) (cache.Informer, error) {
	example, err := c.options.Scheme.New(kind)
	if err != nil {
		return nil, err
	}
	object, isObject := example.(client.Object)
	if !isObject {
		return nil, fmt.Errorf("a %s is no object", kind.Kind)
	}
	return c.GetInformer(ctx, object, options...)
}

package publish

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"tidegate.dev/tidegate/internal/kube/optional"
	"tidegate.dev/tidegate/internal/readside/viewcache"
)

// liveness confirms that the informers behind the views still hear from Kubernetes. Each confirmation renews the
// cache's lease.
type liveness struct {
	watches *Watches
	// ping makes a request on the informers' own connection. It tells a quiet cluster from a dead connection, which
	// an open watch cannot.
	ping func(context.Context) error
	last atomic.Pointer[time.Time]
}

// confirmedAt returns the start of the last check that passed, or zero.
func (l *liveness) confirmedAt() time.Time { return ptr.Deref(l.last.Load(), time.Time{}) }

// run checks the watches of the sources once a heartbeat, and calls confirmed whenever they pass.
func (l *liveness) run(ctx context.Context, sources *recordingCache, confirmed func()) {
	areOpen := func() bool {
		isClosed := func(anyOf []schema.GroupVersionResource) bool { return !l.watches.isAnyOpen(anyOf) }
		return l.watches.areOpen(sources.resources) && !slices.ContainsFunc(sources.optional, isClosed)
	}
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		began := time.Now()
		if !areOpen() {
			return
		}
		ctx, cancel := context.WithTimeout(ctx, viewcache.LeaseLength)
		defer cancel()
		err := l.ping(ctx)
		// If the ping needed a new connection, the watches have broken with the old one meanwhile.
		if err != nil || !areOpen() {
			return
		}
		l.last.Store(&began)
		confirmed()
	}, heartbeat)
}

// recordingCache notes the resources whose informers are asked for. The drivers choose those, so the publisher needs
// no list of them that a new kind of target could be missing from.
type recordingCache struct {
	cache.Cache
	mapper    meta.RESTMapper
	scheme    *runtime.Scheme
	resources []schema.GroupVersionResource
	// optional has, for each optional kind, the resources of which its informer watches one.
	optional [][]schema.GroupVersionResource
}

func (c *recordingCache) GetInformer(
	ctx context.Context, object client.Object, options ...cache.InformerGetOption,
) (cache.Informer, error) {
	informer, err := c.Cache.GetInformer(ctx, object, options...)
	if err != nil {
		return nil, err
	}
	if kind, isOptional := object.(optional.Kind); isOptional {
		c.optional = append(c.optional, append(kind.ServedAs(), optional.CRDs))
		return informer, nil
	}
	kind, err := apiutil.GVKForObject(object, c.scheme)
	if err != nil {
		return nil, err
	}
	mapping, err := c.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(c.resources, mapping.Resource) {
		c.resources = append(c.resources, mapping.Resource)
	}
	return informer, nil
}

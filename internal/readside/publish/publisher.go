// Package publish keeps the views in Redis current, from the leader's informers.
package publish

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/watch"
	"tidegate.dev/tidegate/internal/pools"
	"tidegate.dev/tidegate/internal/readside/entry"
	"tidegate.dev/tidegate/internal/readside/viewcache"
	"tidegate.dev/tidegate/internal/sidecars"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
)

const (
	// heartbeat is how often the lease is renewed.
	heartbeat = viewcache.LeaseLength / 4
	// minPause is the least time between two passes, in which a burst of pod events gathers for the next.
	minPause = 50 * time.Millisecond
	// pauseFactor makes the pause so many times as long as the pass, so that a busy cluster takes about a thirtieth
	// of a core.
	pauseFactor = 30
)

// objectKey names an object that has entries in the cache.
type objectKey struct {
	collection store.Collection
	types.NamespacedName
}

// publisher writes from one goroutine, in the order that it read from the informers, so an older view never replaces
// a newer one.
type publisher struct {
	informers cache.Cache
	mapper    meta.RESTMapper
	scheme    *runtime.Scheme
	cache     *viewcache.Cache
	liveness  *liveness
	log       *slog.Logger

	mu sync.Mutex
	// dirty has the objects whose entries must be built again.
	dirty map[objectKey]bool
	wake  chan struct{}

	// setStates holds what each sidecar set last meant for the pod lists of rollouts and pools.
	setStates map[objectKey]string
	members   *members
}

// Add makes the leader keep the cache current. Watches must wrap the manager's transport.
func Add(mgr manager.Manager, views *viewcache.Cache, watches *Watches, log *slog.Logger) error {
	// The manager's own HTTP client puts the ping on the same connection as the informers' watches.
	server, err := discovery.NewDiscoveryClientForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	ping := func(ctx context.Context) error { return server.RESTClient().Get().AbsPath("/version").Do(ctx).Error() }
	return mgr.Add(&publisher{
		informers: mgr.GetCache(),
		mapper:    mgr.GetRESTMapper(),
		scheme:    mgr.GetScheme(),
		cache:     views,
		liveness:  &liveness{watches: watches, ping: ping},
		log:       log,
		dirty:     map[objectKey]bool{},
		wake:      make(chan struct{}, 1),
		setStates: map[objectKey]string{},
	})
}

// Start implements manager.Runnable.
func (p *publisher) Start(ctx context.Context) error {
	sources := &recordingCache{Cache: p.informers, mapper: p.mapper, scheme: p.scheme}
	if err := p.watchSources(ctx, sources); err != nil {
		return err
	}
	go p.liveness.run(ctx, sources, p.wakeUp)

	var warnedAt time.Time
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		err := p.publish(ctx)
		if ctx.Err() == nil && time.Since(warnedAt) > time.Minute {
			p.log.Warn("The cache is not trusted until it has been filled again", "error", err)
			warnedAt = time.Now()
		}
	}, heartbeat)
	return nil
}

// watchSources subscribes to all that views are built from. The lease depends on just the informers that it asks for.
func (p *publisher) watchSources(ctx context.Context, informers cache.Cache) error {
	markIn := func(collection store.Collection) watch.Changed {
		return func(key types.NamespacedName, _ time.Duration) { p.mark(objectKey{collection, key}) }
	}
	otherTypes := []client.Object{
		&v1alpha1.RolloutGroup{}, &v1alpha1.RolloutPolicy{},
		&v1alpha1.Cluster{}, &v1alpha1.Placement{}, &v1alpha1.Binding{},
	}
	return errors.Join(
		drivers.WatchRollouts(ctx, informers, markIn(store.Rollouts)),
		sidecars.Watch(ctx, informers, markIn(store.SidecarSets)),
		pools.Watch(ctx, informers, markIn(store.Pools)),
		watch.OnChange(ctx, informers, p.markObject, otherTypes...),
		// The views of sidecars read the version of a pod's kubelet, though a node's events rebuild none.
		read.Inform(ctx, informers, &corev1.Node{}),
	)
}

// publish fills the cache from nothing, and keeps it current until something fails.
func (p *publisher) publish(ctx context.Context) error {
	writer, err := p.cache.Begin(ctx)
	if err != nil {
		return err
	}
	for collection := range entry.ObjectCollections() {
		if err := p.markAll(ctx, collection); err != nil {
			return err
		}
	}
	written := writtenEntries{}
	p.members = newMembers()
	var leasedFrom time.Time
	for ctx.Err() == nil {
		// This must be read before the dirty objects are taken. All that the informers had heard by then is among
		// those, so the lease vouches for nothing that is still to be written.
		confirmedAt := p.liveness.confirmedAt()
		renewsLease := !confirmedAt.Equal(leasedFrom)
		began := time.Now()
		changes, err := p.changesOfDirty(ctx, written, began, renewsLease)
		if err != nil {
			return err
		}
		took := time.Since(began)
		if err := writer.Write(ctx, changes); err != nil {
			return err
		}
		if renewsLease {
			if err := writer.Lease(ctx, confirmedAt.Add(viewcache.LeaseLength)); err != nil {
				return err
			}
			leasedFrom = confirmedAt
		}
		p.awaitWork(ctx, min(max(minPause, pauseFactor*took), heartbeat))
	}
	return ctx.Err()
}

// changesOfDirty builds the entries of the dirty objects, and returns those that differ from what was written.
func (p *publisher) changesOfDirty(
	ctx context.Context, written writtenEntries, now time.Time, renewsLease bool,
) ([]viewcache.Change, error) {
	build := entry.NewBuilder(read.Cached(p.informers), now)
	dirty := p.takeDirty()
	// A group's view is made from those of its members, so groups come last.
	for key := range dirty {
		if key.collection == store.Groups {
			p.members.changed[key] = true
			delete(dirty, key)
		}
	}
	changes, err := p.changesOf(ctx, build, written, dirty)
	if err != nil {
		return nil, err
	}
	ofGroups, err := p.changesOf(ctx, build, written, p.members.takeDue(renewsLease))
	return append(changes, ofGroups...), err
}

func (p *publisher) changesOf(
	ctx context.Context, build *entry.Builder, written writtenEntries, keys map[objectKey]bool,
) (changes []viewcache.Change, _ error) {
	for key := range keys {
		var entries []viewcache.Change
		add := func(e viewcache.Change) { entries = append(entries, e) }
		if err := p.buildEntries(ctx, build, key, add); err != nil {
			return nil, fmt.Errorf("%s %s: %w", key.collection, key.NamespacedName, err)
		}
		changes = append(changes, written.replace(key, entries)...)
	}
	return changes, nil
}

// awaitWork waits for the pause to pass, and then until an object is dirty or the lease can be renewed.
func (p *publisher) awaitWork(ctx context.Context, pause time.Duration) {
	select {
	case <-time.After(pause):
	case <-ctx.Done():
	}
	select {
	case <-p.wake:
	case <-ctx.Done():
	}
}

func (p *publisher) wakeUp() {
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

func (p *publisher) mark(key objectKey) {
	p.mu.Lock()
	p.dirty[key] = true
	p.mu.Unlock()
	p.wakeUp()
}

func (p *publisher) markObject(object client.Object) {
	p.mark(objectKey{entry.NameOf(object).Collection, client.ObjectKeyFromObject(object)})
}

func (p *publisher) markAll(ctx context.Context, collection store.Collection) error {
	list := entry.NewList(collection)
	if err := p.informers.List(ctx, list, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	return meta.EachListItem(list, func(item runtime.Object) error {
		p.markObject(item.(client.Object))
		return nil
	})
}

func (p *publisher) takeDirty() map[objectKey]bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	dirty := p.dirty
	p.dirty = map[objectKey]bool{}
	return dirty
}

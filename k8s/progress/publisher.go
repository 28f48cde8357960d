package progress

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/watch"
	"tidegate.dev/tidegate/internal/pools"
	"tidegate.dev/tidegate/internal/sidecars"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
)

const (
	// leaseLength is the most that a reader can be behind without falling back on Kubernetes.
	leaseLength = 2 * time.Second
	heartbeat   = leaseLength / 4
	// gather is the least rest after a write, in which a burst of pod events becomes the next.
	gather = 50 * time.Millisecond
)

// object is one that has entries in the cache.
type object struct {
	collection store.Collection
	types.NamespacedName
}

// publisher keeps the cache current. One goroutine writes, in the order that it read from the
// informers, so an older view never replaces a newer one.
type publisher struct {
	informers cache.Cache
	cache     *store.Cache
	watches   *Watches
	// reach makes a request on the informers' own connection.
	reach func(context.Context) error
	log   *slog.Logger

	mu    sync.Mutex
	dirty map[object]bool
	wake  chan struct{}
	// heardAt is the last time at which Kubernetes is known to have been talking to the informers.
	heardAt atomic.Pointer[time.Time]
	// setStates holds what each sidecar set last meant for the pod lists of rollouts.
	setStates map[object]string
}

// AddPublisher makes the leader keep the cache current. Watches must wrap the manager's transport.
func AddPublisher(mgr manager.Manager, cache *store.Cache, watches *Watches, log *slog.Logger) error {
	server, err := discovery.NewDiscoveryClientForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	return mgr.Add(&publisher{
		informers: mgr.GetCache(),
		cache:     cache,
		watches:   watches,
		log:       log,
		reach:     func(ctx context.Context) error { return server.RESTClient().Get().AbsPath("/version").Do(ctx).Error() },
		setStates: map[object]string{},
		dirty:     map[object]bool{},
		wake:      make(chan struct{}, 1),
	})
}

func (p *publisher) Start(ctx context.Context) error {
	marker := func(collection store.Collection) watch.Changed {
		return func(key types.NamespacedName, _ time.Duration) { p.mark(object{collection, key}) }
	}
	if err := errors.Join(
		drivers.WatchRollouts(ctx, p.informers, marker(store.Rollouts)),
		sidecars.Watch(ctx, p.informers, marker(store.SidecarSets)),
		pools.Watch(
			ctx,
			p.informers,
			marker(store.Pools),
		),
		watch.OnChange(
			ctx,
			p.informers,
			p.markObject,
			&v1alpha1.Cluster{},
			&v1alpha1.Placement{},
			&v1alpha1.Binding{},
		),
	); err != nil {
		return err
	}
	go p.listen(ctx)
	var warnedAt time.Time
	for {
		err := p.publish(ctx)
		if ctx.Err() == nil && time.Since(warnedAt) > time.Minute {
			p.log.Warn("The cache is not trusted until it has been filled again", "error", err)
			warnedAt = time.Now()
		}
		if !sleep(ctx, heartbeat) {
			return nil
		}
	}
}

func (p *publisher) mark(key object) {
	p.mu.Lock()
	p.dirty[key] = true
	p.mu.Unlock()
	signal(p.wake)
}

func (p *publisher) takeDirty() map[object]bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	dirty := p.dirty
	p.dirty = map[object]bool{}
	return dirty
}

// listen tells a quiet cluster from a dead connection, which a watch cannot.
func (p *publisher) listen(ctx context.Context) {
	for {
		asked, open := time.Now(), p.watches.allOpen()
		bounded, cancel := context.WithTimeout(ctx, leaseLength)
		if open && p.reach(bounded) == nil && p.watches.allOpen() {
			p.heardAt.Store(&asked)
			signal(p.wake)
		}
		cancel()
		if !sleep(ctx, heartbeat) {
			return
		}
	}
}

// publish fills the cache from nothing, and keeps it current until a write fails.
func (p *publisher) publish(ctx context.Context) error {
	writer, err := p.cache.Begin(ctx)
	if err != nil {
		return err
	}
	for collection := range kinds {
		if err := p.markAll(ctx, collection); err != nil {
			return err
		}
	}
	written := ledger{}
	var leased *time.Time
	for ctx.Err() == nil {
		// What was heard by then is among what is dirty now, so the lease covers it.
		heardAt, build := p.heardAt.Load(), newBuilder(read.Cached(p.informers))
		var changes []store.Change
		for key := range p.takeDirty() {
			var entries []store.Change
			if err := p.entries(
				ctx,
				build,
				key,
				func(entry store.Change) { entries = append(entries, entry) },
			); err != nil {
				return fmt.Errorf("%s %s: %w", key.collection, key.NamespacedName, err)
			}
			changes = append(changes, written.update(key, entries)...)
		}
		took := time.Since(build.now)
		if err := writer.Write(ctx, changes); err != nil {
			return err
		}
		if heardAt != leased {
			if err := writer.Lease(ctx, heardAt.Add(leaseLength)); err != nil {
				return err
			}
			leased = heardAt
		}
		// A busy cluster is looked at less often, so that it takes about a thirtieth of a core.
		sleep(ctx, min(max(gather, 30*took), heartbeat))
		select {
		case <-p.wake:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// Package progress forwards to the packages under internal/readside, for programs that were written against it.
//
// Deprecated: Tidegate itself does not use this package, and it gets no new names.
package progress

import (
	"context"
	"log/slog"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/readside/entry"
	"tidegate.dev/tidegate/internal/readside/publish"
	"tidegate.dev/tidegate/internal/readside/query"
	"tidegate.dev/tidegate/internal/readside/stream"
	"tidegate.dev/tidegate/internal/readside/view"
	"tidegate.dev/tidegate/internal/readside/viewcache"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
	"tidegate.dev/tidegate/k8s/target" //nolint:staticcheck // The signatures of View and Show name its interface.
	"tidegate.dev/tidegate/store"
)

type (
	// Query selects a page of a list.
	Query = query.Query
	// SidecarFilter narrows a list of pods.
	SidecarFilter = entry.SidecarFilter
	// Topic is one collection's objects in a namespace, or with an empty one in all.
	Topic = query.Topic
	// Feed serves one replica's streams.
	Feed = stream.Feed
	// Subscription follows some topics.
	Subscription = stream.Subscription
	// Update is the latest view of one object.
	Update = stream.Update
	// Event is an update as one subscriber gets it.
	Event = stream.Event
	// Watches knows whether a client's watches are open.
	Watches = publish.Watches
)

// ErrBadCursor means that a cursor did not come from the list that it was sent to.
var ErrBadCursor = query.ErrBadCursor

// Reader serves views from Redis, or from Kubernetes when Redis cannot be trusted.
type Reader struct{ *query.Reader }

// NewReader returns a Reader. Kube must be uncached. Cache is nil if there is no Redis.
func NewReader(kube client.Client, cache *viewcache.Cache) *Reader {
	return &Reader{query.NewReader(kube, cache)}
}

// Show returns the view of a rollout as Kubernetes has it now, and keeps later reads from showing less.
func (r *Reader) Show(object *v1alpha1.Rollout, snapshot target.Target, now time.Time) *store.Rollout {
	return r.Reader.Show(object, adapt(snapshot), now)
}

// Workload returns a StatefulSet, or for any other kind a Deployment.
func (r *Reader) Workload(ctx context.Context, kind store.TargetKind, key client.ObjectKey) (*store.Workload, error) {
	if kind != store.KindStatefulSet {
		kind = store.KindDeployment
	}
	return r.Reader.Workload(ctx, kind, key)
}

// Batched returns a context in which reads from Kubernetes share their calls.
func Batched(ctx context.Context) context.Context { return query.Batched(ctx) }

// AllowStale returns a context in which OrStale may use a cache that is no longer trusted.
func AllowStale(ctx context.Context) (_ context.Context, since func() time.Time) {
	return query.AllowStale(ctx)
}

// OrStale makes a read. If Kubernetes is down and the context allows it, the answer is the cache's last.
func OrStale[T any](ctx context.Context, r *Reader, read func(context.Context, *Reader) (T, error)) (T, error) {
	return query.OrStale(ctx, r.Reader, func(ctx context.Context, inner *query.Reader) (T, error) {
		return read(ctx, &Reader{inner})
	})
}

// NewFeed returns a feed that follows the reader's cache until ctx ends.
func NewFeed(ctx context.Context, reader *Reader) *Feed { return stream.NewFeed(ctx, reader.Reader) }

// ViewOf decodes an update once for all its subscribers. T must be the view of its collection.
func ViewOf[T any](u *Update) *T { return stream.ViewOf[T](u) }

// AddPublisher makes the leader keep the cache current. Watches must wrap the manager's transport.
func AddPublisher(mgr manager.Manager, cache *viewcache.Cache, watches *Watches, log *slog.Logger) error {
	return publish.Add(mgr, cache, watches, log)
}

// View shows a rollout with its target's present counts. Snapshot may be nil.
func View(r *v1alpha1.Rollout, snapshot target.Target, now time.Time) *store.Rollout {
	return view.Rollout(r, adapt(snapshot), now)
}

// SidecarSetView shows a set with the counts of one namespace's pods, or with "" of all.
func SidecarSetView(fleet *sidecar.Fleet, scope string) *store.SidecarSet {
	return view.SidecarSet(fleet, scope)
}

// PoolView shows a pool.
func PoolView(pool *v1alpha1.StandbyPool) *store.StandbyPool { return view.Pool(pool) }

// ClusterView shows a cluster.
func ClusterView(c *v1alpha1.Cluster) *store.Cluster { return view.Cluster(c) }

// PlacementView shows a placement.
func PlacementView(p *v1alpha1.Placement) *store.Placement { return view.Placement(p) }

// BindingView shows a binding.
func BindingView(b *v1alpha1.Binding) *store.Binding { return view.Binding(b) }

// adapter makes a view.Target of a target.Target, which another program may have implemented.
type adapter struct{ target.Target }

func (a adapter) Change() driver.Change { return driver.Change(a.Target.Change()) }

func adapt(snapshot target.Target) view.Target {
	if snapshot == nil {
		return nil
	}
	return adapter{snapshot}
}

package query

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/readside/viewcache"
	"tidegate.dev/tidegate/internal/readside/watermark"
)

// staleSinceKey marks a context that allows stale answers. The value is where OrStale reports that it gave one.
type staleSinceKey struct{}

// AllowStale returns a context in which OrStale may use a cache that is no longer trusted. Afterwards, since gives the
// time from which such an answer may be out of date, or else zero.
func AllowStale(ctx context.Context) (_ context.Context, since func() time.Time) {
	var staleSince atomic.Pointer[time.Time]
	staleSince.Store(&time.Time{})
	return context.WithValue(ctx, staleSinceKey{}, &staleSince), func() time.Time { return *staleSince.Load() }
}

// OrStale makes a read. If Kubernetes is down and the context allows it, the answer is the cache's last, marked as
// stale.
func OrStale[T any](ctx context.Context, r *Reader, read func(context.Context, *Reader) (T, error)) (T, error) {
	staleSince, allowed := ctx.Value(staleSinceKey{}).(*atomic.Pointer[time.Time])
	if !allowed || r.cache == nil {
		return read(ctx, r)
	}
	// During a known outage the stale answer comes first, so that nobody waits for a kube-apiserver that hangs.
	if r.outages.isDown() {
		r.outages.probe()
		if answer, ok := readStale(ctx, r, staleSince, read); ok {
			return answer, nil
		}
	}
	answer, err := read(ctx, r)
	if isOutage(err) && r.outages.isDown() {
		// The failed read may have used up the context's deadline.
		if answer, ok := readStale(context.WithoutCancel(ctx), r, staleSince, read); ok {
			return answer, nil
		}
	}
	return answer, err
}

// readStale makes the read from the cache alone, as that stood when its last lease ended.
func readStale[T any](
	ctx context.Context,
	r *Reader,
	staleSince *atomic.Pointer[time.Time],
	read func(context.Context, *Reader) (T, error),
) (answer T, ok bool) {
	ctx, leaseEnd, err := r.cache.Lapsed(ctx)
	if err != nil || leaseEnd.After(time.Now()) {
		return answer, false
	}
	// If Kubernetes answered long after the lease had ended, the marks of what was shown in between may be gone.
	if leaseEnd.Add(watermark.Retention).Before(r.outages.lastAnswer()) {
		return answer, false
	}
	cacheOnly := *r
	cacheOnly.kube = unreachable{}
	cacheOnly.scope = watermark.IncludingExpired
	answer, err = read(ctx, &cacheOnly)
	if err != nil {
		return answer, false
	}
	since := leaseEnd.Add(-viewcache.LeaseLength).Truncate(time.Second).UTC()
	for _, candidate := range []any{answer, &answer} { // A view is a pointer, and a page is not.
		if markable, ok := candidate.(interface{ MarkStale(time.Time) }); ok {
			markable.MarkStale(since)
		}
	}
	staleSince.Store(&since)
	return answer, true
}

var errDown = errors.New("kubernetes is down")

// unreachable stands in for Kubernetes in a read that must end at the cache.
type unreachable struct{}

func (unreachable) Get(context.Context, client.ObjectKey, client.Object, ...client.GetOption) error {
	return errDown
}

func (unreachable) List(context.Context, client.ObjectList, ...client.ListOption) error {
	return errDown
}

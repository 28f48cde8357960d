package progress

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// downFor is how long after a failure reads do not wait for Kubernetes. It outlasts a probe that hangs.
const downFor = 2 * liveTimeout

var errDown = errors.New("kubernetes is down")

type staleKey struct{}

// AllowStale returns a context in which OrStale may use a cache that is no longer trusted. Afterwards,
// since gives the time from which such an answer may be out of date, or else zero.
func AllowStale(ctx context.Context) (_ context.Context, since func() time.Time) {
	var mark atomic.Pointer[time.Time]
	mark.Store(&time.Time{})
	return context.WithValue(ctx, staleKey{}, &mark), func() time.Time { return *mark.Load() }
}

// OrStale makes a read. If Kubernetes is down and the context allows it, the answer is the cache's last, marked as stale.
func OrStale[T any](ctx context.Context, r *Reader, read func(context.Context, *Reader) (T, error)) (T, error) {
	mark, allowed := ctx.Value(staleKey{}).(*atomic.Pointer[time.Time])
	if !allowed || r.cache == nil {
		return read(ctx, r)
	}
	if r.contact.isDown() {
		r.contact.probe()
		if view, ok := readStale(ctx, r, mark, read); ok {
			return view, nil
		}
	}
	view, err := read(ctx, r)
	if isOutage(err) && r.contact.isDown() {
		if view, ok := readStale(context.WithoutCancel(ctx), r, mark, read); ok {
			return view, nil
		}
	}
	return view, err
}

// readStale refuses a cache whose lease ended long before Kubernetes last answered: this replica no longer knows what it showed in between.
func readStale[T any](
	ctx context.Context,
	r *Reader,
	mark *atomic.Pointer[time.Time],
	read func(context.Context, *Reader) (T, error),
) (view T, ok bool) {
	ctx, ended, err := r.cache.Lapsed(ctx)
	if err != nil || ended.After(time.Now()) || ended.Add(floorMemory).UnixNano() < r.contact.answeredAt.Load() {
		return view, false
	}
	if view, err = read(
		ctx,
		&Reader{kube: absent{}, cache: r.cache, floors: r.floors, shown: r.shown, decoded: r.decoded, lapsed: true},
	); err != nil {
		return view, false
	}
	since := ended.Add(-leaseLength).Truncate(time.Second).UTC()
	for _, candidate := range []any{view, &view} { // A view is a pointer, and a page is not.
		if marked, ok := candidate.(interface{ MarkStale(time.Time) }); ok {
			marked.MarkStale(since)
		}
	}
	mark.Store(&since)
	return view, true
}

// isOutage is false for an answer, such as that an object is missing. A kube-apiserver that is starting refuses everyone.
func isOutage(err error) bool {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		code := status.Status().Code
		return code >= http.StatusInternalServerError || code == http.StatusTooManyRequests ||
			code == http.StatusForbidden ||
			code == http.StatusUnauthorized
	}
	return err != nil && !errors.Is(err, context.Canceled) && !errors.Is(err, ErrBadCursor)
}

// contact knows how the latest reads from Kubernetes went.
type contact struct {
	client.Client
	// These are in Unix nanoseconds.
	answeredAt, failedAt atomic.Int64
	probing              atomic.Bool
}

func (c *contact) Get(
	ctx context.Context,
	key client.ObjectKey,
	object client.Object,
	options ...client.GetOption,
) error {
	return c.note(c.Client.Get(ctx, key, object, options...))
}

func (c *contact) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	return c.note(c.Client.List(ctx, list, options...))
}

func (c *contact) note(err error) error {
	if isOutage(err) {
		c.failedAt.Store(time.Now().UnixNano())
	} else if client.IgnoreNotFound(err) == nil {
		c.answered()
	}
	return err
}

func (c *contact) answered() { c.answeredAt.Store(time.Now().UnixNano()) }

func (c *contact) isDown() bool {
	failedAt := c.failedAt.Load()
	return failedAt > c.answeredAt.Load() && time.Since(time.Unix(0, failedAt)) < downFor
}

// probe finds out in the background whether Kubernetes is back, so that one that hangs holds up no reader.
func (c *contact) probe() {
	if !c.probing.CompareAndSwap(false, true) {
		return
	}
	go func() {
		defer c.probing.Store(false)
		ctx, cancel := context.WithTimeout(context.Background(), liveTimeout)
		defer cancel()
		if c.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &corev1.Namespace{}) != nil {
			sleep(ctx, heartbeat)
		}
	}()
}

// absent stands where Kubernetes would, for a read that must end at the cache.
type absent struct{}

func (absent) Get(context.Context, client.ObjectKey, client.Object, ...client.GetOption) error {
	return errDown
}

func (absent) List(context.Context, client.ObjectList, ...client.ListOption) error { return errDown }

// Package notify tells a webhook when a rollout waits, fails or ends. It runs beside the controller
// of rollouts, so a receiver that is down holds none of them up.
package notify

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tidegate.dev/tidegate/internal/controller/loop"
	"tidegate.dev/tidegate/internal/kube/watch"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	plan "tidegate.dev/tidegate/k8s/plan/rollout"
)

const (
	// annotationNotified has the ID of the last news that was delivered, so a new leader goes on from there.
	annotationNotified = "tidegate.dev/notified"
	// maxAge is how long news is tried. It also keeps old rollouts from being announced when notifications are
	// first turned on.
	maxAge      = time.Hour
	longestWait = 5 * time.Minute
	workers     = 4
)

type reconciler struct {
	kube     client.Client
	receiver *Receiver

	mu sync.Mutex
	// backlogs outlive their rollouts, since one that is being deleted goes the moment that it has ended.
	backlogs map[types.NamespacedName]*backlog
}

// backlog is the undelivered news of one rollout's name. It lasts until the watch shows the annotation, or the
// news is too old.
type backlog struct {
	// rollouts has the latest form of each rollout that has had the name, oldest first.
	rollouts []*v1alpha1.Rollout
	// delivered is ahead of the annotations. Only the worker uses it and retryAt, so they need no lock.
	delivered map[string]bool
	retryAt   time.Time
}

// Add runs the controller in the manager. Kube must have no cache.
func Add(mgr manager.Manager, kube client.Client, receiver *Receiver) error {
	c := &reconciler{kube: kube, receiver: receiver, backlogs: map[types.NamespacedName]*backlog{}}
	return loop.Add(mgr, "notify", workers, c.watch, c)
}

func (c *reconciler) watch(ctx context.Context, informers cache.Cache, changed watch.Changed) error {
	return watch.OnChange(ctx, informers, func(object client.Object) {
		hasBacklog := c.remember(object.(*v1alpha1.Rollout))
		if hasBacklog {
			changed(client.ObjectKeyFromObject(object), 0)
		}
	}, &v1alpha1.Rollout{})
}

func newsOf(r *v1alpha1.Rollout) []plan.News {
	return plan.NewsAfter(r, r.Annotations[annotationNotified], time.Now().Add(-maxAge))
}

// remember puts a rollout's latest form into its name's backlog. Only news starts a backlog.
func (c *reconciler) remember(r *v1alpha1.Rollout) (hasBacklog bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := client.ObjectKeyFromObject(r)
	b := c.backlogs[key]
	switch {
	case b == nil && len(newsOf(r)) == 0:
		return false
	case b == nil:
		c.backlogs[key] = &backlog{rollouts: []*v1alpha1.Rollout{r}, delivered: map[string]bool{}}
	case b.rollouts[len(b.rollouts)-1].UID == r.UID:
		b.rollouts[len(b.rollouts)-1] = r
	default:
		b.rollouts = append(b.rollouts, r)
	}
	return true
}

// pending returns a name's backlog, and those of its rollouts that still show news. If none does, it drops the backlog.
func (c *reconciler) pending(key types.NamespacedName) (b *backlog, rollouts []*v1alpha1.Rollout) {
	c.mu.Lock()
	defer c.mu.Unlock()
	b = c.backlogs[key]
	if b == nil {
		return nil, nil
	}
	for _, r := range b.rollouts {
		if len(newsOf(r)) > 0 {
			rollouts = append(rollouts, r)
		}
	}
	if len(rollouts) == 0 {
		delete(c.backlogs, key)
	}
	return b, rollouts
}

func (c *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	b, rollouts := c.pending(request.NamespacedName)
	if len(rollouts) == 0 {
		return reconcile.Result{}, nil
	}
	for _, r := range rollouts {
		if time.Now().Before(b.retryAt) {
			break
		}
		lastID := c.deliver(ctx, b, r)
		if lastID == "" {
			continue
		}
		if err := c.markNotified(ctx, r, lastID); err != nil {
			return reconcile.Result{}, err
		}
	}
	if b.retryAt.IsZero() {
		// No annotation comes back for a rollout that is gone, so only the age of its news ends its backlog.
		return reconcile.Result{RequeueAfter: maxAge}, nil
	}
	return loop.Result(b.retryAt, nil)
}

// deliver sends a rollout's news in order, and stops at the first that is to be tried again. It returns the ID of
// the last that is done with, or "" if there is none.
func (c *reconciler) deliver(ctx context.Context, b *backlog, r *v1alpha1.Rollout) (lastID string) {
	b.retryAt = time.Time{}
	for _, news := range newsOf(r) {
		id := string(r.UID) + news.ID
		if !b.delivered[id] {
			wait, err := c.receiver.send(ctx, r, news)
			if err != nil {
				slog.WarnContext(ctx, "A notification failed",
					"namespace", r.Namespace, "name", r.Name, "type", news.Type, "willRetry", wait > 0, "error", err)
			}
			if wait > 0 {
				b.retryAt = time.Now().Add(retryDelay(wait, time.Since(news.At.Time)))
				return lastID
			}
			b.delivered[id] = true
		}
		lastID = news.ID
	}
	return lastID
}

// retryDelay backs off with the age of the news, so a restart loses no count of tries. Asked is the least that the
// receiver wants.
func retryDelay(asked, age time.Duration) time.Duration { return min(max(asked, age/4), longestWait) }

func (c *reconciler) markNotified(ctx context.Context, r *v1alpha1.Rollout, id string) error {
	patch := fmt.Appendf(nil, `{"metadata":{"uid":%q,"annotations":{%q:%q}}}`, r.UID, annotationNotified, id)
	err := c.kube.Patch(ctx, r.DeepCopy(), client.RawPatch(types.MergePatchType, patch))
	if apierrors.IsInvalid(err) {
		return nil // The UID in the patch differs, so a later rollout has the name.
	}
	return loop.Real(err)
}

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

	"tidegate.dev/tidegate/internal/kube/watch"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/controller/internal/loop"
	plan "tidegate.dev/tidegate/k8s/plan/rollout"
)

const (
	// annotationTold has the ID of the last news that was delivered, so a new leader goes on from there.
	annotationTold = "tidegate.dev/notified"
	// patience also keeps old rollouts from being announced when notifications are first turned on.
	patience    = time.Hour
	longestWait = 5 * time.Minute
	workers     = 4
)

type reconciler struct {
	kube     client.Client
	receiver *Receiver

	mu sync.Mutex
	// owed outlives the objects: one that is deleted goes the moment that it has ended.
	owed map[types.NamespacedName]*debt
}

// debt is a rollout that has news. It lasts until the watch shows the annotation, or the news is too old.
type debt struct {
	// rollouts has the latest form of each that has had the name, oldest first.
	rollouts []*v1alpha1.Rollout
	// delivered is ahead of the annotations. Only the worker uses it and retryAt.
	delivered map[string]bool
	retryAt   time.Time
}

// Add runs the controller in the manager. Kube must have no cache.
func Add(mgr manager.Manager, kube client.Client, receiver *Receiver) error {
	c := &reconciler{kube: kube, receiver: receiver, owed: map[types.NamespacedName]*debt{}}
	return loop.Add(
		mgr,
		"notify",
		workers,
		func(ctx context.Context, informers cache.Cache, changed watch.Changed) error {
			return watch.OnChange(ctx, informers, func(object client.Object) {
				if c.note(object.(*v1alpha1.Rollout)) {
					changed(client.ObjectKeyFromObject(object), 0)
				}
			}, &v1alpha1.Rollout{})
		},
		c,
	)
}

func newsOf(r *v1alpha1.Rollout) []plan.News {
	return plan.NewsAfter(r, r.Annotations[annotationTold], time.Now().Add(-patience))
}

func (c *reconciler) note(r *v1alpha1.Rollout) (owed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := client.ObjectKeyFromObject(r)
	switch d := c.owed[key]; {
	case d == nil && len(newsOf(r)) == 0:
		return false
	case d == nil:
		c.owed[key] = &debt{rollouts: []*v1alpha1.Rollout{r}, delivered: map[string]bool{}}
	case d.rollouts[len(d.rollouts)-1].UID == r.UID:
		d.rollouts[len(d.rollouts)-1] = r
	default:
		d.rollouts = append(d.rollouts, r)
	}
	return true
}

// due returns the rollouts that still show news, and forgets the name if none does.
func (c *reconciler) due(key types.NamespacedName) (d *debt, rollouts []*v1alpha1.Rollout) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if d = c.owed[key]; d != nil {
		for _, r := range d.rollouts {
			if len(newsOf(r)) > 0 {
				rollouts = append(rollouts, r)
			}
		}
	}
	if len(rollouts) == 0 {
		delete(c.owed, key)
	}
	return d, rollouts
}

func (c *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	d, rollouts := c.due(request.NamespacedName)
	if len(rollouts) == 0 {
		return reconcile.Result{}, nil
	}
	for _, r := range rollouts {
		if time.Now().Before(d.retryAt) {
			break
		}
		if err := c.tell(ctx, d, r); err != nil {
			return reconcile.Result{}, err
		}
	}
	if d.retryAt.IsZero() {
		return reconcile.Result{RequeueAfter: patience}, nil // No annotation comes back for a rollout that is gone.
	}
	return loop.Result(d.retryAt, nil)
}

// tell delivers in order, and stops at the first failure.
func (c *reconciler) tell(ctx context.Context, d *debt, r *v1alpha1.Rollout) error {
	var told string
	d.retryAt = time.Time{}
	for _, news := range newsOf(r) {
		if id := string(r.UID) + news.ID; !d.delivered[id] {
			wait, err := c.receiver.send(ctx, r, news)
			if err != nil {
				slog.WarnContext(
					ctx,
					"A notification failed",
					"namespace",
					r.Namespace,
					"name",
					r.Name,
					"type",
					news.Type,
					"willRetry",
					wait > 0,
					"error",
					err,
				)
			}
			if wait > 0 {
				d.retryAt = time.Now().Add(min(max(wait, time.Since(news.At.Time)/4), longestWait))
				break
			}
			d.delivered[id] = true
		}
		told = news.ID
	}
	if told == "" {
		return nil
	}
	// With its UID, the patch is refused for a later rollout of the same name.
	patch := fmt.Appendf(nil, `{"metadata":{"uid":%q,"annotations":{%q:%q}}}`, r.UID, annotationTold, told)
	err := c.kube.Patch(ctx, r.DeepCopy(), client.RawPatch(types.MergePatchType, patch))
	if apierrors.IsInvalid(err) {
		return nil
	}
	return loop.Real(err)
}

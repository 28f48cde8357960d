package rollout

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"tidegate.dev/tidegate/internal/controller/loop"
	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/kube/watch"
	"tidegate.dev/tidegate/internal/rules"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/controller/checks"
	plan "tidegate.dev/tidegate/k8s/plan/rollout"
)

const (
	workers = 16
	// eventBytes is the most that kube-apiserver takes in an Event's note.
	eventBytes = 1024
)

// Options is what the server's operator has set.
type Options struct {
	Checks checks.Options
	// Retention is how long a rollout is kept after it has ended. 0 keeps it for ever.
	Retention time.Duration
	// SystemNamespace is where the platform's policies are.
	SystemNamespace string
}

// Add runs the controller in the manager, whose cache drivers.Index has prepared. Kube must have no cache.
func Add(mgr manager.Manager, kube client.Client, o Options) error {
	// A check that finishes needs a look at its rollout. No check runs before the watch has started.
	var enqueue watch.Changed
	runner, err := checks.NewRunner(o.Checks, func(key types.NamespacedName) { enqueue(key, 0) })
	if err != nil {
		return err
	}
	c := &reconciler{
		cache:           mgr.GetCache(),
		kube:            kube,
		events:          mgr.GetEventRecorder("tidegate"),
		checks:          runner,
		retention:       o.Retention,
		systemNamespace: o.SystemNamespace,
	}
	start := func(ctx context.Context, informers cache.Cache, changed watch.Changed) error {
		c.lifetime = ctx
		c.startedAt = time.Now()
		enqueue = changed
		return errors.Join(drivers.WatchRollouts(ctx, informers, changed), c.watchRules(ctx, informers, changed))
	}
	return loop.Add(mgr, "rollout", workers, start, c)
}

// watchRules reports the live rollouts that a policy's rules may reach, so that they record those while they wait.
func (c *reconciler) watchRules(ctx context.Context, informers cache.Cache, changed watch.Changed) error {
	return watch.OnChange(ctx, informers, func(policy client.Object) {
		if !rules.Has(policy.(*v1alpha1.RolloutPolicy)) {
			return
		}
		namespace := policy.GetNamespace()
		if namespace == c.systemNamespace {
			namespace = corev1.NamespaceAll
		}
		var list v1alpha1.RolloutList
		// A cached list fails only while the cache stops.
		_ = informers.List(ctx, &list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy)
		for i := range list.Items {
			if r := &list.Items[i]; !r.Status.Phase.Ended() {
				changed(client.ObjectKeyFromObject(r), 0)
			}
		}
	}, &v1alpha1.RolloutPolicy{})
}

func (c *reconciler) emit(r *v1alpha1.Rollout, event plan.Event) {
	kind := corev1.EventTypeNormal
	if event.Warning {
		kind = corev1.EventTypeWarning
	}
	note := strings.ToValidUTF8(event.Message[:min(len(event.Message), eventBytes)], "")
	c.events.Eventf(r, nil, kind, event.Reason, "Rollout", "%s", note)
}

// auditOverride puts an override into the audit log. The API logs its own too, but not one that came with kubectl.
func auditOverride(ctx context.Context, r *v1alpha1.Rollout, entry *v1alpha1.HistoryEntry) {
	slog.InfoContext(ctx, "Audit", "subject", entry.Actor, "operation", "recordOverride",
		"namespace", r.Namespace, "name", r.Name, "action", entry.Action,
		"reason", entry.Reason, "override", rules.Describe(entry.Override))
}

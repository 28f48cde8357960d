package sidecarset

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"tidegate.dev/tidegate/k8s/controller/internal/refusal"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
	"tidegate.dev/tidegate/k8s/target"
)

const (
	writers = 16
	// settlers are fewer, so that upgrades get the larger share of kube-apiserver.
	settlers = 4
	// writesPerStep keeps a large set from holding the worker, and a pause from coming late.
	writesPerStep = 200
	// trustWritten is how long a write whose answer was lost is taken to have happened.
	trustWritten = time.Minute
)

// written holds each pod as we last wrote it, until the cache moves on from the version that we
// replaced. Until then the cache shows the pod as available, and its place in the budget as free.
type written map[types.UID]writtenPod

type writtenPod struct {
	// pod still has the resourceVersion that it replaced.
	pod   *corev1.Pod
	until time.Time
	// refusal is set if the write was refused. The pod is then as it was.
	refusal string
}

func (w written) latest(cached *corev1.Pod) *corev1.Pod {
	if entry, ok := w[cached.UID]; ok && entry.pod.ResourceVersion == cached.ResourceVersion {
		return entry.pod
	}
	delete(w, cached.UID)
	return cached
}

func (w written) refusals() map[types.UID]string {
	refusals := map[types.UID]string{}
	for uid, entry := range w {
		if entry.refusal != "" {
			refusals[uid] = entry.refusal
		}
	}
	return refusals
}

func (w written) expire(now time.Time) {
	maps.DeleteFunc(w, func(_ types.UID, entry writtenPod) bool { return now.After(entry.until) })
}

func (w written) nextExpiry() (at time.Time) {
	for _, entry := range w {
		at = earliest(at, entry.until)
	}
	return at
}

// podWrite is one pod before and after a change.
type podWrite struct{ before, after *corev1.Pod }

// send takes a pod that has changed or gone for no error: its event brings the next try.
func (c *reconciler) send(ctx context.Context, write podWrite) error {
	err := target.PatchPod(ctx, c.kube, write.before, write.after)
	if errors.Is(err, target.ErrStale) {
		return nil
	}
	return err
}

// upgrade writes the pods side by side. One that is refused, such as by an admission policy, is left out for a while.
func (c *reconciler) upgrade(ctx context.Context, fleet *sidecar.Fleet, step *sidecar.Step) error {
	var writes []podWrite
	for _, move := range step.Upgrade {
		if _, pending := c.written[move.UID]; !pending && len(writes) < writesPerStep {
			writes = append(writes, podWrite{move.Pod, fleet.Upgraded(move)})
		}
	}
	if len(writes) == 0 {
		return nil
	}
	// A pause or an abort that the cache has yet to see must not be overrun.
	if err := target.Confirm(ctx, c.kube, fleet.SidecarSet); err != nil {
		return err
	}
	errs := make([]error, len(writes))
	var group errgroup.Group
	group.SetLimit(writers)
	for i, write := range writes {
		c.written[write.after.UID] = writtenPod{pod: write.after, until: fleet.Now.Add(trustWritten)}
		group.Go(func() error {
			errs[i] = c.send(ctx, write)
			return errs[i]
		})
	}
	failed := group.Wait()
	for i, err := range errs {
		if refusal.Is(err) {
			c.written[writes[i].before.UID] = writtenPod{pod: writes[i].before, until: fleet.Now.Add(trustWritten),
				refusal: fmt.Sprintf("kube-apiserver refused the change to %s: %s", writes[i].before.Name, target.WithoutValues(err))}
		}
	}
	return failed
}

// settle queues the writes of Normal. No upgrade waits for them: the budgets go by the containers.
func (c *reconciler) settle(fleet *sidecar.Fleet, step *sidecar.Step) {
	for _, m := range step.Settle {
		if _, pending := c.written[m.UID]; !pending && len(c.settling) < cap(c.settling) {
			write := podWrite{m.Pod, fleet.Settled(m)}
			c.written[m.UID] = writtenPod{pod: write.after, until: fleet.Now.Add(trustWritten)}
			c.settling <- write
		}
	}
}

// writeSettled leaves a write that fails to the plan that follows trustWritten.
func (c *reconciler) writeSettled(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case write := <-c.settling:
			if err := c.send(ctx, write); err != nil && ctx.Err() == nil {
				log.FromContext(ctx).Error(err, "A pod could not be marked Normal", "pod", client.ObjectKeyFromObject(write.after))
			}
		}
	}
}

package sidecarset

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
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

// unlessStale takes a pod that has changed or gone for no error: its event brings the next try.
func unlessStale(err error) error {
	if errors.Is(err, write.ErrStale) || apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// reopen puts drained pods back in service. The writes are not remembered, because the budgets wait for the kubelet.
func (c *reconciler) reopen(ctx context.Context, fleet *sidecar.Fleet, step *sidecar.Step) error {
	var group errgroup.Group
	group.SetLimit(writers)
	for _, m := range step.Reopen {
		group.Go(func() error {
			return unlessStale(
				write.NewExecutor(
					c.kube,
				).Do(
					ctx,
					write.SetConditions{
						Pod:        m.Pod,
						Conditions: []corev1.PodCondition{fleet.ReopenedGate(step, m)},
					},
				).Err,
			)
		})
	}
	return group.Wait()
}

// moveWrite is the next write of a move: the one that closes the pod's gate, or the one that changes its images.
type moveWrite struct {
	sidecar.Move
	drains bool
}

// upgrade writes the pods side by side. One that is refused, such as by an admission policy, is left out for a while.
func (c *reconciler) upgrade(ctx context.Context, fleet *sidecar.Fleet, step *sidecar.Step) error {
	var writes []moveWrite
	for i, move := range slices.Concat(step.Upgrade, step.Drain) {
		if _, pending := c.written[move.UID]; !pending && len(writes) < writesPerStep {
			writes = append(writes, moveWrite{Move: move, drains: i >= len(step.Upgrade)})
		}
	}
	if len(writes) == 0 {
		return nil
	}
	// A pause or an abort that the cache has yet to see must not be overrun.
	if err := write.Confirm(ctx, c.kube, fleet.SidecarSet); err != nil {
		return err
	}
	results := make([]writtenPod, len(writes))
	var group errgroup.Group
	group.SetLimit(writers)
	for i, change := range writes {
		group.Go(func() (err error) {
			results[i], err = c.move(ctx, fleet, change)
			return err
		})
	}
	failed := group.Wait()
	for _, result := range results {
		c.written[result.pod.UID] = result
	}
	return failed
}

// move makes one write, and returns what to take the pod for until the cache shows it.
func (c *reconciler) move(ctx context.Context, fleet *sidecar.Fleet, change moveWrite) (writtenPod, error) {
	until := time.Now().Add(trustWritten)
	refused := func(what string, err error) (writtenPod, error) {
		why := what + ": " + write.WithoutValues(err)
		return writtenPod{pod: change.Pod, until: until, refusal: why}, unlessStale(err)
	}
	previous, next := change.Change()
	images, err := c.admission.Images(ctx, change.Pod, previous, next)
	if err != nil {
		return refused("the image that a new pod would get is not known for "+change.Name, err)
	}
	change.Admitted = &sidecar.AdmittedImages{ByContainer: images}
	after := fleet.Upgraded(change.Move)
	if change.drains {
		// A pod is not taken out of service for a change that would then be refused.
		err = write.NewExecutor(client.NewDryRunClient(c.kube)).Do(ctx, write.PodPatch(change.Pod, after)).Err
		after = fleet.Drained(change.Member)
		if err == nil {
			err = write.NewExecutor(
				c.kube,
			).Do(
				ctx,
				write.SetConditions{
					Pod:        change.Pod,
					Conditions: []corev1.PodCondition{sidecar.ConditionOf(after, fleet.Gate())},
				},
			).Err
		}
	} else {
		err = write.NewExecutor(c.kube).Do(ctx, write.PodPatch(change.Pod, after)).Err
	}
	if write.IsRefusal(err) {
		return refused("kube-apiserver refused the change to "+change.Name, err)
	}
	return writtenPod{pod: after, until: until}, unlessStale(err)
}

// settle queues the writes of Normal. No upgrade waits for them: the budgets go by the containers.
func (c *reconciler) settle(fleet *sidecar.Fleet, step *sidecar.Step) {
	for _, m := range step.Settle {
		if _, pending := c.written[m.UID]; !pending && len(c.settling) < cap(c.settling) {
			change := podWrite{m.Pod, fleet.Settled(m)}
			c.written[m.UID] = writtenPod{pod: change.after, until: fleet.Now.Add(trustWritten)}
			c.settling <- change
		}
	}
}

// writeSettled leaves a write that fails to the plan that follows trustWritten.
func (c *reconciler) writeSettled(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case change := <-c.settling:
			err := write.NewExecutor(c.kube).Do(ctx, write.PodPatch(change.before, change.after)).Err
			if unlessStale(err) != nil && ctx.Err() == nil {
				log.FromContext(
					ctx,
				).Error(
					err,
					"A pod could not be marked Normal",
					"pod",
					client.ObjectKeyFromObject(change.after),
				)
			}
		}
	}
}

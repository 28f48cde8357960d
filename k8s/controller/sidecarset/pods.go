package sidecarset

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"tidegate.dev/tidegate/internal/controller/loop"
	"tidegate.dev/tidegate/internal/kube/podinfo"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
)

const (
	// parallelWrites is how many pods a step writes at once.
	parallelWrites = 16
	// settleWriters are fewer, so that upgrades get the larger share of kube-apiserver.
	settleWriters = 4
	// writesPerStep keeps a large set from holding the worker, and a pause from coming late.
	writesPerStep = 200
)

// reopen puts drained pods back in service. These writes are not kept as pending, because the budgets count such a pod
// as unavailable until its kubelet has reported it ready.
func (r *reconciler) reopen(ctx context.Context, fleet *sidecar.Fleet, step *sidecar.Step) error {
	var group errgroup.Group
	group.SetLimit(parallelWrites)
	for _, m := range step.Reopen {
		open := setGate(m.Pod, fleet.ReopenedGate(step, m))
		group.Go(func() error { return loop.Real(r.executor.Do(ctx, open).Err) })
	}
	return group.Wait()
}

func setGate(pod *corev1.Pod, gate corev1.PodCondition) write.SetConditions {
	return write.SetConditions{Pod: pod, Conditions: []corev1.PodCondition{gate}}
}

// dueMove is a move whose next write is due.
type dueMove struct {
	sidecar.Move
	// drain is true if that write closes the pod's gate, and false if it changes the images.
	drain bool
}

// dueMoves returns the step's moves that have no write pending, as many as one step makes.
func (r *reconciler) dueMoves(step *sidecar.Step) (due []dueMove) {
	add := func(move sidecar.Move, drain bool) {
		if !r.pending.has(move.UID) && len(due) < writesPerStep {
			due = append(due, dueMove{Move: move, drain: drain})
		}
	}
	for _, move := range step.Upgrade {
		add(move, false)
	}
	for _, move := range step.Drain {
		add(move, true)
	}
	return due
}

// move drains and upgrades the step's pods side by side. It returns write.ErrStale if the set has changed.
func (r *reconciler) move(ctx context.Context, fleet *sidecar.Fleet, step *sidecar.Step) error {
	moves := r.dueMoves(step)
	if len(moves) == 0 {
		return nil
	}
	// A pause or an abort that the cache has yet to see must not be overrun.
	if err := write.Confirm(ctx, r.kube, fleet.SidecarSet); err != nil {
		return err
	}

	results := make([]pendingWrite, len(moves))
	var group errgroup.Group
	group.SetLimit(parallelWrites)
	for i, move := range moves {
		group.Go(func() (err error) {
			results[i], err = r.moveOne(ctx, fleet, move)
			return loop.Real(err)
		})
	}
	err := group.Wait()
	for _, result := range results {
		r.pending[result.pod.UID] = result
	}
	return err
}

// moveOne makes one pod's write, and returns what to take the pod for until the cache shows it. After any error but a
// refusal that is the changed pod, since the write may have happened.
func (r *reconciler) moveOne(ctx context.Context, fleet *sidecar.Fleet, move dueMove) (pendingWrite, error) {
	result := pendingWrite{pod: move.Pod, expiresAt: time.Now().Add(pendingLife)}
	previous, next := move.Change()
	images, err := r.admission.Images(ctx, move.Pod, previous, next)
	if err != nil {
		result.refusal = "the image that a new pod would get is not known for " + move.Name + ": " +
			write.WithoutValues(err)
		return result, err
	}
	move.Admitted = &sidecar.AdmittedImages{ByContainer: images}

	changed, writes := writesFor(fleet, move)
	for _, w := range writes {
		err = r.executor.Do(ctx, w).Err
		if err != nil {
			break
		}
	}
	if write.IsRefusal(err) {
		result.refusal = "kube-apiserver refused the change to " + move.Name + ": " + write.WithoutValues(err)
		return result, err
	}
	result.pod = changed
	return result, err
}

// writesFor returns the writes of a move in order, and the pod as it is after them.
func writesFor(fleet *sidecar.Fleet, move dueMove) (*corev1.Pod, []write.Write) {
	upgraded := fleet.Upgraded(move.Move)
	changeImages := write.PodPatch(move.Pod, upgraded)
	if !move.drain {
		return upgraded, []write.Write{changeImages}
	}
	// The dry run keeps a pod from being taken out of service for a change that would then be refused.
	changeImages.DryRun = true
	drained := fleet.Drained(move.Member)
	closeGate := setGate(move.Pod, podinfo.Condition(drained, fleet.Gate()))
	return drained, []write.Write{changeImages, closeGate}
}

// settle queues the writes that mark pods as Normal. No upgrade waits for them, because the budgets go by the
// containers. The pods for which the queue has no room are left to a later step.
func (r *reconciler) settle(fleet *sidecar.Fleet, step *sidecar.Step) {
	for _, m := range step.Settle {
		if r.pending.has(m.UID) || len(r.settleQueue) == cap(r.settleQueue) {
			continue
		}
		settled := fleet.Settled(m)
		r.pending[m.UID] = pendingWrite{pod: settled, expiresAt: fleet.Now.Add(pendingLife)}
		r.settleQueue <- write.PodPatch(m.Pod, settled)
	}
}

// writeSettled works through the queue. A write that fails is planned again when its pending entry has expired.
func (r *reconciler) writeSettled(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case patch := <-r.settleQueue:
			err := r.executor.Do(ctx, patch).Err
			if loop.Real(err) != nil && ctx.Err() == nil {
				pod := client.ObjectKeyFromObject(patch.After)
				log.FromContext(ctx).Error(err, "A pod could not be marked Normal", "pod", pod)
			}
		}
	}
}

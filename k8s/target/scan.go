package target

import (
	"context"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

const (
	podsPerRead = 250
	// ownReads is how many workloads of a namespace always read their own pods.
	ownReads = 3
)

// EachPod lists pods from kube-apiserver a part at a time, so that their number costs no memory.
func EachPod(ctx context.Context, reader client.Reader, each func(*corev1.Pod), options ...client.ListOption) error {
	for next := ""; ; {
		var part corev1.PodList
		if err := reader.List(
			ctx,
			&part,
			append([]client.ListOption{client.Limit(podsPerRead), client.Continue(next)}, options...)...); err != nil {
			return err
		}
		for i := range part.Items {
			each(&part.Items[i])
		}
		if next = part.Continue; next == "" {
			return nil
		}
	}
}

// CountPods counts a namespace's pods by reading one. If kube-apiserver does not tell, they are math.MaxInt32.
func CountPods(ctx context.Context, reader client.Reader, namespace string) (int64, error) {
	var first corev1.PodList
	if err := reader.List(ctx, &first, client.InNamespace(namespace), client.Limit(1)); err != nil {
		return 0, err
	}
	if first.Continue != "" && first.RemainingItemCount == nil {
		return math.MaxInt32, nil
	}
	return int64(len(first.Items)) + ptr.Deref(first.RemainingItemCount, 0), nil
}

// Scan is Load from kube-apiserver for a caller who only shows the target. It passes the pods to
// see, which may be nil, and keeps none: the result has no Pods, and must not Plan.
func Scan(
	ctx context.Context,
	reader client.Reader,
	r *v1alpha1.Rollout,
	now time.Time,
	see func(Pod),
) (Target, error) {
	source := Live(reader)
	source.passing, source.see = true, see
	return Load(ctx, source, r, now)
}

// ScanAll scans the targets of rollouts of one namespace.
func ScanAll(ctx context.Context, reader client.Reader, rollouts []*v1alpha1.Rollout, now time.Time) ([]Target, error) {
	source := Live(reader)
	source.passing = true
	scanned := make([]Target, len(rollouts))
	var begun []begunWorkload
	for i, r := range rollouts {
		kind, err := newWorkload(r.Spec.Target.Kind)
		if err != nil {
			if scanned[i], err = Load(ctx, source, r, now); err != nil {
				return nil, err
			}
			continue
		}
		w := &heldWorkload{workload: kind, rollout: r, now: now}
		owners, err := w.begin(ctx, source)
		if err != nil {
			return nil, unread(r, err)
		}
		scanned[i], begun = w, append(begun, begunWorkload{w, owners})
	}
	if err := source.addPods(
		ctx,
		slices.DeleteFunc(slices.Clone(begun), func(w begunWorkload) bool { return len(w.owners) == 0 }),
	); err != nil {
		return nil, err
	}
	for _, w := range begun {
		w.finish(ctx, source)
	}
	return scanned, nil
}

type begunWorkload struct {
	*heldWorkload
	owners []types.UID
}

// addPods makes one pass over the workloads' namespace, if they are many, and that takes fewer reads or most of its pods are theirs.
func (s Source) addPods(ctx context.Context, workloads []begunWorkload) error {
	if len(workloads) > ownReads {
		namespace, theirs, byOwner := workloads[0].rollout.Namespace, int64(0), map[types.UID][]begunWorkload{}
		for _, w := range workloads {
			theirs += int64(w.seen.Size)
			for _, owner := range w.owners {
				byOwner[owner] = append(byOwner[owner], w)
			}
		}
		all, err := CountPods(ctx, s.dependents, namespace)
		if err != nil {
			return err
		}
		if all <= max(podsPerRead*int64(len(workloads)), 2*theirs) {
			return EachPod(ctx, s.dependents, func(pod *corev1.Pod) {
				for _, w := range byOwner[ownerOf(pod)] {
					w.workload.addPod(s, w.heldWorkload, pod)
				}
			}, client.InNamespace(namespace))
		}
	}
	for _, w := range workloads {
		if err := w.addOwnPods(ctx, s, w.owners); err != nil {
			return unread(w.rollout, err)
		}
	}
	return nil
}

package target

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

const (
	podsPerRead = 250
	// ownReads is how many workloads of a namespace read their own pods. For more, one pass over the namespace is cheaper.
	ownReads = 3
)

// EachPod lists pods from kube-apiserver a part at a time, so that their number costs no memory.
func EachPod(ctx context.Context, reader client.Reader, each func(*corev1.Pod), options ...client.ListOption) error {
	for next := ""; ; {
		var part corev1.PodList
		if err := reader.List(ctx, &part, append([]client.ListOption{client.Limit(podsPerRead), client.Continue(next)}, options...)...); err != nil {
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

// Scan is Load from kube-apiserver for a caller who only shows the target. It passes the pods to
// see, which may be nil, and keeps none: the result has no Pods, and must not Plan.
func Scan(ctx context.Context, reader client.Reader, r *v1alpha1.Rollout, now time.Time, see func(Pod)) (Target, error) {
	source := Live(reader)
	source.passing, source.see = true, see
	return Load(ctx, source, r, now)
}

// ScanAll scans the targets of rollouts of one namespace.
func ScanAll(ctx context.Context, reader client.Reader, rollouts []*v1alpha1.Rollout, now time.Time) ([]Target, error) {
	source := Live(reader)
	source.passing = true
	scanned, byOwner := make([]Target, len(rollouts)), map[types.UID][]*heldWorkload{}
	var waiting []*heldWorkload
	for i, r := range rollouts {
		kind, err := newWorkload(r.Spec.Target.Kind)
		if err != nil || len(rollouts) <= ownReads {
			if scanned[i], err = Load(ctx, source, r, now); err != nil {
				return nil, err
			}
			continue
		}
		w := &heldWorkload{workload: kind, rollout: r, now: now}
		owners, err := w.begin(ctx, source)
		if err != nil {
			return nil, err
		}
		for _, owner := range owners {
			byOwner[owner] = append(byOwner[owner], w)
		}
		scanned[i], waiting = w, append(waiting, w)
	}
	if len(byOwner) > 0 {
		if err := EachPod(ctx, reader, func(pod *corev1.Pod) {
			for _, w := range byOwner[ownerOf(pod)] {
				w.workload.addPod(source, w, pod)
			}
		}, client.InNamespace(rollouts[0].Namespace)); err != nil {
			return nil, err
		}
	}
	for _, w := range waiting {
		w.finish(ctx, source)
	}
	return scanned, nil
}

package workload

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/read"
)

// fewWorkloads is up to how many workloads always list their own pods.
const fewWorkloads = 3

// GatherPods reads from kube-apiserver the pods of several workloads of one namespace. Where it is cheaper than a
// list for each, it makes one pass over the namespace.
func GatherPods(ctx context.Context, kube client.Reader, partials []*Partial) error {
	var needy []*Partial
	for _, partial := range partials {
		if len(partial.owners) > 0 {
			needy = append(needy, partial)
		}
	}
	onePass, err := isOnePassCheaper(ctx, kube, needy)
	if err != nil {
		return err
	}
	if onePass {
		return gatherInOnePass(ctx, kube, needy)
	}
	for _, partial := range needy {
		if err := partial.gatherPods(ctx, read.Live(kube)); err != nil {
			return fmt.Errorf("reading %s: %w", partial.snapshot.Rollout.Spec.Target, err)
		}
	}
	return nil
}

// isOnePassCheaper is true if the pass takes no more requests, or if at least half of what it reads is needed.
func isOnePassCheaper(ctx context.Context, kube client.Reader, partials []*Partial) (bool, error) {
	if len(partials) <= fewWorkloads {
		return false, nil
	}
	all, err := read.CountPods(ctx, kube, partials[0].snapshot.Rollout.Namespace)
	if err != nil {
		return false, err
	}
	var needed int64
	for _, partial := range partials {
		needed += int64(partial.snapshot.Seen.Size)
	}
	return all <= read.PageSize*int64(len(partials)) || all <= 2*needed, nil
}

func gatherInOnePass(ctx context.Context, kube client.Reader, partials []*Partial) error {
	// Several rollouts may have the same target.
	byOwner := map[types.UID][]*Snapshot{}
	for _, partial := range partials {
		for _, owner := range partial.owners {
			byOwner[owner] = append(byOwner[owner], partial.snapshot)
		}
	}
	add := func(pod *corev1.Pod) {
		for _, snapshot := range byOwner[read.OwnerOf(pod)] {
			snapshot.mechanism.AddPod(pod)
		}
	}
	return read.EachPod(ctx, kube, add, client.InNamespace(partials[0].snapshot.Rollout.Namespace))
}

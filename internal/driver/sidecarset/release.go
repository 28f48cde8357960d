package sidecarset

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/internal/sidecars"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
)

// GatherRelease implements driver.Driver.
func (Driver) GatherRelease(
	ctx context.Context, kube client.Reader, key client.ObjectKey, keep bool,
) (*driver.Release, error) {
	var set v1alpha1.SidecarSet
	if err := kube.Get(ctx, key, &set); err != nil {
		return nil, err
	}
	fleet, err := sidecars.LoadFleet(ctx, read.Live(kube), &set, time.Now())
	if err != nil {
		return nil, err
	}
	if set.Labels[v1alpha1.LabelHold] == "" || fleet.Stable == nil {
		return nil, driver.ErrNotHeld
	}
	return describeRelease(&set, fleet, keep), nil
}

func describeRelease(set *v1alpha1.SidecarSet, fleet *sidecar.Fleet, keep bool) *driver.Release {
	stays := fleet.Stable
	if keep && fleet.Hold != nil {
		stays = fleet.Next
	}
	var outdated int32
	for i := range fleet.Members {
		if m := &fleet.Members[i]; m.Fits(stays) && !m.Runs(stays) {
			outdated++
		}
	}
	size := int32(len(fleet.Members))
	return &driver.Release{
		Rollout:     driver.HolderOf(set),
		Images:      stays.Images(),
		Outdated:    outdated,
		Size:        size,
		Consequence: fmt.Sprintf("a server upgrades %d of its %d pods in place, once one runs.", outdated, size),
		Planner:     driver.OneWrite{Write: release(set, fleet.Hold, keep)},
		Keep:        keep,
	}
}

// openGates opens a set's readiness gate in each pod that it keeps out of service, however far the pod's upgrade is.
func openGates(ctx context.Context, kube client.Client, set client.ObjectKey, dryRun bool) (pods int, err error) {
	writes, err := gatherGateWrites(ctx, kube, set)
	if dryRun {
		return len(writes), err
	}
	// The gates that were found are opened even if the list broke off.
	failures := []error{err}
	executor := write.NewExecutor(kube)
	for _, open := range writes {
		result := executor.Do(ctx, open)
		if result.Err != nil && !errors.Is(result.Err, write.ErrStale) {
			pod := client.ObjectKeyFromObject(open.Pod)
			failures = append(failures, fmt.Errorf("opening the readiness gate of pod %s: %w", pod, result.Err))
		}
	}
	return len(writes), errors.Join(failures...)
}

func gatherGateWrites(ctx context.Context, kube client.Reader, set client.ObjectKey) ([]write.SetConditions, error) {
	var writes []write.SetConditions
	add := func(pod *corev1.Pod) {
		gate, isClosed := sidecar.UnopenedGateOf(pod, set.Namespace, set.Name)
		if !isClosed {
			return
		}
		anyVersion := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}}
		open := []corev1.PodCondition{sidecar.OpenGate(gate, time.Now())}
		writes = append(writes, write.SetConditions{Pod: anyVersion, Conditions: open})
	}
	// A platform-wide set has pods in any namespace. Someone who may list only their own has no such set.
	err := read.EachPod(ctx, kube, add)
	if apierrors.IsForbidden(err) {
		err = read.EachPod(ctx, kube, add, client.InNamespace(set.Namespace))
	}
	return writes, err
}

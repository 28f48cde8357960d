package target

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
)

// SetPodConditions writes conditions into a pod's status, or returns ErrStale if the pod has changed in any way.
// So of a write that opens a gate and one that changes an image behind it, exactly one wins.
func SetPodConditions(
	ctx context.Context, kube client.Client, pod *corev1.Pod, conditions ...corev1.PodCondition,
) error {
	body, err := json.Marshal(map[string]any{
		"metadata": metav1.ObjectMeta{ResourceVersion: pod.ResourceVersion},
		"status":   map[string]any{"conditions": conditions},
	})
	if err != nil {
		return err
	}
	reply := &corev1.Pod{}
	reply.Namespace, reply.Name = pod.Namespace, pod.Name
	change := client.RawPatch(types.StrategicMergePatchType, body)
	return asStale(kube.Status().Patch(ctx, reply, change, client.FieldOwner(fieldManager)))
}

// WatchGates reports a pod with an unopened readiness gate of a sidecar set whenever it changes, or a set or a
// namespace does.
func WatchGates(ctx context.Context, c cache.Cache, changed Changed) error {
	return OnChange(ctx, c, func(object client.Object) {
		if pod, isPod := object.(*corev1.Pod); isPod {
			if len(sidecar.UnopenedGates(pod)) > 0 {
				changed(client.ObjectKeyFromObject(pod), 0)
			}
			return
		}
		var pods corev1.PodList
		// A cached list fails only while the cache stops.
		_ = c.List(ctx, &pods, client.MatchingFields{gateIndex: unopened}, client.UnsafeDisableDeepCopy)
		for i := range pods.Items {
			changed(client.ObjectKeyFromObject(&pods.Items[i]), burst)
		}
	}, &corev1.Pod{}, &v1alpha1.SidecarSet{}, &corev1.Namespace{})
}

// ReleaseGates opens a sidecar set's readiness gate in each pod that it keeps out of service, whatever the pod's
// upgrade has come to, and returns how many those are. It needs neither a controller nor the set.
func ReleaseGates(ctx context.Context, kube client.Client, set client.ObjectKey, dryRun bool) (pods int, err error) {
	var failures []error
	open := func(pod *corev1.Pod) {
		gate, gated := sidecar.UnopenedGateOf(pod, set.Namespace, set.Name)
		if !gated {
			return
		}
		pods++
		if dryRun {
			return
		}
		anyVersion := &corev1.Pod{}
		anyVersion.Namespace, anyVersion.Name = pod.Namespace, pod.Name
		err := SetPodConditions(ctx, kube, anyVersion, sidecar.OpenGate(gate, time.Now()))
		if err != nil && !errors.Is(err, ErrStale) {
			failures = append(failures,
				fmt.Errorf("opening the readiness gate of pod %s/%s: %w", pod.Namespace, pod.Name, err))
		}
	}
	// A platform-wide set has pods in any namespace. Someone who may list only their own has no such set.
	err = EachPod(ctx, kube, open)
	if apierrors.IsForbidden(err) {
		err = EachPod(ctx, kube, open, client.InNamespace(set.Namespace))
	}
	return pods, errors.Join(append(failures, err)...)
}

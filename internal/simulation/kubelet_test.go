package simulation

import (
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// The startup times of broken images. The first runs but never gets ready, and the second cannot be pulled.
const (
	never      = 1000 * time.Hour
	unpullable = 2 * never
)

// kubelet models the kubelets of Kubernetes 1.34. Until it has synced a pod, the pod's status stays as it was.
type kubelet struct {
	store *store
	// startup is how long each image needs to get ready, by its name without a digest.
	startup map[string]time.Duration
	// failingUntil has the pods whose first container fails its readiness probe for a while.
	failingUntil map[types.UID]time.Time
	started      int
}

func newKubelet(s *store) *kubelet {
	return &kubelet{store: s, startup: map[string]time.Duration{}, failingUntil: map[types.UID]time.Time{}}
}

func (k *kubelet) syncAll() {
	for _, pod := range all[*corev1.Pod](k.store) {
		k.sync(pod)
	}
}

// blip makes a pod unready for a few seconds.
func (k *kubelet) blip(pod *corev1.Pod) {
	k.failingUntil[pod.UID] = k.store.now.Add(3 * time.Second)
	k.sync(pod)
}

// sync replaces the containers whose image has changed, and reports the pod's status.
func (k *kubelet) sync(stored *corev1.Pod) {
	if k.isUpToDate(stored) {
		return
	}
	pod := shallow(stored)
	pod.Status = *stored.Status.DeepCopy()
	status := &pod.Status
	if status.StartTime == nil {
		status.StartTime = new(metav1.NewTime(k.store.now))
		status.Phase = corev1.PodRunning
		status.ContainerStatuses = make([]corev1.ContainerStatus, len(pod.Spec.Containers))
	}
	status.ObservedGeneration = pod.Generation
	for i := range pod.Spec.Containers {
		if container := &pod.Spec.Containers[i]; status.ContainerStatuses[i].Image != container.Image {
			k.replace(&status.ContainerStatuses[i], container)
		}
		status.ContainerStatuses[i].Ready = k.passesProbe(pod, i)
	}
	unready := whyUnready(pod)
	k.setCondition(pod, corev1.ContainersReady, unready != reasonContainers, "")
	k.setCondition(pod, corev1.PodReady, unready == "", unready)
	k.store.updateStatus(pod)
}

func (k *kubelet) isUpToDate(pod *corev1.Pod) bool {
	if pod.Status.ObservedGeneration != pod.Generation {
		return false
	}
	for i := range pod.Status.ContainerStatuses {
		if pod.Status.ContainerStatuses[i].Ready != k.passesProbe(pod, i) {
			return false
		}
	}
	return conditionOf(pod, corev1.PodReady).Reason == whyUnready(pod)
}

func (k *kubelet) replace(status *corev1.ContainerStatus, container *corev1.Container) {
	now := metav1.NewTime(k.store.now)
	if status.State.Running != nil {
		stopped := &corev1.ContainerStateTerminated{ContainerID: status.ContainerID, FinishedAt: now}
		status.LastTerminationState.Terminated = stopped
	}
	status.Name = container.Name
	status.Image = container.Image
	if k.startup[withoutDigest(container.Image)] == unpullable {
		status.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff"}}
		return
	}
	if status.ContainerID != "" {
		status.RestartCount++
	}
	k.started++
	status.ContainerID = "container-" + strconv.Itoa(k.started)
	status.State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}}
}

func (k *kubelet) passesProbe(pod *corev1.Pod, container int) bool {
	status := &pod.Status.ContainerStatuses[container]
	if status.State.Running == nil || (container == 0 && k.store.now.Before(k.failingUntil[pod.UID])) {
		return false
	}
	readyAt := status.State.Running.StartedAt.Add(k.startup[withoutDigest(status.Image)])
	return !k.store.now.Before(readyAt)
}

const (
	reasonContainers = "ContainersNotReady"
	reasonGates      = "ReadinessGatesNotReady"
)

func whyUnready(pod *corev1.Pod) string {
	for i := range pod.Status.ContainerStatuses {
		if !pod.Status.ContainerStatuses[i].Ready {
			return reasonContainers
		}
	}
	if hasClosedGate(pod) {
		return reasonGates
	}
	return ""
}

func (k *kubelet) setCondition(pod *corev1.Pod, kind corev1.PodConditionType, isTrue bool, reason string) {
	status := corev1.ConditionFalse
	if isTrue {
		status = corev1.ConditionTrue
	}
	if conditionOf(pod, kind) == &noCondition {
		pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: kind})
	}
	condition := conditionOf(pod, kind)
	if condition.Status != status {
		condition.LastTransitionTime = metav1.NewTime(k.store.now)
	}
	condition.Status = status
	condition.Reason = reason
}

// The models and the checks read a pod with the functions below, and never with those that are under test.

var noCondition corev1.PodCondition

func conditionOf(pod *corev1.Pod, kind corev1.PodConditionType) *corev1.PodCondition {
	for i := range pod.Status.Conditions {
		if condition := &pod.Status.Conditions[i]; condition.Type == kind {
			return condition
		}
	}
	return &noCondition
}

func hasClosedGate(pod *corev1.Pod) bool {
	for _, gate := range pod.Spec.ReadinessGates {
		if conditionOf(pod, gate.ConditionType).Status != corev1.ConditionTrue {
			return true
		}
	}
	return false
}

func isReady(pod *corev1.Pod) bool {
	return conditionOf(pod, corev1.PodReady).Status == corev1.ConditionTrue
}

func readySince(pod *corev1.Pod) time.Time {
	return conditionOf(pod, corev1.PodReady).LastTransitionTime.Time
}

func isAvailable(pod *corev1.Pod, minReadySeconds int32, now time.Time) bool {
	return isReady(pod) && now.Unix()-readySince(pod).Unix() >= int64(minReadySeconds)
}

func withoutDigest(image string) string {
	name, _, _ := strings.Cut(image, "@")
	return name
}

// Package podinfo has accessors for the parts of a pod.
package podinfo

import (
	"encoding/json"
	"maps"

	"github.com/distribution/reference"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Container returns the container or init container with that name, or nil. It points into the pod.
func Container(pod *corev1.Pod, name string) *corev1.Container {
	for _, list := range [][]corev1.Container{pod.Spec.Containers, pod.Spec.InitContainers} {
		for i := range list {
			if list[i].Name == name {
				return &list[i]
			}
		}
	}
	return nil
}

// Status returns the status of the container or init container with that name, or nil. It points into the pod.
func Status(pod *corev1.Pod, name string) *corev1.ContainerStatus {
	for _, list := range [][]corev1.ContainerStatus{pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses} {
		for i := range list {
			if list[i].Name == name {
				return &list[i]
			}
		}
	}
	return nil
}

// Condition returns the pod's condition of a type, or the zero condition if it has none.
func Condition(pod *corev1.Pod, conditionType corev1.PodConditionType) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == conditionType {
			return condition
		}
	}
	return corev1.PodCondition{}
}

// IsTrue reports whether the pod has the condition with the status True.
func IsTrue(pod *corev1.Pod, conditionType corev1.PodConditionType) bool {
	return Condition(pod, conditionType).Status == corev1.ConditionTrue
}

// IsReady reports whether the pod's Ready condition is true.
func IsReady(pod *corev1.Pod) bool { return IsTrue(pod, corev1.PodReady) }

// ReasonGatesNotReady is a kubelet's reason for the Ready condition of a pod that only its readiness gates hold back.
const ReasonGatesNotReady = "ReadinessGatesNotReady"

// IsReadyButForGates reports whether the pod is ready, or would be if its readiness gates were open.
func IsReadyButForGates(pod *corev1.Pod) bool {
	ready := Condition(pod, corev1.PodReady)
	return ready.Status == corev1.ConditionTrue || ready.Reason == ReasonGatesNotReady
}

// Active is false for a pod that is terminating, evicted or finished.
func Active(pod *corev1.Pod) bool {
	ended := pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
	return pod.DeletionTimestamp == nil && !ended
}

// Entries reads an annotation that holds a JSON object. One that holds anything else counts as empty, since whoever
// creates a pod can write it.
func Entries[T any](pod *corev1.Pod, annotation string) map[string]T {
	text := pod.Annotations[annotation]
	if text == "" {
		return nil
	}
	var entries map[string]T
	if err := json.Unmarshal([]byte(text), &entries); err != nil {
		return nil
	}
	return entries
}

// SetEntry adds or replaces one entry of such an annotation.
func SetEntry[T any](pod *corev1.Pod, annotation, key string, entry T) {
	entries := map[string]T{}
	maps.Copy(entries, Entries[T](pod, annotation))
	entries[key] = entry
	SetJSON(pod, annotation, entries)
}

// DeleteEntry removes one entry of such an annotation, and with the last entry the annotation itself.
func DeleteEntry[T any](pod *corev1.Pod, annotation, key string) {
	entries := Entries[T](pod, annotation)
	delete(entries, key)
	if len(entries) == 0 {
		delete(pod.Annotations, annotation)
		return
	}
	SetJSON(pod, annotation, entries)
}

// SetJSON stores a value in an annotation. The value must be of a type that always marshals.
func SetJSON(pod *corev1.Pod, annotation string, value any) {
	text, _ := json.Marshal(value)
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, annotation, string(text))
}

// SameImage compares two images in their fully qualified form, which is how a runtime reports them.
func SameImage(a, b string) bool {
	normal := func(image string) string {
		if named, err := reference.ParseDockerRef(image); err == nil {
			return named.String()
		}
		return image
	}
	return a == b || normal(a) == normal(b)
}

package sidecar

import (
	corev1 "k8s.io/api/core/v1"

	"tidegate.dev/tidegate/internal/injection"
	"tidegate.dev/tidegate/internal/kube/podinfo"
	"tidegate.dev/tidegate/internal/restarts"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// AddTo adds a template to a pod's spec, and returns the names of its containers.
//
// Deprecated: Use Inject, which also checks for clashes and records the revision.
func AddTo(pod *corev1.PodSpec, template *v1alpha1.SidecarTemplate, application []corev1.Container) (names []string) {
	return injection.AddTo(pod, template, application)
}

// ConditionOf returns the zero condition if the pod has none of the kind.
//
// Deprecated: It is not about sidecars. Read the pod's status.
func ConditionOf(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	return podinfo.Condition(pod, kind)
}

// Active is false for a pod that is terminating, evicted or finished.
//
// Deprecated: It is not about sidecars. Read the pod's status.
func Active(pod *corev1.Pod) bool { return podinfo.Active(pod) }

// Restarts returns a pod's total of container restarts.
//
// Deprecated: It is not about sidecars. Read the pod's status.
func Restarts(pod *corev1.Pod) (n int32) { return restarts.Total(pod) }

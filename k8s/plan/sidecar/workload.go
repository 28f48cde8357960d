package sidecar

import (
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/internal/kind"
)

// Workload names what owns a pod. The ReplicaSets of a Deployment are one workload.
type Workload struct{ Namespace, Kind, Name string }

// Surges reports whether the workload may run more pods than it asks for while it replaces them.
func (w Workload) Surges() bool {
	facts, _ := kind.Of(w.Kind)
	return facts.Surges
}

// WorkloadOf returns the workload of a pod. A pod without an owner is a workload of its own.
func WorkloadOf(pod *corev1.Pod) Workload {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil {
		return Workload{Namespace: pod.Namespace, Kind: "Pod", Name: pod.Name}
	}
	// An owner that stands for one template of a workload is named after the workload and the template's hash.
	hash := pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
	if name, hasHash := strings.CutSuffix(owner.Name, "-"+hash); hasHash {
		for _, k := range kind.All() {
			if k.OwnsPodsThrough != "" && k.OwnsPodsThrough == owner.Kind {
				return Workload{Namespace: pod.Namespace, Kind: k.Name, Name: name}
			}
		}
	}
	return Workload{Namespace: pod.Namespace, Kind: owner.Kind, Name: owner.Name}
}

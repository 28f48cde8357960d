package read

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/gateway"
	"tidegate.dev/tidegate/internal/kruise"
	"tidegate.dev/tidegate/internal/restarts"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
	"tidegate.dev/tidegate/k8s/plan/standby"
)

// AnnotationDesiredReplicas is the size of its Deployment that a ReplicaSet was last scaled for.
const AnnotationDesiredReplicas = "deployment.kubernetes.io/desired-replicas"

// AnnotationMaxReplicas is that size with the surge.
const AnnotationMaxReplicas = "deployment.kubernetes.io/max-replicas"

// AnnotationRevision is a ReplicaSet's number in the history of its Deployment.
const AnnotationRevision = "deployment.kubernetes.io/revision"

// podAnnotations are the ones that Tidegate reads from a cached pod.
var podAnnotations = []string{
	sidecar.AnnotationSidecars,
	sidecar.AnnotationSkipped,
	restarts.Annotation,
	kruise.AnnotationUpdate,
	kruise.AnnotationGrace,
	standby.AnnotationRecord,
	standby.AnnotationPromoted,
	v1alpha1.AnnotationWithheldLabels,
}

// CacheScope keeps a cache to the ControllerRevisions that a driver reads from it: those with their pods' hash as a
// label. It leaves out the many of StatefulSets, and the large ones of placements. Of EndpointSlices it has those
// of the Services that rollouts add.
func CacheScope() map[client.Object]cache.ByObject {
	hasHash, _ := labels.Parse(appsv1.DefaultDaemonSetUniqueLabelKey) // The name of a label always parses.
	isAdded, _ := labels.Parse(v1alpha1.LabelTraffic)
	return map[client.Object]cache.ByObject{
		&appsv1.ControllerRevision{}: {Label: hasHash},
		&discoveryv1.EndpointSlice{}: {Label: isAdded},
	}
}

// Trim drops what nothing reads from an object that enters the cache. Pods are most of a cluster's bytes.
// Code that starts to read another field of these types from the cache must keep it here.
func Trim(item any) (any, error) {
	route, isRoute := item.(gateway.Route)
	isHeldRoute := isRoute && route.GetLabels()[v1alpha1.LabelHold] != ""
	if object, ok := item.(metav1.Object); ok && !isHeldRoute {
		object.SetManagedFields(nil)
	}
	switch object := item.(type) {
	case *appsv1.ReplicaSet:
		object.Annotations = only(
			object.Annotations, AnnotationDesiredReplicas, AnnotationMaxReplicas, AnnotationRevision)
	case *appsv1.ControllerRevision:
		object.Annotations = nil // A copy of the owner's, with its hold.
	case *corev1.Service:
		object.Annotations = nil
		object.Spec = corev1.ServiceSpec{Selector: object.Spec.Selector, Ports: object.Spec.Ports}
	case *corev1.Node:
		trimNode(object)
	case *corev1.Pod:
		trimPod(object)
	}
	return item, nil
}

func trimNode(node *corev1.Node) {
	node.Annotations = nil
	node.Spec = corev1.NodeSpec{Unschedulable: node.Spec.Unschedulable, Taints: node.Spec.Taints}
	var ready []corev1.NodeCondition
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			ready = append(ready, corev1.NodeCondition{
				Type: condition.Type, Status: condition.Status, LastTransitionTime: condition.LastTransitionTime,
			})
		}
	}
	kubelet := corev1.NodeSystemInfo{KubeletVersion: node.Status.NodeInfo.KubeletVersion}
	node.Status = corev1.NodeStatus{NodeInfo: kubelet, Conditions: ready}
}

func trimPod(pod *corev1.Pod) {
	pod.Annotations = only(pod.Annotations, podAnnotations...)
	var affinity *corev1.Affinity
	if pod.Spec.NodeName == "" {
		affinity = pod.Spec.Affinity // It names the node of a DaemonSet's pod.
	}
	pod.Spec = corev1.PodSpec{
		Affinity:                      affinity,
		NodeName:                      pod.Spec.NodeName,
		TerminationGracePeriodSeconds: pod.Spec.TerminationGracePeriodSeconds,
		ReadinessGates:                pod.Spec.ReadinessGates,
		InitContainers:                namesAndImages(pod.Spec.InitContainers),
		Containers:                    namesAndImages(pod.Spec.Containers),
	}
	pod.Status.HostIPs = nil
	pod.Status.PodIPs = nil
	trimStatuses(pod.Status.InitContainerStatuses)
	trimStatuses(pod.Status.ContainerStatuses)
}

func trimStatuses(statuses []corev1.ContainerStatus) {
	for i := range statuses {
		status := &statuses[i]
		status.AllocatedResources = nil
		status.Resources = nil
		status.VolumeMounts = nil
		status.User = nil
	}
}

func only(annotations map[string]string, names ...string) (kept map[string]string) {
	for _, name := range names {
		if value, ok := annotations[name]; ok {
			if kept == nil {
				kept = map[string]string{}
			}
			kept[name] = value
		}
	}
	return kept
}

func namesAndImages(containers []corev1.Container) []corev1.Container {
	for i, container := range containers {
		containers[i] = corev1.Container{Name: container.Name, Image: container.Image}
	}
	return containers
}

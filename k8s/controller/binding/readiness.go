package binding

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"tidegate.dev/tidegate/internal/kube/podinfo"
	"tidegate.dev/tidegate/internal/podstatus"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	plan "tidegate.dev/tidegate/k8s/plan/placement"
)

// causeFailedCreate is Kubernetes' word for a workload whose pods are refused.
const causeFailedCreate = "FailedCreate"

// sumOfGenerations changes whenever anyone changes the spec of one of the objects.
func sumOfGenerations(objects []*managedObject) int64 {
	var sum int64
	for _, object := range objects {
		sum += object.live.GetGeneration()
	}
	return sum
}

// unreadyObjects returns the objects that are not ready, the last applied first: workloads are applied last, and
// say the most.
func unreadyObjects(objects []*managedObject) []*managedObject {
	var unready []*managedObject
	for _, object := range slices.Backward(objects) {
		if object.whyNotReady() != "" {
			unready = append(unready, object)
		}
	}
	return unready
}

// whyNotReady returns "" if kstatus calls the object current. It leaves kstatus's counts out, since each new
// message is a write to the hub.
func (o *managedObject) whyNotReady() string {
	result, err := kstatus.Compute(o.live)
	switch {
	case err != nil:
		return fmt.Sprintf("The status of %s cannot be read.", o.record)
	case result.Status == kstatus.CurrentStatus:
		return ""
	case result.Status == kstatus.FailedStatus && len(result.Conditions) > 0:
		return fmt.Sprintf("%s is not ready: %.100s.", o.record, result.Conditions[0].Reason)
	}
	return fmt.Sprintf("%s is not ready.", o.record)
}

// selectsPods reports whether any of the objects is a workload.
func selectsPods(objects []*managedObject) bool {
	return slices.ContainsFunc(objects, func(object *managedObject) bool { return selectorOf(object.live) != nil })
}

// explainUnready names one of the unready objects, and prefers one with a known cause. Pods are the namespace's.
func explainUnready(
	status *v1alpha1.BindingStatus, generations int64, unready []*managedObject, pods []*corev1.Pod,
) *plan.Obstacle {
	for _, object := range unready {
		if cause, detail := causeOf(object.live, pods); cause != "" {
			obstacle := plan.Unready(status, generations, fmt.Sprintf("%s is not ready: %s.", object.record, detail))
			obstacle.Cause = cause
			return obstacle
		}
	}
	return plan.Unready(status, generations, unready[0].whyNotReady())
}

// selectorOf returns nil for an object that selects no pods as a workload does.
func selectorOf(object *unstructured.Unstructured) labels.Selector {
	fields, _, _ := unstructured.NestedMap(object.Object, "spec", "selector")
	var selector metav1.LabelSelector
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &selector); err != nil {
		return nil
	}
	parsed, err := metav1.LabelSelectorAsSelector(&selector)
	if err != nil || parsed.Empty() {
		return nil
	}
	return parsed
}

// causeOf says why a workload's youngest failing pod fails. The detail names no pod and quotes no message
// of the member: those change with each attempt, and a registry's error can hold a signed URL.
func causeOf(object *unstructured.Unstructured, pods []*corev1.Pod) (cause, detail string) {
	if cannotCreatePods(object) {
		return causeFailedCreate, "the cluster refuses its pods, as for a quota or a policy; see its conditions there"
	}
	for _, pod := range podsOf(object, pods) {
		if cause := podstatus.Cause(pod); cause != "" {
			return cause, fmt.Sprintf("%.100s%s", cause, failingContainer(pod, cause))
		}
	}
	return "", ""
}

// podsOf returns the unready pods of a workload's latest attempt, youngest first, or a placed Pod itself.
func podsOf(object *unstructured.Unstructured, pods []*corev1.Pod) []*corev1.Pod {
	if object.GetAPIVersion() == "v1" && object.GetKind() == "Pod" {
		var pod corev1.Pod
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &pod); err != nil {
			return nil
		}
		return []*corev1.Pod{&pod}
	}
	selector := selectorOf(object)
	if selector == nil {
		return nil
	}
	own := slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool {
		return pod.DeletionTimestamp != nil || podinfo.IsReady(pod) || !selector.Matches(labels.Set(pod.Labels))
	})
	slices.SortFunc(own, func(a, b *corev1.Pod) int {
		return cmp.Or(b.CreationTimestamp.Compare(a.CreationTimestamp.Time), strings.Compare(a.Name, b.Name))
	})
	if len(own) == 0 {
		return nil
	}
	// A broken pod lingers while its fix starts, and says nothing about the fix.
	newest := revisionOf(own[0])
	return slices.DeleteFunc(own, func(pod *corev1.Pod) bool { return revisionOf(pod) != newest })
}

func revisionOf(pod *corev1.Pod) string {
	return cmp.Or(pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey], pod.Labels[appsv1.ControllerRevisionHashLabelKey])
}

// failingContainer reads " in container app, with image shop/web:v2". It is empty for a cause that is
// no container's, such as Unschedulable.
func failingContainer(pod *corev1.Pod, cause string) string {
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		alone := &corev1.Pod{Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{status}}}
		if podstatus.Cause(alone) == cause {
			return fmt.Sprintf(" in container %.63s, with image %.300s", status.Name, status.Image)
		}
	}
	return ""
}

func cannotCreatePods(object *unstructured.Unstructured) bool {
	conditions, _, _ := unstructured.NestedSlice(object.Object, "status", "conditions")
	return slices.ContainsFunc(conditions, func(entry any) bool {
		condition, _ := entry.(map[string]any)
		return condition["type"] == string(appsv1.DeploymentReplicaFailure) &&
			condition["status"] == string(corev1.ConditionTrue) && condition["reason"] == causeFailedCreate
	})
}

package member

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// everyName is the name of a Ref that stands for all objects of its kind in a namespace.
const everyName = "*"

// AllPods returns the Ref to follow for every pod of a namespace.
func AllPods(namespace string) Ref {
	return Ref{scope{corev1.SchemeGroupVersion.WithResource("pods"), namespace}, everyName}
}

// Pods returns a namespace's pods, with their labels and status. It has none unless they are followed
// and the member allows that.
func (c *Connection) Pods(namespace string) []*corev1.Pod {
	c.mu.Lock()
	w := c.watches[AllPods(namespace).scope]
	refused := w != nil && w.refusal != nil
	c.mu.Unlock()
	if w == nil || refused {
		return nil
	}
	var pods []*corev1.Pod
	for _, item := range w.informer.GetStore().List() {
		object, ok := item.(*unstructured.Unstructured)
		if !ok {
			continue
		}
		pod := &corev1.Pod{}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, pod); err == nil {
			pods = append(pods, pod)
		}
	}
	return pods
}

// keepPodState copies what tells whose pod it is and, unless it is ready, why it is not.
func keepPodState(pod, into *unstructured.Unstructured) {
	into.SetGroupVersionKind(pod.GroupVersionKind()) // An informer may trim an object twice.
	into.SetLabels(pod.GetLabels())
	into.SetCreationTimestamp(pod.GetCreationTimestamp())
	into.SetDeletionTimestamp(pod.GetDeletionTimestamp())
	conditions, _, _ := unstructured.NestedSlice(pod.Object, "status", "conditions")
	for _, entry := range conditions {
		condition, _ := entry.(map[string]any)
		if condition["type"] == string(corev1.PodReady) && condition["status"] == string(corev1.ConditionTrue) {
			into.Object["status"] = map[string]any{"conditions": []any{condition}}
			return
		}
	}
	into.Object["status"] = pod.Object["status"]
}

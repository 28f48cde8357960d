package rig

import (
	"fmt"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Deployment returns a Deployment whose pods have the label app=name and one container, "app".
func Deployment(namespace, name, image string, replicas int32) *appsv1.Deployment {
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: labels(name)},
		Spec: appsv1.DeploymentSpec{
			Replicas: &replicas,
			Selector: &metav1.LabelSelector{MatchLabels: labels(name)},
			Template: template(name, image),
		},
	}
}

// Manifest returns such a Deployment as people write one, in JSON. With replicas below 0 it leaves them out.
func Manifest(name, image string, replicas int32) string {
	size := ""
	if replicas >= 0 {
		size = fmt.Sprintf(`"replicas": %d, `, replicas)
	}
	return fmt.Sprintf(`{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": %q},
		"spec": {%s"selector": {"matchLabels": {"app": %[1]q}},
		"template": {"metadata": {"labels": {"app": %[1]q}},
		"spec": {"containers": [{"name": "app", "image": %[3]q}]}}}}`, name, size, image)
}

// StatefulSet returns a StatefulSet whose pods have the label app=name and one container, "app".
func StatefulSet(namespace, name, image string, replicas int32) *appsv1.StatefulSet {
	return &appsv1.StatefulSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: labels(name)},
		Spec: appsv1.StatefulSetSpec{
			Replicas:    &replicas,
			Selector:    &metav1.LabelSelector{MatchLabels: labels(name)},
			Template:    template(name, image),
			ServiceName: name,
		},
	}
}

func labels(name string) map[string]string { return map[string]string{"app": name} }

func template(name, image string) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: labels(name)},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: image}}},
	}
}

// CreateReady creates a workload, and reads it back once all its pods are ready.
func (r *Rig) CreateReady(t testing.TB, workload client.Object) {
	t.Helper()
	r.Create(t, workload)
	Eventually(t, "the pods of "+workload.GetName(), func() error {
		Must(t, r.Kube.Get(t.Context(), client.ObjectKeyFromObject(workload), workload))
		var observed int64
		var ready, size int32
		switch w := workload.(type) {
		case *appsv1.Deployment:
			observed, ready, size = w.Status.ObservedGeneration, w.Status.ReadyReplicas, *w.Spec.Replicas
		case *appsv1.StatefulSet:
			observed, ready, size = w.Status.ObservedGeneration, w.Status.ReadyReplicas, *w.Spec.Replicas
		case *appsv1.DaemonSet:
			// Kubernetes may have yet to see the nodes.
			observed, ready, size = w.Status.ObservedGeneration, w.Status.NumberReady, r.nodesFor(t, w)
		default:
			t.Fatalf("%T is no workload", workload)
		}
		if observed != workload.GetGeneration() || ready != size {
			return fmt.Errorf("%d of %d are ready, at generation %d of %d",
				ready, size, observed, workload.GetGeneration())
		}
		return nil
	})
}

// Scale sets a workload's size through /scale, as an autoscaler does. It does not wait.
func (r *Rig) Scale(t testing.TB, workload client.Object, replicas int32) {
	t.Helper()
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, replicas))
	Must(t, r.Kube.SubResource("scale").Patch(t.Context(), workload, patch,
		client.WithSubResourceBody(&autoscalingv1.Scale{})))
}

// Pods returns a namespace's pods, in order of name.
func (r *Rig) Pods(t testing.TB, namespace string) (pods []*corev1.Pod) {
	t.Helper()
	var list corev1.PodList
	Must(t, r.Kube.List(t.Context(), &list, client.InNamespace(namespace)))
	for i := range list.Items {
		pods = append(pods, &list.Items[i])
	}
	return pods
}

// IsReady reports a pod's Ready condition.
func IsReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

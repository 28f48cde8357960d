package standby

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// scaledOut has one ready standby pod, and a ReplicaSet with one empty place.
func scaledOut() *Site {
	d := &appsv1.Deployment{}
	d.Name, d.Spec.Template.Labels = "web", map[string]string{"app": "web"}
	d.Spec.Selector = &metav1.LabelSelector{MatchLabels: d.Spec.Template.Labels}
	d.Spec.Template.Spec.Containers = []corev1.Container{{Name: "app", Image: "web:v1"}}
	pool := v1alpha1.StandbyPool{
		ObjectMeta: metav1.ObjectMeta{Name: "web", UID: "pool"},
		Spec:       v1alpha1.StandbyPoolSpec{Replicas: 1},
	}
	s := &Site{Deployment: d, Stable: &d.Spec.Template, Pools: []v1alpha1.StandbyPool{pool}, Now: time.Unix(1e9, 0)}
	s.Standby = s.Plan().Create
	s.Standby[0].Status = corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{
		{Type: corev1.PodReady, Status: corev1.ConditionTrue},
		{Type: corev1.ContainersReady, Status: corev1.ConditionTrue},
	}}
	s.Sets = []ReplicaSet{
		{
			ReplicaSet: &appsv1.ReplicaSet{
				Spec: appsv1.ReplicaSetSpec{Replicas: new(int32(1)), Template: *d.Spec.Template.DeepCopy()},
			},
		},
	}
	return s
}

func TestWhichPodIsPromoted(t *testing.T) {
	for name, c := range map[string]struct {
		change   func(*corev1.Pod)
		promoted int
	}{
		"ready":       {func(*corev1.Pod) {}, 1},
		"terminating": {func(pod *corev1.Pod) { pod.DeletionTimestamp = &metav1.Time{} }, 0},
		"node lost":   {func(pod *corev1.Pod) { pod.Status.Conditions[0].Status = corev1.ConditionFalse }, 0},
		"behind a gate": {func(pod *corev1.Pod) {
			pod.Status.Conditions[0].Status = corev1.ConditionFalse
			pod.Status.Conditions[0].Reason = "ReadinessGatesNotReady"
		}, 1},
		"being evicted": {func(pod *corev1.Pod) {
			evicted := corev1.PodCondition{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue}
			pod.Status.Conditions = append(pod.Status.Conditions, evicted)
		}, 0},
	} {
		s := scaledOut()
		c.change(s.Standby[0])
		if len(s.Plan().Promote) != c.promoted {
			t.Errorf("%s: want %d promotions, got %+v", name, c.promoted, s.Plan())
		}
	}
}

func TestAQuotaTakesOnlyPodsThatCannotBePromoted(t *testing.T) {
	for image, want := range map[string][2]int{"web:v1": {1, 0}, "web:v2": {0, 1}} {
		s := scaledOut()
		set := s.Sets[0]
		set.Name, set.Spec.Template.Spec.Containers[0].Image = "web-1", image
		set.Status.Conditions = []appsv1.ReplicaSetCondition{
			{Type: appsv1.ReplicaSetReplicaFailure, Message: "exceeded quota: pods"},
		}
		if step := s.Plan(); [2]int{len(step.Promote), len(step.Delete)} != want || len(step.Create) > 0 {
			t.Errorf("a ReplicaSet of %s: want promotions and deletes %v, got %+v", image, want, step)
		}
	}
}

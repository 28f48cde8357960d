package watch

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestAReferrerIsReportedOnlyWhileItRefers(t *testing.T) {
	onNode := func(name, node string, phase corev1.PodPhase) client.Object {
		return &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec:       corev1.PodSpec{NodeName: node},
			Status:     corev1.PodStatus{Phase: phase},
		}
	}
	nodeOf := func(object client.Object) (string, bool) {
		pod := object.(*corev1.Pod)
		return pod.Spec.NodeName, pod.Status.Phase == corev1.PodRunning
	}
	var reported []string
	pods := NewReferrers(nodeOf, func(key types.NamespacedName, _ time.Duration) {
		reported = append(reported, key.Name)
	})
	web, db := onNode("web", "a", corev1.PodRunning), onNode("db", "a", corev1.PodRunning)
	moved, ended := onNode("web", "b", corev1.PodRunning), onNode("db", "a", corev1.PodSucceeded)
	for _, step := range []struct {
		name          string
		before, after client.Object
		want          []string
	}{
		{"one is added", nil, web, []string{"web"}},
		{"it changes", web, web, []string{"web"}},
		{"another is added", nil, db, []string{"web", "db"}},
		{"one refers elsewhere", web, moved, []string{"db"}},
		{"one ends", db, ended, nil},
		{"it is made anew", ended, db, []string{"db"}},
		{"it is deleted as it ends", ended, nil, nil},
	} {
		pods.note(step.before, step.after)
		reported = nil
		pods.Report("a", 0)
		if !slices.Equal(reported, step.want) {
			t.Fatalf("%s: got %v, want %v", step.name, reported, step.want)
		}
	}
	if len(pods.names) != 1 {
		t.Errorf("keys without referrers are kept: %v", pods.names)
	}
}

package sidecars

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

func TestWhichPodsWakeASet(t *testing.T) {
	selecting := func(app string) metav1.LabelSelector {
		return metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}
	}
	type status = v1alpha1.SidecarSetStatus
	for name, c := range map[string]struct {
		status status
		app    string
		wakes  bool
	}{
		"one that the spec selects":                  {status{ObservedGeneration: 2}, "new", true},
		"one that only an earlier selector does":     {status{ObservedGeneration: 2}, "old", false},
		"that one while the spec is not yet seen":    {status{ObservedGeneration: 1}, "old", true},
		"that one while the spec is refused":         {status{ObservedGeneration: 2, Refusal: "image"}, "old", true},
		"another":                                    {status{ObservedGeneration: 1}, "other", false},
		"another while the set waits for its budget": {status{ObservedGeneration: 2, Blocked: "PDB"}, "other", true},
	} {
		set := &v1alpha1.SidecarSet{ObjectMeta: metav1.ObjectMeta{Generation: 2}, Status: c.status}
		set.Spec.Selector = selecting("new")
		set.Status.AcceptedSettings = &v1alpha1.SidecarSetSettings{Selector: selecting("old")}
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Labels: selecting(c.app).MatchLabels}}
		if wakes := newWatchedSet(set).dependsOn(pod); wakes != c.wakes {
			t.Errorf("%s: it wakes the set: %t, want %t", name, wakes, c.wakes)
		}
	}
}

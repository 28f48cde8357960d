//go:build kruise && linux

package kruise

import (
	"fmt"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"tidegate.dev/tidegate/test/internal/openkruise"
	"tidegate.dev/tidegate/test/internal/rig"
)

// The other tests rest on this: OpenKruise's webhook answers, and the simulated kubelet serves its in-place updates.
func TestOpenKruiseWorksInTheSandbox(t *testing.T) {
	s := newSite(t)
	invalid := openkruise.CloneSet(s.namespace, "invalid", "web:v1", 1)
	rig.Must(t, unstructured.SetNestedField(invalid.Object, "Sideways", "spec", "updateStrategy", "type"))
	rig.WantWords(t, fmt.Sprint(s.Kube.Create(t.Context(), invalid)), "admission webhook", "denied")

	set := s.createCloneSet("web:v1", 3)
	if number(set, "spec", "revisionHistoryLimit") == 0 {
		t.Errorf("the CloneSet has no defaults: %v", set.Object["spec"])
	}
	before := s.pods()
	var sawClosedGate atomic.Bool
	rig.Follow(t, s.Rig, s.namespace, &corev1.PodList{}, func(all []*corev1.Pod) error {
		for _, pod := range all {
			for _, c := range pod.Status.Conditions {
				if c.Type == "InPlaceUpdateReady" && c.Status == corev1.ConditionFalse && !rig.IsReady(pod) {
					sawClosedGate.Store(true)
				}
			}
		}
		return nil
	})
	s.patch(set, `{"spec": {"template": {"spec": {"containers": [{"name": "app", "image": "web:v2"}]}}}}`)
	rig.Eventually(t, "an update in place, behind a closed readiness gate", func() error {
		updated := s.pods().among(before).on("web:v2").where(rig.IsReady).where(hasRestarted)
		if len(updated) != 3 || !sawClosedGate.Load() {
			return fmt.Errorf("%d pods are updated; a gate was closed: %t", len(updated), sawClosedGate.Load())
		}
		return nil
	})
}

func hasRestarted(pod *corev1.Pod) bool {
	return len(pod.Status.ContainerStatuses) > 0 && pod.Status.ContainerStatuses[0].RestartCount > 0
}

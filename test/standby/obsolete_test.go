package standby

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"tidegate.dev/tidegate/test/internal/rig"
)

func hasReadinessGate(pod *corev1.Pod) bool { return len(pod.Spec.ReadinessGates) > 0 }

func TestAPodWithTheGateOfAFormerWebhookIsNotPromoted(t *testing.T) {
	s := newSite(t)
	s.CreateReady(t, s.web(v1, 2))
	before := s.serving()
	var retired atomic.Bool
	addGate := func(pod *unstructured.Unstructured) {
		if !retired.Load() {
			gates := []any{map[string]any{"conditionType": "lb.example/registered"}}
			pod.Object["spec"].(map[string]any)["readinessGates"] = gates
		}
	}
	s.Mutate(t, s.namespace, rig.Webhook{Name: "gate", Resources: []string{"pods"}, Edit: addGate})
	s.put(2)
	s.awaitCondition("Ready", "Every standby pod is ready")

	// Nothing tells Tidegate that the webhook is gone, and nobody will open its gates.
	retired.Store(true)
	s.scale(4)
	rig.Eventually(t, "the serving pods", func() error {
		if gated := s.serving().where(hasReadinessGate); len(gated) > 0 {
			t.Fatalf("%s was promoted, and can never be ready", gated[0].Name)
		}
		return s.serves(4, 2, before)()
	})
	s.awaitFull(2)
}

func TestAPoolIsRenewedWhenASidecarSetStartsToDrain(t *testing.T) {
	s := newSite(t)
	putSet := func(drainSeconds int) {
		const set = `{"selector": {"matchLabels": {"app": "web"}}, "updateStrategy": {"drainSeconds": %d},
			"containers": [{"name": "agent", "image": "agent:v1"}]}`
		s.api.Do(http.MethodPut, s.path+"sidecarsets/agent", fmt.Sprintf(set, drainSeconds)).WantPut(t)
	}
	putSet(0)
	s.withPool(1, 2)

	putSet(5)
	warm := s.awaitStandby("pods with the set's gate", func(standby pods) bool {
		return len(standby.where(hasReadinessGate)) == 2
	})
	s.awaitFull(2)
	s.scale(3)
	s.awaitServing(3, 2, warm)
}

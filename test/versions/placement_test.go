package versions

import (
	"fmt"
	"net/http"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

func placementAndItsRollout(s *site) {
	member := s.onMember()
	s.placeWeb()
	member.awaitServing("app", map[string]int{v1: 2})
	member.keepsReady(2)

	s.roll("Placement", "web:v2", "batches: [{replicas: 100%}]").Await(store.PhaseSucceeded, "Completed")
	member.awaitServing("app", map[string]int{v2: 2})

	aborted := s.roll("Placement", "web:v3", gated)
	aborted.AwaitGate(0)
	member.awaitServing("app", map[string]int{v3: 2})
	aborted.Do("abort")
	aborted.Await(store.PhaseRolledBack, "Aborted")
	member.awaitServing("app", map[string]int{v2: 2})
	s.awaitAvailablePlacement()
}

func (s *site) awaitAvailablePlacement() {
	s.t.Helper()
	rig.Eventually(s.t, "the placement", func() error {
		var view store.Placement
		s.api.Do(http.MethodGet, s.path("placements/web"), nil).Decode(s.t, &view)
		if view.Reason != "Available" {
			return fmt.Errorf("it is %s: %s", view.Reason, view.Message)
		}
		return nil
	})
}

// placeWeb returns once the placement web has two pods on the member.
func (s *site) placeWeb() {
	s.api.Register(s.t, s.namespace, s.cluster.member.Sandbox.Kubeconfig(), s.namespace, nil)
	s.put("placements/web", map[string]any{"manifests": []any{map[string]any{
		"apiVersion": "apps/v1",
		"kind":       "Deployment",
		"metadata":   map[string]string{"name": "web"},
		"spec":       s.deployment(2).Spec,
	}}})
	s.awaitAvailablePlacement()
}

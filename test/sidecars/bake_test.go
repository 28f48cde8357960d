package sidecars

import (
	"fmt"
	"net/http"
	"testing"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

func baking(r *rig.Rollout) *rig.Rollout {
	r.Until("the bake", func(view *store.Rollout) bool { return view.Reason == "Baking" })
	return r
}

// bakeDeployment returns a rollout of the application that bakes until the test ends.
func (s *site) bakeDeployment() *rig.Rollout {
	return baking(s.api.Start(s.t, s.namespace,
		"target: {kind: Deployment, name: web}\n"+
			"images: {app: 'web:v2'}\nbatches: [{replicas: 100%, bakeSeconds: 3600}]"))
}

func (s *site) keepsBaking(r *rig.Rollout) {
	s.t.Helper()
	rig.Consistently(s.t, "the bake", calm, func() error {
		if view := r.Get(); view.Reason != "Baking" {
			return fmt.Errorf("it is %s with %s: %s", view.Phase, view.Reason, view.Message)
		}
		return nil
	})
}

func TestASidecarsUpgradeDoesNotFailABakeButItsCrashDoes(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ from, to, strategy string }{
		"ready at once":               {"agent:v1", "agent:v2", ""},
		"unclean stop and slow start": {"agent:v1-unclean-stop", "agent:v2-slow-start-1500ms", ""},
		"drained":                     {"agent:v1", "agent:v2", shortDrain},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.put(plain(c.from), c.strategy)
			s.deployment(2)
			r := s.bakeDeployment()
			s.put(plain(c.to), c.strategy)
			s.await(c.to, 2)
			s.keepsBaking(r)

			s.put(plain("agent:v3-crash-after-1s"), c.strategy)
			view := r.Until("the failure", func(view *store.Rollout) bool { return view.Reason == "PodsUnhealthy" })
			rig.WantWords(t, view.Message, "CrashLoopBackOff in web-", "container agent", "exit code 1")
		})
	}
}

func TestAnotherSetsUpgradeDoesNotFailASidecarsBake(t *testing.T) {
	s := newSite(t)
	other := func(image string) {
		spec := fmt.Sprintf(`{"selector": {"matchLabels": {"agent": "on"}}, `+
			`"containers": [{"name": "other", "image": %q}]}`, image)
		s.api.Do(http.MethodPut, s.path("sidecarsets/other"), spec).WantPut(t)
	}
	other("other:v1")
	s.put(plain("agent:v1"))
	s.deployment(2)
	r := baking(s.roll("agent:v2", `[{replicas: 100%, bakeSeconds: 3600}]`))
	const next = "other:v2-slow-start-1500ms"
	other(next)
	rig.Eventually(t, "the other upgrade", func() error {
		for _, item := range s.list("sidecarsets/other/pods") {
			if !item.UpToDate || item.Images["other"] != next {
				return fmt.Errorf("a pod is %+v", item)
			}
		}
		return nil
	})
	s.keepsBaking(r)
}

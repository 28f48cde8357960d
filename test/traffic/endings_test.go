//go:build traffic && linux

package traffic

import (
	"testing"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

func TestNoRequestFailsWhenTidegateIsKilledAtEachChangeOfTheRoute(t *testing.T) {
	s := ownSite(t)
	s.serveWeb(v1, 2)
	before := s.snapshot()
	generation, kills := s.route().Generation, 0
	rollout := s.roll(v2, canary)
	killUntil := func(phase store.Phase) {
		rollout.Until(string(phase), func(view *store.Rollout) bool {
			if now := s.route().Generation; now != generation {
				generation = now
				kills++
				s.server.Controller.Kill()
				rig.Must(t, s.server.Controller.Start())
			}
			return view.Phase == phase
		})
	}

	killUntil(store.PhasePaused)
	s.awaitGate(rollout, 0, 20)
	s.wantSplit(split{v1: 80, v2: 20})
	rollout.Do("resume")
	killUntil(store.PhaseSucceeded)
	s.wantAsItWas(before)
	s.wantOnly(v2, 2)
	if kills < 4 {
		t.Errorf("Tidegate was killed only %d times", kills)
	}
}

func TestReleaseHandsTheRouteBackWithNoRequestLost(t *testing.T) {
	s := ownSite(t)
	s.serveWeb(v1, 2)
	before := s.snapshot()
	s.awaitGate(s.roll(v2, canary), 0, 20)
	s.server.Kill()

	s.release()
	s.wantAsItWas(before)
	s.wantOnly(v1, 2)
}

func TestDeletingTheRolloutHandsTheRouteBackWithNoRequestLost(t *testing.T) {
	s := newSite(t)
	s.serveWeb(v1, 2)
	before := s.snapshot()
	rollout := s.roll(v2, canary)
	s.awaitGate(rollout, 0, 20)

	_, err := s.kubectl("", "delete", "rollouts.tidegate.dev", rollout.Get().Name, "--timeout=90s")
	rig.Must(t, err)
	s.wantAsItWas(before)
	s.wantOnly(v1, 2)
}

func TestDeletingTheDeploymentHandsTheRouteBack(t *testing.T) {
	s := newSite(t)
	s.SimulateGateway(t, s.namespace)
	s.deployWeb("web:v1", 2)
	before := s.snapshot()
	rollout := s.roll("web:v2", canary)
	s.awaitGate(rollout, 0, 20)

	rig.Must(t, s.Kube.Delete(t.Context(), rig.Deployment(s.namespace, "web", "", 0)))
	rollout.Await(store.PhaseFailed, "TargetDeleted")
	// Kubernetes collects the ReplicaSets in its own time.
	s.awaitPods(pods{})
	s.wantAsItWas(before)
}

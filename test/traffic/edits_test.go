//go:build traffic && linux

package traffic

import (
	"errors"
	"testing"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

func (s *site) mustRun(args ...string) {
	s.t.Helper()
	_, err := s.kubectl("", args...)
	rig.Must(s.t, err)
}

// Without Tidegate, each of these would cut the stable pods off until they were replaced.
func TestAReleaseMayMoveThePortAndAddToTheSelector(t *testing.T) {
	s := newSite(t)
	s.serveWeb(v1, 2)
	admin := s.server.As(s.Token("ci", "*=admin"))
	rollout := admin.Start(t, s.namespace, `{target: {kind: Deployment, name: web}, `+s.traffic("web")+`, `+blueGreen+`,
  patch: {metadata: {labels: {tier: front}},
    spec: {containers: [{name: app, image: "`+v2+`", ports: [{$patch: replace}, {containerPort: 9090}]}]}}}`)
	s.awaitGate(rollout, 0, 0)
	s.mustRun("patch", "service", "web", "--patch",
		`{"spec": {"selector": {"tier": "front"}, "ports": [{"port": 80, "targetPort": 9090}]}}`)
	rig.Eventually(t, "the new revision's Service to follow", func() error {
		for _, service := range s.addedServices() {
			if service.Spec.Selector["tier"] == "front" {
				return nil
			}
		}
		return errors.New("none selects on the label")
	})
	s.wantSplit(split{v1: 100})
	rollout.Do("promote")
	rollout.Await(store.PhaseSucceeded, "Completed")
	s.wantOnly(v2, 2)
}

func TestAMistakeInTheSelectorSendsNobodyToTheNewRevision(t *testing.T) {
	s := newSite(t)
	load := s.serveWeb(v1, 2)
	rollout := s.roll(v2, blueGreen)
	s.awaitGate(rollout, 0, 0)
	s.mustRun("patch", "service", "web", "--patch", `{"spec": {"selector": {"typo": "x"}}}`)
	s.wantSplit(split{v1: 100})
	s.mustRun("patch", "service", "web", "--patch", `{"spec": {"selector": {"typo": null}}}`)
	abort(rollout)
	s.wantOnly(v1, 2)
	rig.Must(t, checkSplit(load.Answers(), split{v1: 100}))
}

func TestDeletedServicesComeBackWithTheSameWeights(t *testing.T) {
	s := newSite(t)
	s.SimulateGateway(t, s.namespace)
	s.deployWeb("web:v1", 2)
	rollout := s.roll("web:v2", blueGreen)
	s.awaitGate(rollout, 0, 0)
	generation := s.route().Generation
	stable := "web-" + s.podOn("web:v1").Labels["pod-template-hash"]
	s.mustRun("delete", "service", stable)
	s.mustRun("wait", "service/"+stable, "--for=create", "--timeout=60s")
	if now := s.route().Generation; now != generation {
		t.Errorf("the route has changed %d times", now-generation)
	}
}

func TestOrphanedReplicaSetsAreNoLongerGuarded(t *testing.T) {
	s := newSite(t)
	s.SimulateGateway(t, s.namespace)
	s.deployWeb("web:v1", 2)
	before := s.snapshot()
	rollout := s.roll("web:v2", canary)
	s.awaitGate(rollout, 0, 20)
	s.mustRun("delete", "deployment", "web", "--cascade=orphan")
	rollout.Await(store.PhaseFailed, "TargetDeleted")
	s.wantAsItWas(before)
}

func TestReleaseSendsNobodyToARevisionAtWeightZero(t *testing.T) {
	s := ownSite(t)
	load := s.serveWeb(v1, 2)
	before := s.snapshot()
	s.awaitGate(s.roll(v2, blueGreen), 0, 0)
	s.server.Kill()
	s.release()
	s.wantAsItWas(before)
	s.wantOnly(v1, 2)
	rig.Must(t, checkSplit(load.Answers(), split{v1: 100}))
}

// release runs `tidegate release` for web.
func (s *site) release() {
	s.t.Helper()
	s.Release(s.t, s.namespace, "Deployment/web")
}

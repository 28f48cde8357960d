//go:build traffic && linux

package traffic

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

// headerOnly is a batch whose one pod gets only the requests of testers.
const headerOnly = `{replicas: 1, weight: 0, match: [{headers: [{name: x-canary, value: "1"}]}], pause: true}`

// canary is the fields of a plan whose one new pod gets a fifth of the requests.
const canary = "maxSurge: 2, batches: [{replicas: 1, weight: 20, pause: true}]"

func (s *site) tester() *rig.Caller { return s.caller("/", "X-Canary", "1") }

func TestACanaryGoesFromAHeaderThrough5PercentAndAResizeTo100(t *testing.T) {
	s := newSite(t)
	s.serveWeb(v1, 4)
	s.load(s.tester())
	before := s.snapshot()
	plan := func(weight int) string {
		const format = "[%s, {replicas: 1, weight: 5, pause: true}, {replicas: 2, weight: %d, pause: true}]"
		return fmt.Sprintf(format, headerOnly, weight)
	}

	rollout := s.roll(v2, "maxSurge: 2, batches: "+plan(10))
	s.awaitGate(rollout, 0, 0)
	s.wantSplit(split{v1: 100})
	s.wantSplitOf(s.tester(), split{v2: 100})
	s.wantSplitOf(s.caller("/", "X-Canary", "0"), split{v1: 100})

	rollout.Do("resume")
	s.awaitGate(rollout, 1, 5)
	s.wantSplit(split{v1: 95, v2: 5})

	rollout.Resize(plan(30)).Want(t, http.StatusOK)
	rollout.Do("resume")
	s.awaitGate(rollout, 2, 30)
	s.wantSplit(split{v1: 70, v2: 30})

	finish(rollout)
	s.wantAsItWas(before)
	s.wantOnly(v2, 4)
}

func TestAnAbortLosesNoRequestWhileTheStablePodsReturn(t *testing.T) {
	s := newSite(t)
	s.serveWeb(v1, 4)
	before := s.snapshot()

	// With no weight in the plan, requests follow the pods.
	rollout := s.roll(v2, "maxSurge: 2, batches: [{replicas: 50%, pause: true}]")
	s.awaitGate(rollout, 0, 50)
	s.awaitPods(pods{v1: 2, v2: 2})
	s.wantSplit(split{v1: 50, v2: 50})

	abort(rollout)
	s.wantAsItWas(before)
	s.wantOnly(v1, 4)
}

func TestASupersedingRolloutInheritsTheTraffic(t *testing.T) {
	s := newSite(t)
	s.serveWeb(v1, 4)
	const fromB = "[{matches: [{path: {value: /b}}], backendRefs: [{name: web, port: 80}]}]"
	s.apply(rig.Route("HTTPRoute", "second", fromB))
	before := s.snapshot()
	first := s.roll(v2, canary)
	s.awaitGate(first, 0, 20)

	elsewhere := s.post(body("web", v3, "supersede: true, traffic: {httpRoute: second, service: web}, "+canary))
	rig.WantRefused(t, elsewhere, http.StatusUnprocessableEntity, "HTTPRoute web")

	fix := body("web", v3, "supersede: true, maxSurge: 3, batches: [{replicas: 1, pause: true}]")
	second := s.api.Start(t, s.namespace, fix)
	first.Await(store.PhaseFailed, "Superseded")
	s.awaitGate(second, 0, 25)
	s.settle(pods{v1: 3, v3: 1})
	s.wantSplit(split{v1: 75, v3: 25})

	finish(second)
	s.wantAsItWas(before)
	s.wantOnly(v3, 4)
}

func TestAFailureRollsBackWithNoRequestLost(t *testing.T) {
	s := newSite(t)
	s.serveWeb(v1, 4)
	before := s.snapshot()
	rollout := s.roll(v2, "maxSurge: 2, onFailure: Rollback, batches: [{replicas: 2, weight: 20, bakeSeconds: 600}]")
	rollout.Await(store.PhaseRolling, "Baking")
	s.wantSplit(split{v1: 80, v2: 20})

	_, err := s.kubectl("", "annotate", "pod", s.podOn(v2).Name, "sandbox.tidegate.dev/unready=true")
	rig.Must(t, err)
	rollout.Await(store.PhaseRolledBack, "PodsUnhealthy")
	s.wantAsItWas(before)
	s.wantOnly(v1, 4)
}

func TestStandbyPodsGetNoRequestUntilTheyArePromoted(t *testing.T) {
	// A pod that is ready at once would leave no place to promote a standby pod into.
	const slow = "web:v2-slow-start-3s-slow-stop-5s"
	s := newSite(t)
	s.serveWeb(v1, 2)
	s.apply("---\n{apiVersion: tidegate.dev/v1alpha1, kind: StandbyPool, metadata: {name: web}, " +
		"spec: {target: {kind: Deployment, name: web}, replicas: 1}}")
	s.awaitPods(pods{v1: 2, v1 + standingBy: 1})
	before := s.snapshot()

	rollout := s.roll(slow, "maxSurge: 2, prewarm: true, batches: [{replicas: 1, weight: 20, pause: true}]")
	s.awaitGate(rollout, 0, 20)
	s.awaitPods(pods{v1: 2, slow: 1, v1 + standingBy: 1, slow + standingBy: 1})
	s.wantSplit(split{v1: 80, slow: 20})
	s.wantNoStandbyEndpoint()
	warm := s.standbyPodOn(slow)

	finish(rollout)
	s.wantAsItWas(before)
	s.settle(pods{slow: 2, slow + standingBy: 1})
	s.wantSplit(split{slow: 100})
	rig.Must(t, s.Kube.Get(t.Context(), s.key(warm.Name), warm))
	if standsBy(warm) {
		t.Errorf("%s was not promoted", warm.Name)
	}
}

func (s *site) wantNoStandbyEndpoint() {
	s.t.Helper()
	endpoints, err := s.kubectl("", "get", "endpointslices", "--output", "jsonpath={..targetRef.name}")
	rig.Must(s.t, err)
	for _, pod := range s.Pods(s.t, s.namespace) {
		if pod.DeletionTimestamp == nil && standsBy(pod) == strings.Contains(endpoints, pod.Name) {
			s.t.Errorf("%s has the labels %v, and the endpoints are %s", pod.Name, pod.Labels, endpoints)
		}
	}
}

package versions

import (
	"slices"
	"strings"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

// weightedCanary has the API server judge a split route, by the CEL of Gateway API's CRD and of the guard.
func weightedCanary(s *site) {
	route := rig.Route("HTTPRoute", "web", "[{backendRefs: [{name: web, port: 80}]}]")
	s.SimulateGateway(s.t, s.namespace)
	s.Apply(s.t, s.namespace, rig.Service("web")+route)
	s.CreateReady(s.t, s.deployment(2))
	s.keepsReady(2)
	wantWeights := func(want string) {
		s.t.Helper()
		const output = "--output=jsonpath={..backendRefs[*].weight}"
		got := kubectl(s.t, s.Rig, "get", "httproute/web", "-n", s.namespace, output)
		if weights := slices.Sorted(strings.FieldsSeq(got)); strings.Join(weights, " ") != want {
			s.t.Errorf("the route has the weights %s, want %s", got, want)
		}
	}

	rollout := s.roll("Deployment", "web:v2", "traffic: {httpRoute: web, service: web, drainSeconds: 1}, "+
		"batches: [{replicas: 1, weight: 20, pause: true}]")
	rollout.AwaitGate(0)
	s.Apply(s.t, s.namespace, route)
	wantWeights("0 20 80")
	set := s.awaitServing("app", map[string]int{v1: 2, v2: 1})[0].OwnerReferences[0].Name
	refusal, _ := s.Kubectl("patch", "replicaset/"+set, "-n", s.namespace, "--dry-run=server",
		"--patch", `{"spec": {"replicas": 0}}`)
	rig.WantWords(s.t, refusal, "its last pod stays")

	rollout.Do("resume")
	rollout.Await(store.PhaseSucceeded, "Completed")
	wantWeights("1")
	s.awaitServing("app", map[string]int{v2: 2})
}

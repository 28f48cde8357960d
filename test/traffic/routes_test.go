//go:build traffic && linux

package traffic

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

func TestOtherBackendsFiltersAndRulesAreUntouched(t *testing.T) {
	const legacy = "legacy:v1"
	const rules = `[
  {matches: [{path: {value: /shop}}], timeouts: {request: 30s},
   filters: [{type: ResponseHeaderModifier, responseHeaderModifier: {set: [{name: x-team, value: shop}]}}],
   backendRefs: [{name: web, port: 80, weight: 3}, {name: legacy, port: 80}]},
  {matches: [{path: {value: /shop/old}}], backendRefs: [{name: legacy, port: 80}]}]`
	s := newSite(t)
	s.startTraefik()
	s.deploy("web", v1, 2)
	s.deploy("legacy", legacy, 1)
	s.apply(rig.Route("HTTPRoute", "web", rules))
	s.load(s.caller("/shop"))
	before, original := s.snapshot(), s.route().Spec.Rules

	rollout := s.roll(v2, "maxSurge: 2, batches: "+
		`[{replicas: 1, weight: 40, match: [{headers: [{name: x-canary, value: "1"}]}], pause: true}]`)
	s.awaitGate(rollout, 0, 40)
	s.wantSplitOf(s.caller("/shop"), split{v1: 45, v2: 30, legacy: 25})
	s.wantSplitOf(s.caller("/shop", "X-Canary", "1"), split{v2: 100})
	s.wantSplitOf(s.caller("/shop/old", "X-Canary", "1"), split{legacy: 100})
	held := s.route().Spec.Rules
	if len(held) != 3 {
		t.Fatalf("the rules are %+v, want one more for the match", held)
	}
	rig.WantEqual(t, original[1], held[1])
	rig.WantEqual(t, original[0].Matches, held[0].Matches)
	for _, rule := range []gatewayv1.HTTPRouteRule{held[0], held[2]} {
		rig.WantEqual(t, original[0].Filters, rule.Filters)
		rig.WantEqual(t, original[0].Timeouts, rule.Timeouts)
	}

	abort(rollout)
	s.wantAsItWas(before)
	s.wantSplitOf(s.caller("/shop"), split{v1: 75, legacy: 25})
}

func TestTwoRolloutsShareOneRuleOfARoute(t *testing.T) {
	const api1, api2 = "api:v1-slow-stop-5s", "api:v2-slow-stop-5s"
	s := newSite(t)
	s.startTraefik()
	s.deploy("web", v1, 2)
	s.deploy("api", api1, 2)
	s.apply(rig.Route("HTTPRoute", "web", "[{backendRefs: [{name: web, port: 80}, {name: api, port: 80}]}]"))
	s.load(s.caller("/"))
	before := s.snapshot()

	web := s.roll(v2, canary)
	api := s.api.Start(t, s.namespace,
		body("api", api2, s.traffic("api")+", maxSurge: 2, batches: [{replicas: 1, weight: 50, pause: true}]"))
	s.awaitGate(web, 0, 20)
	s.awaitGate(api, 0, 50)
	s.wantSplit(split{v1: 40, v2: 10, api1: 25, api2: 25})

	// The first to take the route is the first to leave it.
	abort(web)
	s.wantSplit(split{v1: 50, api1: 25, api2: 25})
	finish(api)
	s.wantAsItWas(before)
	s.settle(pods{v1: 2, api2: 2})
	s.wantSplit(split{v1: 50, api2: 50})
}

func TestAGatewayThatNeverConfirmsIsNamedByTheDeadline(t *testing.T) {
	s := newSite(t)
	s.deployWeb("web:v1", 2)
	before := s.snapshot()
	s.keepsEveryPod("web:v1")

	rollout := s.roll("web:v2", "progressDeadlineSeconds: 10, "+canary)
	view := rollout.Await(store.PhasePaused, "ProgressDeadlineExceeded")
	rig.WantWords(t, view.Message, "HTTPRoute web")
	rig.Must(t, s.checkPods(pods{"web:v1": 2}))

	s.SimulateGateway(t, s.namespace)
	abort(rollout)
	s.wantAsItWas(before)
}

func TestARollbackRemovesNoPodUntilTheGatewayConfirms(t *testing.T) {
	// This is to be missed, and is still long enough for a busy machine to reach the gate.
	const deadline = 20 * time.Second
	s := newSite(t)
	stopGateway := s.SimulateGateway(t, s.namespace)
	s.deployWeb("web:v1", 2)
	before := s.snapshot()
	rollout := s.roll("web:v2", fmt.Sprintf("progressDeadlineSeconds: %.0f, %s", deadline.Seconds(), canary))
	s.awaitGate(rollout, 0, 20)

	stopGateway()
	rollout.Do("abort")
	view := rollout.Until("a cause", func(view *store.Rollout) bool { return view.Blocked != "" })
	rig.WantWords(t, view.Blocked, "HTTPRoute web")
	rig.Consistently(t, "the rollback waits", deadline, func() error {
		if view := rollout.Get(); view.Phase != store.PhaseRollingBack || ptr.Deref(view.Weight, 0) != 20 {
			return fmt.Errorf("it is %s at the weight %d", view.Phase, ptr.Deref(view.Weight, 0))
		}
		return s.checkPods(pods{"web:v1": 2, "web:v2": 1})
	})

	s.SimulateGateway(t, s.namespace)
	rollout.Await(store.PhaseRolledBack, "Aborted")
	s.wantAsItWas(before)
}

// keepsEveryPod fails the test if, from now on, a pod of the image ever terminates.
func (s *site) keepsEveryPod(image string) {
	rig.Follow(s.t, s.Rig, s.namespace, &corev1.PodList{}, func(all []*corev1.Pod) error {
		for _, pod := range all {
			if pod.DeletionTimestamp != nil && pod.Spec.Containers[0].Image == image {
				return fmt.Errorf("%s was removed", pod.Name)
			}
		}
		return nil
	})
}

func TestTheAddedServicesKeepALabelThatPodsGainAtRunTime(t *testing.T) {
	s := newSite(t)
	s.SimulateGateway(t, s.namespace)
	s.deployWeb("web:v1", 2)
	_, err := s.kubectl("", "set", "selector", "service/web", "app=web,role=leader")
	rig.Must(t, err)
	elect := func(pod *corev1.Pod) {
		leads := client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"labels": {"role": "leader"}}}`))
		rig.Must(t, s.Kube.Patch(t.Context(), pod, leads))
	}
	elect(s.podOn("web:v1"))
	before := s.snapshot()

	rollout := s.roll("web:v2", canary)
	s.awaitPods(pods{"web:v1": 2, "web:v2": 1})
	rig.Consistently(t, "a revision with no endpoint has no weight", 3*time.Second, func() error {
		if view := rollout.Get(); view.Phase != store.PhaseRolling || ptr.Deref(view.Weight, 0) != 0 {
			return fmt.Errorf("it is %s at the weight %d", view.Phase, ptr.Deref(view.Weight, 0))
		}
		return nil
	})
	elect(s.podOn("web:v2"))
	s.awaitGate(rollout, 0, 20)
	selectors := map[string]map[string]string{}
	for _, service := range s.addedServices() {
		selectors[service.Name] = service.Spec.Selector
	}
	want := map[string]map[string]string{}
	for _, image := range []string{"web:v1", "web:v2"} {
		hash := s.hashOf(image)
		want["web-"+hash] = map[string]string{"app": "web", "role": "leader", "pod-template-hash": hash}
	}
	rig.WantEqual(t, want, selectors)

	abort(rollout)
	s.wantAsItWas(before)
}

func TestAGRPCRouteIsSplitAndHandedBack(t *testing.T) {
	s := newSite(t)
	s.SimulateGateway(t, s.namespace)
	s.deploy("web", "web:v1", 2)
	s.apply(rig.Route("GRPCRoute", "web",
		"[{matches: [{method: {service: shop.Cart}}], backendRefs: [{name: web, port: 80}]}]"))
	before := s.snapshot()

	rollout := s.api.Start(t, s.namespace, body("web", "web:v2",
		"traffic: {grpcRoute: web, service: web, drainSeconds: 1}, maxSurge: 2, batches: "+
			`[{replicas: 1, weight: 20, match: [{headers: [{name: x-canary, value: "1"}]}], pause: true}]`))
	s.awaitGate(rollout, 0, 20)
	var route gatewayv1.GRPCRoute
	rig.Must(t, s.Kube.Get(t.Context(), s.key("web"), &route))
	weights := map[string]map[string]int32{}
	for _, rule := range route.Spec.Rules {
		match := *rule.Matches[0].Method.Service
		for _, header := range rule.Matches[0].Headers {
			match += fmt.Sprintf(" %s=%s", header.Name, header.Value)
		}
		weights[match] = map[string]int32{}
		for _, backend := range rule.BackendRefs {
			weights[match][string(backend.Name)] = *backend.Weight
		}
	}
	stable, next := "web-"+s.hashOf("web:v1"), "web-"+s.hashOf("web:v2")
	rig.WantEqual(t, map[string]int32{"web": 0, stable: 80, next: 20}, weights["shop.Cart"])
	if matched := weights["shop.Cart x-canary=1"]; len(matched) != 1 || matched[next] == 0 {
		t.Errorf("the weights are %v, want the header to lead only to %s", weights, next)
	}

	finish(rollout)
	s.wantAsItWas(before)
	s.awaitPods(pods{"web:v2": 2})
}

func (s *site) hashOf(image string) string { return s.podOn(image).Labels["pod-template-hash"] }

package daemonsets

import (
	"net/http"
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

func TestSelectorsThroughTheCommandLineAndGraphQL(t *testing.T) {
	s := newSite(t, "a1 b1 c1 d1")
	s.install()
	s.tidegate("rollout", "start", "ds/agent", "--name=r", "--image=app=agent:v2",
		"--batches=1:zone=c:pause,2:zone=a:pause")
	r := s.api.Rollout(t, s.namespace, "r")
	r.AwaitGate(0)
	rig.WantWords(t, s.tidegate("rollout", "status", "r"), "1:pause:zone=c", "2:pause:zone=a")
	rig.WantRefused(t, r.Resize("[{replicas: 1, nodeSelector: {zone: b}, pause: true}]"), http.StatusConflict)

	reply := s.api.GraphQL(`mutation($in: String!) { resizeBatches(namespace: $in, name: "r", batches: [
		{replicas: 1, nodeSelector: [{key: "zone", value: "c"}], pause: true},
		{replicas: 2, nodeSelector: [{key: "zone", value: "d"}], pause: true}]) {
		batches { nodeSelector { value } } leftOut { nodes { name reason } } } }`, map[string]any{"in": s.namespace})
	rig.WantWords(t, string(reply.Body), `{"nodeSelector":[{"value":"d"}]},{"nodeSelector":[]}`)
	r.Do("resume")
	view := r.AwaitGate(1)
	s.await(nodes{"v1": "a1 b1", "v2": "c1 d1"})

	var change string
	for _, entry := range view.History {
		if resize := entry.Resize; resize != nil {
			change += resize.Before[1].NodeSelector["zone"] + " to " + resize.After[1].NodeSelector["zone"]
		}
	}
	if change != "a to d" {
		t.Errorf("the history has the resize %q", change)
	}
}

func TestWhatADaemonSetsRolloutRefuses(t *testing.T) {
	s := newSite(t, "a1")
	s.install(func(set *appsv1.DaemonSet) { set.Spec.UpdateStrategy.Type = appsv1.OnDeleteDaemonSetStrategyType })
	for fields, words := range map[string]string{
		canary:                         "has the update strategy OnDelete",
		"maxSurge: 1, " + canary:       "goes before its replacement starts",
		"maxUnavailable: 0, " + canary: "goes before its replacement starts",
		"prewarm: true, " + canary:     "prewarm",
		`batches: [{replicas: 1, nodeSelector: {"a b": c}}]`: "batches[0].nodeSelector",
	} {
		rig.WantRefused(t, s.post(to("v2")+fields), http.StatusUnprocessableEntity, words)
	}
}

func TestAPlansSelectorsAreRequiredOfADaemonSetAndDroppedForADeployment(t *testing.T) {
	s := newSite(t, "a1 a2 b1")
	s.install()
	s.CreateReady(t, rig.Deployment(s.namespace, "web", "web:v1", 2))
	s.ApplyPolicy(t, s.namespace, "all",
		"{selector: {}, rules: {requirePlan: true}, plan: {maxSurge: 1, maxUnavailable: 0, "+canary+"}}")

	for _, batches := range []string{
		"batches: [{replicas: 1, pause: true}]",
		"batches: [{replicas: 1, nodeSelector: {zone: a}, pause: true}, {replicas: 2, nodeSelector: {zone: b}}]",
	} {
		rig.WantRefused(t, s.post(to("v2")+batches), http.StatusForbidden, "requirePlan", "nodeSelectors of the plan")
	}
	s.start(to("v2")).AwaitGate(0)
	s.await(nodes{"v1": "a1 a2", "v2": "b1", "web:v1": "sandbox sandbox"})

	web := s.api.Start(t, s.namespace, `{target: {kind: Deployment, name: web}, images: {app: "web:v2"}}`)
	if view := web.AwaitGate(0); view.Batches[0].NodeSelector != nil {
		t.Errorf("the Deployment's batch has the selector %v", view.Batches[0].NodeSelector)
	}
	resize := "[{replicas: 1, pause: true}, {replicas: 100%, nodeSelector: {zone: a}}]"
	rig.WantRefused(t, web.Resize(resize), http.StatusUnprocessableEntity, "is only for a DaemonSet")

	var policy store.RolloutPolicy
	s.api.Do(http.MethodGet, "/api/v1/namespaces/"+s.namespace+"/rolloutpolicies/all", nil).Decode(t, &policy)
	if got := policy.Plan.Batches[0].NodeSelector["zone"]; got != "b" {
		t.Errorf("the policy's view has the zone %q", got)
	}
}

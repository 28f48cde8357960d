package daemonsets

import (
	"fmt"
	"net/http"
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

const atOnce = "batches: [{replicas: 100%}]"

func TestABrokenImageStopsAtItsFirstNodeAndIsSuperseded(t *testing.T) {
	s := newSite(t, "a1 a2 b1 b2")
	s.install()
	s.keepsReady(3)
	s.onlyOnCanary("v2-pull-error")
	broken := s.start(to("v2-pull-error") + "batches: [{replicas: 3, nodeSelector: {zone: b}}]")
	broken.Until("a failing pod", func(view *store.Rollout) bool { return view.FailingReplicas == 1 })
	s.awaitStableInPlace()
	s.join("a3")
	s.await(nodes{"v1": "a1 a2 a3 b2"})

	fix := s.start(to("v3") + "supersede: true, batches: [{replicas: 3, nodeSelector: {zone: a}, pause: true}]")
	broken.Await(store.PhaseFailed, "Superseded")
	fix.AwaitGate(0)
	s.await(nodes{"v1": "a3 b2", "v3": "a1 a2 b1"})

	// Its pods outnumber the next one's first batch, so the rest go back.
	last := s.start(to("v4") + "supersede: true, " + canary)
	last.AwaitGate(0)
	rig.Must(t, s.serves(nodes{"v1": "a1 a2 a3 b2", "v4": "b1"})())
	s.abort(last)
	s.await(nodes{"v1": "a1 a2 a3 b1 b2"})
	s.wantOriginal()
}

func TestAHotfixReplacesBrokenStablePodsBeforeTheSupersededOnesThatServe(t *testing.T) {
	s := newSite(t, "a1 a2 b1 b2")
	s.Create(t, rig.DaemonSet(s.namespace, "agent", "agent:v1-never-ready"))
	s.must("wait", ref, "--for=jsonpath={.status.currentNumberScheduled}=4")
	const zoneBFirst = "batches: [{replicas: %d, nodeSelector: {zone: b}, pause: true}]"
	s.start(to("v2") + fmt.Sprintf(zoneBFirst, 2)).AwaitGate(0)
	s.await(nodes{"v2": "b1 b2"})
	s.keepsReady(2)

	fix := s.start(to("v3") + "supersede: true, " + fmt.Sprintf(zoneBFirst, 1))
	fix.AwaitGate(0)
	s.await(nodes{"v2": "b1 b2", "v3": "a1"})
	fix.Do("resume")
	fix.Await(store.PhaseSucceeded, "Completed")
}

func TestAStuckNativeUpdateIsTakenOverFromItsLastCompleteRevision(t *testing.T) {
	s := newSite(t, "a1 a2 b1")
	s.install()
	stable := s.podOn("a1").Labels[appsv1.DefaultDaemonSetUniqueLabelKey]
	s.keepsReady(2)
	s.must("set", "image", ref, "app=agent:v2-never-ready")
	s.must("wait", ref, "--for=jsonpath={.status.numberUnavailable}=1")
	s.must("wait", ref, "--for=jsonpath={.status.updatedNumberScheduled}=1")
	r := s.start(to("v3") + canary)
	if view := r.AwaitGate(0); view.StableRevision != stable || view.PreviousImages["app"] != "agent:v1" {
		t.Errorf("stable is %s with %v, want %s", view.StableRevision, view.PreviousImages, stable)
	}
	s.abort(r)
	s.await(nodes{"v1": "a1 a2 b1"})
}

func TestChecksUndoRevisionsAndRestart(t *testing.T) {
	s := newSite(t, "a1 b1")
	s.install()
	s.keepsReady(1)
	revisionOn := func(node string) string { return s.podOn(node).Labels[appsv1.DefaultDaemonSetUniqueLabelKey] }
	url := checks.URL + "/{{namespace}}/{{stableRevision}}/{{newRevision}}"
	first := s.start(to("v2") + fmt.Sprintf(
		`batches: [{replicas: 1, nodeSelector: {zone: b}, checks: [{name: up, http: {url: %q}}], pause: true}]`, url))
	first.AwaitGate(0)
	if _, ran := checked.Load("/" + s.namespace + "/" + revisionOn("a1") + "/" + revisionOn("b1")); !ran {
		t.Error("no check named the two revisions")
	}
	first.Do("resume")
	first.Await(store.PhaseSucceeded, "Completed")

	undo := s.api.Do(
		http.MethodPost,
		first.Path+"/undo",
		map[string]any{"batches": []any{map[string]any{"replicas": "100%"}}},
	)
	s.api.Rollout(t, s.namespace, undo.View(t, http.StatusCreated).Name).Await(store.PhaseSucceeded, "Completed")
	s.await(nodes{"v1": "a1 b1"})

	var revisions struct{ Items []store.Revision }
	path := "/api/v1/namespaces/" + s.namespace + "/workloads/agent/revisions?kind=DaemonSet"
	s.api.Do(http.MethodGet, path, nil).Decode(t, &revisions)
	if len(revisions.Items) != 2 || revisions.Items[0].Images["app"] != "agent:v2" {
		t.Fatalf("the revisions are %+v, want v2 and v1", revisions.Items)
	}
	s.start(
		fmt.Sprintf("toRevision: %d, %s", revisions.Items[0].Revision, atOnce),
	).Await(
		store.PhaseSucceeded,
		"Completed",
	)
	s.await(nodes{"v2": "a1 b1"})

	before := s.podOn("a1").UID
	s.start("restart: true, "+atOnce).Await(store.PhaseSucceeded, "Completed")
	if s.podOn("a1").UID == before {
		t.Error("the restart left a pod")
	}
}

func TestReleaseAtAGateGoesBackOrKeepsTheNewTemplate(t *testing.T) {
	s := newSite(t, "a1 a2 b1")
	s.install()
	r := s.start(to("v2") + canary)
	r.AwaitGate(0)
	rig.WantWords(t, s.release(), "agent:v1", "replaces 1 of its 3 pods")
	r.Await(store.PhaseFailed, "TargetChanged")
	s.await(nodes{"v1": "a1 a2 b1"})
	s.wantOriginal()

	r = s.start(to("v3") + canary)
	r.AwaitGate(0)
	rig.WantWords(t, s.release("--keep-new"), "agent:v3", "replaces 2 of its 3 pods")
	r.Await(store.PhaseFailed, "TargetChanged")
	s.await(nodes{"v3": "a1 a2 b1"})
}

package daemonsets

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

// awaitInTheWay waits until the rollout says how to go on without a node.
func (s *site) awaitInTheWay(r *rig.Rollout, node string) {
	s.t.Helper()
	r.Until("node "+node+" to be in the way", func(view *store.Rollout) bool {
		return strings.Contains(view.Message, "tidegate.dev/leave-out="+s.node(node))
	})
}

func (s *site) giveUp(rollout, node string) {
	s.must("annotate", "rollout.tidegate.dev/"+rollout, "tidegate.dev/leave-out="+s.node(node))
}

func TestANodeThatGoesDownWithItsNewPodStopsTheRolloutUntilItIsGivenUp(t *testing.T) {
	s := newSite(t, "a1 a2 b1")
	s.install()
	r := s.start(to("v2") + "name: r, " + canary)
	r.AwaitGate(0)
	s.SetNodeDown(t, s.node("b1"), true)
	s.holdsAt(nodes{"v1": "a1 a2"})
	r.Do("resume")
	s.awaitInTheWay(r, "b1")
	s.holdsAt(nodes{"v1": "a1 a2"})

	s.giveUp("r", "b1")
	r.Await(store.PhaseSucceeded, "PartlyCompleted")
	s.awaitLeftOut(r, "b1=Down")
	s.await(nodes{"v2": "a1 a2"})
}

func TestANodeThatGoesDownFailsTheBakeAndNotTheRollback(t *testing.T) {
	s := newSite(t, "a1 a2 b1")
	s.install()
	s.onlyOnCanary("v2")
	r := s.start(to("v2") + "onFailure: Rollback, batches: [{replicas: 1, nodeSelector: {zone: b}, bakeSeconds: 600}]")
	r.Await(store.PhaseRolling, "Baking")
	s.SetNodeDown(t, s.node("b1"), true)
	rig.WantWords(t, r.Await(store.PhaseRolledBack, "PodsUnhealthy").Message, "NodeDown", s.node("b1"))
	s.wantOriginal()
}

// A finalizer would not keep the node between its pods: Kubernetes replaces a deleted pod once it has stopped.
func TestANodeThatGoesDownBetweenItsTwoPodsKeepsItsPlace(t *testing.T) {
	const slow = "v1-slow-stop-600s"
	s := newSite(t, "a1 a2 b1")
	s.install(func(set *appsv1.DaemonSet) {
		set.Spec.Template.Spec.Containers[0].Image = "agent:" + slow
		set.Spec.Template.Spec.TerminationGracePeriodSeconds = new(int64(600))
	})
	s.keepsReady(2)
	old := s.podOn("b1").Name
	r := s.start(to("v2") + canary)
	s.await(nodes{slow: "a1 a2"})
	s.SetNodeDown(t, s.node("b1"), true)
	s.holdsAt(nodes{slow: "a1 a2"})
	s.awaitInTheWay(r, "b1")

	s.must("delete", "pod", old, "--force")
	s.holdsAt(nodes{slow: "a1 a2"})
	s.abort(r)
}

func TestACordonLetsNoCrashingPodSpreadAndAHotfixGoesPastIt(t *testing.T) {
	s := newSite(t, "a1 a2 b1")
	s.install()
	s.onlyOnCanary("v2-crash-loop")
	r := s.start(to("v2-crash-loop") + canary)
	r.Until("a failing pod", func(view *store.Rollout) bool { return view.FailingReplicas == 1 })
	s.cordon("b1", true)
	s.holdsAt(nodes{"v1": "a1 a2"})
	s.awaitInTheWay(r, "b1")

	s.SetNodeDown(t, s.node("b1"), true)
	fix := s.start(to("v3") + "supersede: true, " + canary)
	fix.AwaitGate(0)
	s.awaitLeftOut(fix, "b1=Down")
	s.await(nodes{"v1": "a2", "v3": "a1"})
}

func TestANewTolerationGoesInBatchesPastADeadNodeAndATaintedOne(t *testing.T) {
	s := newSite(t, "a1 a2 b1 c1")
	s.install()
	s.SetNodeDown(t, s.node("c1"), true)
	s.PatchNode(t, s.node("a1"), `{"spec": {"taints": [{"key": "busy", "effect": "NoSchedule"}]}}`)
	r := s.start(to("v2") + "patch: {spec: {tolerations: [{operator: Exists}]}}, " + canary)
	r.AwaitGate(0)
	s.awaitLeftOut(r, "a1=Tainted", "c1=Down")
	s.await(nodes{"v1": "a1 a2", "v2": "b1"})
	r.Do("resume")
	r.Await(store.PhaseSucceeded, "PartlyCompleted")
}

package daemonsets

import (
	"errors"
	"net/http"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

func TestAtAGateOnlyTheCanarysNodeGetsNewPods(t *testing.T) {
	s := newSite(t, "a1 a2 a3 b1")
	s.install()
	s.onlyOnCanary("v2")
	r := s.start(to("v2") + canary)
	r.AwaitGate(0)
	s.join("a4")
	rig.Must(t, s.Kube.Delete(t.Context(), s.podOn("a1")))
	s.await(nodes{"v1": "a1 a2 a3 a4", "v2": "b1"})
	rig.Must(t, s.Kube.Delete(t.Context(), s.podOn("b1")))
	s.holdsAt(nodes{"v1": "a1 a2 a3 a4", "v2": "b1"})

	_, err := s.kubectl("set", "image", ref, "app=agent:v3")
	if err == nil {
		t.Fatal("the guard let a change of the template through")
	}
	rig.WantWords(t, err.Error(), "holds DaemonSet agent")
}

func TestNodesThatAreDownOrCordonedBlockNeitherWay(t *testing.T) {
	s := newSite(t, "a1 a2 b1 b2")
	s.install()
	stuck := s.podOn("b1").Name
	s.must("annotate", "pod", s.podOn("a1").Name, "sandbox.tidegate.dev/unready=true")
	s.await(nodes{"v1": "a2 b1 b2"})

	// The unready pod of another zone uses up the budget, until its node is cordoned.
	r := s.start(to("v2") + "batches: [{replicas: 50%, nodeSelector: {zone: b}, pause: true}]")
	r.Await(store.PhaseRolling, "ReplacingPods")
	s.holdsAt(nodes{"v1": "a2 b1 b2"})
	s.SetNodeDown(t, s.node("b1"), true)
	s.holdsAt(nodes{"v1": "a2 b2"})
	s.must("delete", "pod", stuck, "--wait=false")
	s.cordon("a1", true)
	r.AwaitGate(0)
	s.awaitLeftOut(r, "a1=Cordoned", "b1=Down")
	s.await(nodes{"v1": "a2", "v2": "b2"})

	s.SetNodeDown(t, s.node("b2"), true)
	s.awaitInTheWay(r, "b2")
	s.abort(r)
	s.wantOriginal()
	s.SetNodeDown(t, s.node("b2"), false)
	s.await(nodes{"v1": "a2 b2"})
}

func TestARollbackTakesBackACordonedNodesPodAndLeavesATaintedOnesAlone(t *testing.T) {
	s := newSite(t, "a1 a2 b1 b2 c1")
	s.install()
	s.keepsReady(4)
	s.PatchNode(t, s.node("a1"), `{"spec": {"taints": [{"key": "busy", "effect": "NoSchedule"}]}}`)
	r := s.start(to("v2") + "batches: [{replicas: 2, nodeSelector: {zone: b}, pause: true}]")
	r.AwaitGate(0)
	s.cordon("b1", true)
	s.awaitLeftOut(r, "a1=Tainted")
	s.holdsAt(nodes{"v1": "a1 a2 c1", "v2": "b1 b2"})

	s.abort(r)
	for _, pod := range s.Pods(t, s.namespace) {
		if pod.DeletionTimestamp == nil && tagOf(pod) != "v1" {
			t.Errorf("node %s still runs %s", s.nodeOf(pod), tagOf(pod))
		}
	}
	s.await(nodes{"v1": "a1 a2 b1 b2 c1"})
}

func TestWithEveryNodeCordonedNoGateIsSkipped(t *testing.T) {
	s := newSite(t, "a1 b1")
	s.install()
	s.onlyOnCanary("v2")
	s.cordon("a1", true)
	s.cordon("b1", true)
	r := s.start(to("v2") + canary)
	s.awaitLeftOut(r, "a1=Cordoned", "b1=Cordoned")
	r.Await(store.PhaseRolling, "ScaledToZero")
	s.holdsAt(nodes{"v1": "a1 b1"})
	s.cordon("b1", false)
	r.AwaitGate(0)
}

func TestANodeWhoseNewPodIsRefusedGetsAStableOneOnceTheRolloutStops(t *testing.T) {
	s := newSite(t, "a1 a2 a3 a4 a5 b1")
	s.install()
	s.must("create", "quota", "none", "--hard=pods=0")
	rig.Eventually(t, "the quota", func() error {
		if _, err := s.kubectl("run", "probe", "--image=probe", "--dry-run=server"); err == nil {
			return errors.New("a pod is still admitted")
		}
		return nil
	})
	r := s.start(to("v2") + canary)
	s.await(nodes{"v1": "a1 a2 a3 a4 a5"})
	r.Do("pause")
	s.awaitStableInPlace()
	s.must("delete", "quota", "none")
	s.await(nodes{"v1": "a1 a2 a3 a4 a5 b1"})
}

func TestAChangeThatSelectsOtherNodesNeedsOneBatch(t *testing.T) {
	s := newSite(t, "a1 b1")
	s.join("c1", corev1.Taint{Key: "gpu", Effect: corev1.TaintEffectNoSchedule})
	s.install()
	const tolerates = "patch: {spec: {tolerations: [{key: gpu, operator: Exists}]}}, "
	rig.WantRefused(t, s.post(to("v2")+tolerates+canary), http.StatusUnprocessableEntity, "selects other nodes (1)")
	s.start(to("v2")+tolerates+"batches: [{replicas: 100%}]").Await(store.PhaseSucceeded, "Completed")
	s.await(nodes{"v2": "a1 b1 c1"})

	// This one changes nothing for any node.
	r := s.start(to("v3") + "patch: {spec: {tolerations: [{operator: Exists}]}}, " + canary)
	r.AwaitGate(0)
	s.await(nodes{"v2": "a1 c1", "v3": "b1"})
}

package daemonsets

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

const (
	zoneA = "a1 a2 a3 a4 a5"
	zoneB = "b1 b2 b3 b4 b5"
	zoneC = "c1 c2 c3 c4 c5"
	zoneD = "d1 d2 d3 d4 d5"
	// zoneByZone goes against the order of the nodes' names.
	zoneByZone = `maxUnavailable: 2, batches: [{replicas: 25%, nodeSelector: {zone: d}, pause: true},
		{replicas: 50%, nodeSelector: {zone: c}, pause: true}, {replicas: 75%, nodeSelector: {zone: b}}]`
)

func all(zones ...string) string { return strings.Join(zones, " ") }

func TestTwentyNodesGoZoneByZonePastADeadOneAndComeBackAcrossKills(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	server, err := r.Serve()
	rig.Must(t, err)
	s := siteOn(t, r, server, all(zoneA, zoneB, zoneC, zoneD))
	s.join("e1", corev1.Taint{Key: "gpu", Effect: corev1.TaintEffectNoSchedule})
	s.install(func(set *appsv1.DaemonSet) {
		set.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateDaemonSet{
			MaxSurge: new(intstr.FromString("30%")), MaxUnavailable: new(intstr.FromInt32(0)),
		}
	})
	restart := func() {
		server.Kill()
		rig.Must(t, server.Start())
	}
	const liveC = "c1 c2 c4 c5"
	s.SetNodeDown(t, s.node("c3"), true)
	s.await(nodes{"v1": all(zoneA, zoneB, liveC, zoneD)})

	const v2 = "v2-slow-start-300ms"
	var openZones atomic.Value
	openZones.Store("d")
	s.keepsReady(17)
	s.always(func(pods []*corev1.Pod) error {
		for _, pod := range pods {
			node := s.nodeOf(pod)
			if open := openZones.Load().(string); tagOf(pod) == v2 && node != "" && !strings.Contains(open, node[:1]) {
				return fmt.Errorf("node %s got a new pod while only the zones %q were open", node, open)
			}
		}
		return nil
	})

	rollout := s.start(to(v2) + zoneByZone)
	rollout.Until("a new pod", func(view *store.Rollout) bool { return view.UpdatedReplicas > 0 })
	restart()
	rollout.AwaitGate(0)
	s.awaitLeftOut(rollout, "c3=Down")
	s.await(nodes{"v1": all(zoneA, zoneB, liveC), v2: zoneD})

	// Without Tidegate, a node that joins and a pod that is evicted get the stable template.
	server.Kill()
	s.join("a6")
	rig.Must(t, s.Kube.Delete(t.Context(), s.podOn("b1")))
	s.await(nodes{"v1": all(zoneA, "a6", zoneB, liveC), v2: zoneD})
	rig.Must(t, server.Start())

	// Half of the 20 is 10, and no node of another zone takes the dead one's place.
	openZones.Store("dc")
	rollout.Do("resume")
	if view := rollout.AwaitGate(1); view.Replicas != 20 || view.Batches[1].TargetReplicas != 9 {
		t.Errorf("the batch has %d of %d nodes, want 9 of 20", view.Batches[1].TargetReplicas, view.Replicas)
	}
	s.holdsAt(nodes{"v1": all(zoneA, "a6", zoneB), v2: all(liveC, zoneD)})

	rollout.Do("abort")
	rollout.Until("a pod to go back", func(view *store.Rollout) bool { return view.UpdatedReplicas < 9 })
	restart()
	rollout.Await(store.PhaseRolledBack, "Aborted")
	rig.Must(t, s.serves(nodes{"v1": all(zoneA, "a6", zoneB, liveC, zoneD)})())
	s.wantOriginal()

	openZones.Store("abcd")
	rollout = s.start(to(v2) + strings.ReplaceAll(zoneByZone, "pause: true", "pause: false"))
	ended := rollout.Await(store.PhaseSucceeded, "PartlyCompleted")
	rig.WantWords(t, ended.Message, "20 of the 21 nodes", s.node("c3"))
	s.awaitLeftOut(rollout, "c3=Down")
	s.SetNodeDown(t, s.node("c3"), false)
	s.await(nodes{v2: all(zoneA, "a6", zoneB, zoneC, zoneD)})
}

package standby

import (
	"fmt"
	"net/http"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"tidegate.dev/tidegate/internal/restarts"
	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

func (s *site) roll(batches, more string) *rig.Rollout {
	body := fmt.Sprintf("target: {kind: Deployment, name: web}\nimages: {app: %q}\nmaxSurge: 2\nmaxUnavailable: 0\n"+
		"batches: %s\n%s", v2, batches, more)
	return s.api.Start(s.t, s.namespace, body)
}

func TestAPromotedPodHasItsSidecars(t *testing.T) {
	s := newSite(t)
	s.withPool(1, 1)
	put := func(image string) {
		set := fmt.Sprintf(`{"selector": {"matchLabels": {"app": "web"}}, `+
			`"containers": [{"name": "agent", "image": %q}]}`, image)
		s.api.Do(http.MethodPut, s.path+"sidecarsets/agent", set)
	}
	has := func(image string) func(*corev1.Pod) bool {
		return func(pod *corev1.Pod) bool {
			return len(pod.Spec.Containers) == 2 && pod.Spec.Containers[1].Image == image && rig.IsReady(pod)
		}
	}
	put("agent:v1")
	warm := s.awaitStandby("a pod with the sidecar", func(standby pods) bool {
		return len(standby.where(has("agent:v1"))) == 1
	})
	put("agent:v2")
	s.awaitStandby("its upgrade", func(standby pods) bool {
		return len(standby.among(warm).where(has("agent:v2"))) == 1 && restarts.Total(standby[0]) == 1
	})
	s.scale(2)
	s.awaitServing(2, 1, warm)
	rig.Eventually(t, "its state", func() error {
		var page store.Page[store.PodSidecar]
		s.api.Do(http.MethodGet, s.path+"pods/"+warm[0].Name+"/sidecars", nil).Decode(t, &page)
		if !page.Items[0].UpToDate {
			return fmt.Errorf("it is %+v", page.Items)
		}
		return nil
	})
}

func TestAScaleOutDuringARolloutKeepsTheProportion(t *testing.T) {
	s := newSite(t)
	s.withPool(4, 4)
	warm := s.standby()
	s.roll(`[{replicas: 25%, pause: true}]`, "").AwaitGate(0)
	if stable := s.standby().among(warm).on(v1); len(stable) != 4 {
		t.Fatalf("%d standby pods stayed on the stable revision", len(stable))
	}
	s.scale(8)
	s.awaitServing(8, 3, warm)
	if len(s.serving().on(v2)) != 2 {
		t.Errorf("%d of 8 pods are new", len(s.serving().on(v2)))
	}
}

func TestPrewarmedPodsBecomeTheNextBatch(t *testing.T) {
	s := newSite(t)
	s.behindService()
	s.CreateReady(t, s.web("web:v1", 4))
	r := s.roll(`[{replicas: 1, pause: true}, {replicas: 3, pause: true}]`, "prewarm: true")
	r.AwaitGate(0)
	warm := s.awaitStandby("the next batch", func(standby pods) bool {
		return len(standby) == 2 && len(standby.on(v2).where(rig.IsReady)) == 2
	})
	r.Do("resume")
	r.AwaitGate(1)
	s.awaitServing(4, 2, warm)
	s.awaitStandby("the last batch", func(standby pods) bool { return len(standby.on(v2)) == 1 })
	r.Do("resume")
	r.Await(store.PhaseSucceeded, "Completed")
	s.awaitStandby("no pod left behind", none)
}

func TestAnAbortUsesKeptPodsAndLeavesNoneAcrossACrash(t *testing.T) {
	t.Parallel()
	own := spare.Borrow(t)
	server, err := own.Serve()
	rig.Must(t, err)
	s := siteOn(t, own, server)
	s.CreateReady(t, s.web(v1, 4))
	r := s.roll(`[{replicas: 2, pause: true}]`, "prewarm: true\nkeepWarm: 3")
	r.AwaitGate(0)
	warm := s.awaitStandby("both kinds", func(standby pods) bool {
		return len(standby.on(v1).where(rig.IsReady)) == 3 && len(standby.on(v2)) == 2
	})
	r.Do("abort")
	server.Kill()
	rig.Must(t, server.Start())
	r.Await(store.PhaseRolledBack, "Aborted")
	s.awaitServing(4, 2, warm.on(v1))
	s.awaitStandby("no pod left behind", none)
}

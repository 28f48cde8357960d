//go:build traffic && linux

package traffic

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"tidegate.dev/tidegate/test/internal/rig"
)

// tenth is the fields of a plan whose new pod is the first that a scale-in in proportion would take.
const tenth = "maxSurge: 3, batches: [{replicas: 1, weight: 10, pause: true}]"

func TestScalingAtAGateKeepsTheSplitAndTheCanarysOnlyPod(t *testing.T) {
	s := newSite(t)
	s.serveWeb(v1, 10)
	before := s.snapshot()
	rollout := s.roll(v2, tenth)
	s.awaitGate(rollout, 0, 10)
	s.keepsServing(v2)

	s.scale(2)
	s.settle(pods{v1: 2, v2: 1})
	s.awaitGate(rollout, 0, 10)
	s.wantSplit(split{v1: 90, v2: 10})

	s.scale(20)
	s.settle(pods{v1: 18, v2: 2})
	s.awaitGate(rollout, 0, 10)
	s.wantSplit(split{v1: 90, v2: 10})

	s.scale(3)
	finish(rollout)
	s.wantAsItWas(before)
	s.wantOnly(v2, 3)
}

func TestAScaleInWhileTidegateIsDownKeepsTheCanarysOnlyPod(t *testing.T) {
	s := ownSite(t)
	s.serveWeb(v1, 10)
	before := s.snapshot()
	rollout := s.roll(v2, tenth)
	s.awaitGate(rollout, 0, 10)
	only := s.podOn(v2)

	s.server.Kill()
	s.scale(2)
	s.awaitAtMost(5)
	s.wantSplit(split{v1: 90, v2: 10})
	if kept := s.podOn(v2); kept.UID != only.UID {
		t.Errorf("%s was replaced by %s", only.Name, kept.Name)
	}
	_, err := s.kubectl(rig.Route("HTTPRoute", "web", toWeb), "replace", "--filename", "-")
	rig.WantWords(t, fmt.Sprint(err), "is shifting the requests of HTTPRoute web", "tidegate release")

	rig.Must(t, s.server.Start())
	abort(rollout)
	s.wantAsItWas(before)
	s.wantOnly(v1, 2)
}

// keepsServing fails the test if, from now on, no ready pod ever has the image.
func (s *site) keepsServing(image string) {
	serves := func(pod *corev1.Pod) bool {
		return pod.Spec.Containers[0].Image == image && pod.DeletionTimestamp == nil && rig.IsReady(pod)
	}
	rig.Follow(s.t, s.Rig, s.namespace, &corev1.PodList{}, func(all []*corev1.Pod) error {
		if !slices.ContainsFunc(all, serves) {
			return fmt.Errorf("no pod served %s", image)
		}
		return nil
	})
}

// awaitAtMost waits until only so many pods are left, terminating ones included.
func (s *site) awaitAtMost(most int) {
	s.t.Helper()
	rig.Eventually(s.t, "the scale-in", func() error {
		if left := len(s.Pods(s.t, s.namespace)); left > most {
			return fmt.Errorf("%d pods are left", left)
		}
		return nil
	})
}

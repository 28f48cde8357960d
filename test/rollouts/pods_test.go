package rollouts

import (
	"fmt"
	"strings"
	"sync/atomic"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"tidegate.dev/tidegate/test/internal/rig"
)

// tally counts the pods that are not terminating. A pod is old if its image's tag begins with v1.
type tally struct{ old, updated, ready int }

func count(pods []*corev1.Pod) (n tally) {
	for _, pod := range pods {
		if pod.DeletionTimestamp != nil {
			continue
		}
		if strings.Contains(pod.Spec.Containers[0].Image, ":v1") {
			n.old++
		} else {
			n.updated++
		}
		if rig.IsReady(pod) {
			n.ready++
		}
	}
	return n
}

func (s *site) pods() []*corev1.Pod { return s.Pods(s.t, s.namespace) }

func (s *site) podsAre(test func(tally) bool) func() error {
	return func() error {
		if n := count(s.pods()); !test(n) {
			return fmt.Errorf("the pods are %+v", n)
		}
		return nil
	}
}

func exactly(old, updated int) func(tally) bool {
	return func(n tally) bool { return n == tally{old, updated, old + updated} }
}

// awaitPods waits for exactly these pods, all of them ready.
func (s *site) awaitPods(old, updated int) {
	s.t.Helper()
	rig.Eventually(s.t, fmt.Sprintf("%d old and %d new pods", old, updated), s.podsAre(exactly(old, updated)))
}

func (s *site) holdsAt(old, updated int) {
	s.t.Helper()
	s.awaitPods(old, updated)
	rig.Consistently(s.t, fmt.Sprintf("%d old and %d new pods", old, updated), calm, s.podsAre(exactly(old, updated)))
}

// promises checks every pod event until the test ends: at least leastReady pods are ready, and at
// most the returned number are new. A test raises that number before it approves more.
func (s *site) promises(leastReady, mostNew int) *atomic.Int32 {
	var allowed atomic.Int32
	allowed.Store(int32(mostNew))
	rig.Follow(s.t, s.Rig, s.namespace, &corev1.PodList{}, func(pods []*corev1.Pod) error {
		if n := count(pods); n.ready < leastReady || n.updated > int(allowed.Load()) {
			return fmt.Errorf("the pods were %+v, with at least %d to be ready and %d allowed to be new",
				n, leastReady, allowed.Load())
		}
		return nil
	})
	return &allowed
}

// asksAtMost checks every ReplicaSet event until the test ends.
func (s *site) asksAtMost(most int32) {
	rig.Follow(s.t, s.Rig, s.namespace, &appsv1.ReplicaSetList{}, func(sets []*appsv1.ReplicaSet) error {
		var total int32
		for _, set := range sets {
			total += *set.Spec.Replicas
		}
		if total > most {
			return fmt.Errorf("the ReplicaSets asked for %d pods, and %d are allowed", total, most)
		}
		return nil
	})
}

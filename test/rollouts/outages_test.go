package rollouts

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

// inOrder checks every status until the test ends: no batch goes back or runs ahead of an earlier
// one, and no bake starts twice or ends early.
func (s *site) inOrder() {
	var before v1alpha1.RolloutStatus
	rig.Follow(s.t, s.Rig, s.namespace, &v1alpha1.RolloutList{}, func(rollouts []*v1alpha1.Rollout) error {
		r := rollouts[0]
		defer func() { before = r.Status }()
		for i, now := range r.Status.Batches {
			was, bake := now, time.Duration(r.Spec.Batches[i].BakeSeconds)*time.Second
			if i < len(before.Batches) {
				was = before.Batches[i]
			}
			done := now.State == v1alpha1.BatchSucceeded
			switch {
			case was.State == v1alpha1.BatchSucceeded && !done,
				was.StartedAt != nil && !was.StartedAt.Equal(now.StartedAt):
				return fmt.Errorf("batch %d was repeated: %+v, then %+v", i, was, now)
			case i > 0 && now.State != v1alpha1.BatchPending && r.Status.Batches[i-1].State != v1alpha1.BatchSucceeded:
				return fmt.Errorf("batch %d started before the one ahead of it had succeeded", i)
			case was.BakeStartedAt != nil && !was.BakeStartedAt.Equal(now.BakeStartedAt):
				return fmt.Errorf("the bake of batch %d started again", i)
			case done && bake > 0 && (now.BakeStartedAt == nil || time.Since(now.BakeStartedAt.Time) < bake):
				return fmt.Errorf("batch %d did not bake", i)
			case done && r.Spec.Batches[i].Pause && !now.Approved:
				return fmt.Errorf("batch %d skipped its gate", i)
			}
		}
		return nil
	})
}

func TestTwentyKillsInOneRollout(t *testing.T) {
	s := ownSite(t)
	const image = "web:v2-slow-start-300ms"
	s.deployment("web:v1", 24, budgets("1", "1"))
	allowed := s.promises(23, 0)
	s.asksAtMost(25)
	s.inOrder()
	allowed.Store(6)
	r := s.start(image,
		`[{replicas: 3, bakeSeconds: 2}, {replicas: 6, pause: true}, {replicas: 12, bakeSeconds: 2, pause: true},
		{replicas: 15}, {replicas: 18, pause: true}, {replicas: 100%, bakeSeconds: 2, pause: true}]`)
	random := rand.New(rand.NewPCG(1, 2))
	for _, gate := range []struct{ batch, pods, next int }{{1, 6, 12}, {2, 12, 18}, {4, 18, 24}, {5, 24, 24}} {
		for range 5 {
			time.Sleep(time.Duration(random.IntN(500)) * time.Millisecond)
			s.server.Kill()
			rig.Must(t, s.server.Start())
		}
		r.AwaitGate(int32(gate.batch))
		s.awaitPods(24-gate.pods, gate.pods)
		allowed.Store(int32(gate.next))
		r.Do("resume")
	}
	s.succeeds(r, image)
}

// A rollout can take a Deployment before Kubernetes has passed the last one's hand-back on to its ReplicaSet. Once the
// template has changed it never does, so those pods would never count as available again.
func TestARolloutThatFollowsAHandBackAtOnceReachesItsGate(t *testing.T) {
	s := ownSite(t)
	s.deployment("web:v1", 4, budgets("1", "0"))
	s.promises(4, 1)
	rig.Must(t, s.Sandbox.ControllerManager().Suspend())
	name, err := s.Kubectl("get", "replicasets", "--namespace", s.namespace, "--output", "name")
	rig.Must(t, err)
	_, err = s.Kubectl("patch", strings.TrimSpace(name), "--namespace", s.namespace,
		"--patch", `{"spec": {"minReadySeconds": 2147483646}}`)
	rig.Must(t, err)

	r := s.start("web:v2", `[{replicas: 1, pause: true}]`)
	r.Await(store.PhaseRolling, "ReplacingPods")
	rig.Must(t, s.Sandbox.ControllerManager().Resume())
	r.AwaitGate(0)
	s.awaitPods(3, 1)
}

func TestNothingSucceedsWhileKubernetesStandsStill(t *testing.T) {
	web := ownSite(t)
	set := siteOn(t, web.Rig, web.server)
	web.deployment("web:v1", 4)
	set.statefulSet("web:v1", 4)
	rig.Must(t, web.Sandbox.ControllerManager().Suspend())
	rollouts := []*rig.Rollout{web.start("web:v2", `[{replicas: 1}]`), set.start("web:v2", `[{replicas: 1}]`)}
	for _, r := range rollouts {
		r.Await(store.PhaseRolling, "ReplacingPods")
		rig.Consistently(t, "the first batch", calm, func() error {
			if view := r.Get(); view.Batches[0].State != store.BatchRunning || view.UpdatedReplicas > 0 {
				return fmt.Errorf("it is %+v", view)
			}
			return nil
		})
	}
	rig.Must(t, web.Sandbox.ControllerManager().Resume())
	web.succeeds(rollouts[0], "web:v2")
	set.succeeds(rollouts[1], "web:v2")
}

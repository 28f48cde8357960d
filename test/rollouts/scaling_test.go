package rollouts

import (
	"fmt"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

func TestAPercentageFollowsScaling(t *testing.T) {
	s := newSite(t)
	s.deployment("web:v1", 10)
	r := s.start("web:v2", `[{replicas: 20%, pause: true}]`)
	r.AwaitGate(0)
	for _, want := range []tally{{old: 16, updated: 4}, {old: 4, updated: 1}} {
		size := int32(want.old + want.updated)
		s.scale(size)
		s.holdsAt(want.old, want.updated)
		r.Until("the view to follow", func(view *store.Rollout) bool {
			return view.Replicas == size && int(view.UpdatedReplicas) == want.updated &&
				view.Reason == "AwaitingApproval" &&
				view.CurrentBatch == 0
		})
	}
}

func TestACountKeepsItsProportion(t *testing.T) {
	s := newSite(t)
	s.deployment("web:v1", 10)
	s.start("web:v2", `[{replicas: 4, pause: true}]`).AwaitGate(0)
	rig.Follow(s.t, s.Rig, s.namespace, &corev1.PodList{}, func(pods []*corev1.Pod) error {
		if n := count(pods); n.old < 3 {
			return fmt.Errorf("the pods were %+v", n)
		}
		return nil
	})
	for _, want := range []tally{{old: 12, updated: 8}, {old: 3, updated: 2}, {old: 6, updated: 4}} {
		s.scale(int32(want.old + want.updated))
		s.holdsAt(want.old, want.updated)
	}
}

func TestScalingOutUnderABrokenBatchAddsOldPods(t *testing.T) {
	t.Parallel()
	plans := map[string]string{"parked": `[{replicas: 25%, pause: true}]`, "moving": `[{replicas: 25%}]`}
	for name, batches := range plans {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.deployment("web:v1", 4)
			s.promises(3, 3)
			r := s.start("web:v2-never-ready", batches)
			r.Until("the new pod", func(view *store.Rollout) bool { return view.UpdatedReplicas == 1 })
			s.scale(8)
			grown := s.podsAre(func(n tally) bool { return n.updated == 2 && n.old >= 6 && n.ready == n.old })
			rig.Eventually(t, "the new capacity", grown)
			rig.Consistently(t, "the new capacity", calm, grown)
		})
	}
}

func TestNoReplicasMeansNoPodAndNoGate(t *testing.T) {
	eachKind(t, 0, func(t *testing.T, s *site) {
		s.promises(0, 0)
		view := s.start("web:v2", `[{replicas: 1, pause: true}]`).Await(store.PhaseSucceeded, "ScaledToZero")
		rig.WantWords(t, view.Message, "0 replicas")
		s.wantHandedBack("web:v2")
	})
}

func TestScalingThroughZeroBringsUpOldPodsAndPassesNoBatch(t *testing.T) {
	eachKind(t, 4, func(t *testing.T, s *site) {
		s.promises(0, 1)
		r := s.start("web:v2-never-ready", `[{replicas: 1, bakeSeconds: 1}]`)
		r.Until("a new pod", func(view *store.Rollout) bool { return view.UpdatedReplicas == 1 })
		s.scale(0)
		s.awaitPods(0, 0)
		r.Await(store.PhaseRolling, "ScaledToZero")
		rig.Consistently(t, "the wait for pods", 3*time.Second, func() error {
			view := r.Get()
			if view.Phase != store.PhaseRolling || view.Reason != "ScaledToZero" || view.CurrentBatch != 0 {
				return fmt.Errorf("it is %s with %s at batch %d", view.Phase, view.Reason, view.CurrentBatch)
			}
			return nil
		})
		s.awaitImage("web:v1")
		s.scale(4)
		rig.Eventually(t, "old pods beside the new one", s.podsAre(func(n tally) bool {
			return n.ready >= 3 && n.updated == 1
		}))
		s.aborts(r)
	})
}

func (s *site) awaitImage(image string) {
	rig.Eventually(s.t, "the template to have "+image, func() error {
		got, err := s.kubectl("get", s.kind+"/web", "-o", "jsonpath={.spec.template.spec.containers[0].image}")
		if got != image {
			return fmt.Errorf("it has %s (%w)", got, err)
		}
		return nil
	})
}

// With the server down, nothing keeps Kubernetes from bringing every pod up on the new template.
func TestASpreadThroughZeroIsShownAndRepaired(t *testing.T) {
	own := ownSite(t)
	// Old pods start slowly, so that the spread lasts long enough to be seen.
	const old = "web:v1-slow-start-1s"
	sites := []*site{own, siteOn(t, own.Rig, own.server), siteOn(t, own.Rig, own.server)}
	sites[0].deployment(old, 4)
	sites[1].statefulSet(old, 4)
	sites[2].statefulSet(old, 4, parallelFrom(3))
	each := func(do func(*site, *rig.Rollout)) {
		for _, s := range sites {
			do(s, s.api.Rollout(t, s.namespace, "r"))
		}
	}
	spread := func(s *site, want metav1.ConditionStatus) func() error {
		return func() error {
			status := s.stored().Status
			if !meta.IsStatusConditionPresentAndEqual(status.Conditions, "UnapprovedSpread", want) {
				return fmt.Errorf("the conditions are %v", status.Conditions)
			}
			return nil
		}
	}
	each(func(s *site, _ *rig.Rollout) { s.start("web:v2", `[{replicas: 2, pause: true}]`).AwaitGate(0) })
	own.server.Kill()
	each(func(s *site, _ *rig.Rollout) {
		s.scale(0)
		s.awaitPods(0, 0)
		s.awaitObserved()
		s.scale(4)
		s.awaitPods(0, 4)
	})
	rig.Must(t, own.server.Start())
	each(func(s *site, _ *rig.Rollout) { rig.Eventually(t, "the spread", spread(s, metav1.ConditionTrue)) })
	each(func(s *site, _ *rig.Rollout) {
		rig.Eventually(t, "its repair", spread(s, metav1.ConditionFalse))
		s.holdsAt(2, 2)
		s.scale(8)
	})
	each(func(s *site, r *rig.Rollout) {
		rig.Eventually(t, "half of 8, give or take one", s.podsAre(func(n tally) bool {
			return n.ready == 8 && n.old+n.updated == 8 && (n.updated == 4 || n.updated == 5)
		}))
		r.Until("the view to count real pods", func(view *store.Rollout) bool {
			return int(view.UpdatedReplicas) == count(s.pods()).updated && view.Replicas == 8 &&
				view.Reason == "AwaitingApproval"
		})
		s.aborts(r)
	})
}

func TestADeploymentWithoutHistoryComesBackFromZero(t *testing.T) {
	s := ownSite(t)
	s.deployment("web:v1", 4, func(spec *appsv1.DeploymentSpec) { spec.RevisionHistoryLimit = new(int32(0)) })
	s.promises(0, 0)
	const manifest = `{apiVersion: tidegate.dev/v1alpha1, kind: Rollout, metadata: {name: r},
		spec: {commands: [{action: pause}],
		target: {kind: Deployment, name: web}, images: {app: "web:v2"}, batches: [{replicas: "100%"}]}}`
	_, err := s.KubectlStdin("---\n"+manifest, "apply", "--namespace", s.namespace, "-f", "-")
	rig.Must(t, err)
	r := s.api.Rollout(t, s.namespace, "r")
	r.Until("the claim", func(view *store.Rollout) bool { return view.StartedAt != nil })
	throughZero := func() {
		s.scale(0)
		s.awaitPods(0, 0)
		s.scale(4)
		s.holdsAt(4, 0)
	}

	s.server.Kill()
	throughZero()
	rig.Must(t, s.server.Start())
	throughZero()
	s.aborts(r)
}

func (s *site) awaitObserved() {
	rig.Eventually(s.t, "Kubernetes to see the spec", func() error {
		set, ok := s.workload().(*appsv1.StatefulSet)
		if ok && (set.Status.ObservedGeneration != set.Generation || set.Status.Replicas != *set.Spec.Replicas) {
			return fmt.Errorf("its status is %+v", set.Status)
		}
		return nil
	})
}

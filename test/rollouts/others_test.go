package rollouts

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

// wantGuarded tries what people do to a workload that they do not know is held.
func (s *site) wantGuarded() {
	s.t.Helper()
	ref := s.kind + "/web"
	manifest := rig.Deployment(s.namespace, "web", "web:v1", 10)
	manifest.APIVersion, manifest.Kind = "apps/v1", s.kind
	text, err := json.Marshal(manifest)
	rig.Must(s.t, err)
	for _, args := range [][]string{
		{"set", "image", ref, "app=web:v3"}, {"rollout", "restart", ref}, {"rollout", "undo", ref},
		{"label", ref, "tidegate.dev/hold-"},
		{"apply", "-f", "-"}, {"apply", "--server-side", "--force-conflicts", "-f", "-"}, {"replace", "-f", "-"},
	} {
		output, err := s.KubectlStdin(strings.Replace(string(text), `"strategy":{}`, `"minReadySeconds":0`, 1),
			append(args, "--namespace", s.namespace)...)
		if err == nil {
			s.t.Fatalf("kubectl %q went through: %s", args, output)
		}
		// kubectl itself turns these two down for a paused Deployment, and advises a resume.
		if args[0] == "rollout" && strings.Contains(output, "paused deployment") {
			output, _ = s.kubectl("rollout", "resume", ref)
		}
		rig.WantWords(s.t, output, "Rollout r holds "+s.kind+" web", "abort it",
			"tidegate release "+s.namespace+"/"+ref)
	}
}

func TestOthersCannotChangeAHeldDeployment(t *testing.T) {
	s := ownSite(t)
	s.deployment("web:v1", 10, budgets("1", "0"))
	allowed := s.promises(10, 8)
	r := s.start("web:v2", `[{replicas: 8, pause: true}]`)
	r.AwaitGate(0)
	s.wantGuarded()
	s.server.Kill()
	s.wantGuarded()
	s.holdsAt(2, 8)

	// With the ReplicaSet short of quota, the next batch stays on the move.
	rig.Must(t, s.server.Start())
	s.quota(10)
	allowed.Store(10)
	r.Do("resume")
	r.Until("the quota", func(view *store.Rollout) bool { return strings.Contains(view.Message, "exceeded quota") })
	if s.workload().(*appsv1.Deployment).Spec.Paused {
		t.Fatal("the Deployment is not moving")
	}
	s.wantGuarded()
	s.server.Kill()
	s.wantGuarded()
	s.holdsAt(2, 8)

	// Abandoned on the move, it still scales.
	_, err := s.kubectl("delete", "quota", "pods")
	rig.Must(t, err)
	allowed.Store(18)
	s.scale(20)
	rig.Eventually(t, "20 ready pods", s.podsAre(func(n tally) bool { return n.ready >= 20 && n.old >= 3 }))
	allowed.Store(20)
	rig.Must(t, s.server.Start())
	s.succeeds(r, "web:v2")
}

func TestOthersCannotChangeAHeldStatefulSet(t *testing.T) {
	s := newSite(t)
	s.statefulSet("web:v1", 10, func(spec *appsv1.StatefulSetSpec) { spec.ServiceName = "" })
	s.promises(9, 8)
	s.start("web:v2", `[{replicas: 8, pause: true}]`).AwaitGate(0)
	s.wantGuarded()
	s.holdsAt(2, 8)
}

func TestAChangeThatGetsThroughWins(t *testing.T) {
	eachKind(t, 4, func(t *testing.T, s *site) {
		s.promises(3, 5)
		r := s.start("web:v2", `[{replicas: 2, pause: true}]`)
		r.AwaitGate(0)
		_, err := s.kubectl("set", "image", s.kind+"/web", "app=web:v3", "--field-manager=tidegate")
		rig.Must(t, err)
		r.Await(store.PhaseFailed, "TargetChanged")
		s.wantHandedBack("web:v3")
		s.awaitPods(0, 4)
	})
}

func TestALiftedHoldNeverLeavesTheUnapprovedTemplate(t *testing.T) {
	eachKind(t, 4, func(t *testing.T, s *site) {
		s.promises(3, 2)
		r := s.start("web:v2", `[{replicas: 2, pause: true}]`)
		r.AwaitGate(0)
		_, err := s.kubectl("annotate", s.kind+"/web", "tidegate.dev/hold-", "--field-manager=tidegate")
		rig.Must(t, err)
		r.Await(store.PhaseFailed, "TargetChanged")
		s.wantHandedBack("")
		s.awaitPods(4, 0)
	})
}

func TestADeletedTargetFailsTheRollout(t *testing.T) {
	eachKind(t, 4, func(t *testing.T, s *site) {
		r := s.start("web:v2", `[{replicas: 2, pause: true}]`)
		r.AwaitGate(0)
		rig.Must(t, s.Kube.Delete(t.Context(), s.workload()))
		rig.WantWords(t, r.Await(store.PhaseFailed, "TargetDeleted").Message, s.kind+" web was deleted")
	})
}

func TestARecreatedTargetIsUntouched(t *testing.T) {
	s := ownSite(t)
	s.deployment("web:v1", 4)
	r := s.start("web:v2", `[{replicas: 2, pause: true}]`)
	r.AwaitGate(0)
	s.server.Kill()
	rig.Must(t, s.Kube.Delete(t.Context(), s.workload()))
	s.deployment("web:v1-again", 3)
	rig.Must(t, s.server.Start())
	r.Await(store.PhaseFailed, "TargetDeleted")
	s.holdsAt(3, 0)
	if generation := s.workload().GetGeneration(); generation != 1 {
		t.Errorf("the new Deployment is at generation %d", generation)
	}
}

func TestOneOfTwoRacingRolloutsTouchesNothing(t *testing.T) {
	s := newSite(t)
	s.deployment("web:v1", 4)
	s.promises(3, 1)
	var creates sync.WaitGroup
	for _, name := range []string{"a", "b"} {
		r := &v1alpha1.Rollout{Spec: v1alpha1.RolloutSpec{
			Target: v1alpha1.Target{Kind: "Deployment", Name: "web"},
			Images: map[string]string{
				"app": "web:v2-" + name,
			},
			Batches: []v1alpha1.Batch{{Replicas: intstr.FromInt32(1), Pause: true}},
		}}
		r.Namespace, r.Name = s.namespace, name
		r.Spec.Default()
		creates.Go(func() {
			if err := s.Kube.Create(t.Context(), r); err != nil {
				t.Error(err)
			}
		})
	}
	creates.Wait()
	rig.Eventually(t, "a winner and a loser", func() error {
		var list v1alpha1.RolloutList
		rig.Must(t, s.Kube.List(t.Context(), &list, client.InNamespace(s.namespace)))
		got := list.Items[0].Status.Reason + " " + list.Items[1].Status.Reason
		if got != "AwaitingApproval TargetBusy" && got != "TargetBusy AwaitingApproval" {
			return fmt.Errorf("their reasons are %s", got)
		}
		return nil
	})
	const third = `{"target": {"kind": "Deployment", "name": "web"}, "images": {"app": "web:v4"}}`
	reply := s.api.Do(http.MethodPost, rig.RolloutsPath(s.namespace), third)
	rig.WantRefused(t, reply, http.StatusConflict, "is held by rollout")
}

func (s *site) release(args ...string) string {
	s.t.Helper()
	return s.Release(s.t, s.namespace, s.kind+"/web", args...)
}

func TestReleaseWorksWithNoServer(t *testing.T) {
	restored := ownSite(t)
	kept := siteOn(t, restored.Rig, restored.server)
	restored.deployment("web:v1", 4, budgets("2", "0"))
	kept.statefulSet("web:v1", 4)
	restored.promises(4, 1)
	r := restored.start("web:v2", `[{replicas: 1, pause: true}]`)
	r.AwaitGate(0)
	kept.start("web:v2", `[{replicas: 1, pause: true}]`).AwaitGate(0)
	restored.server.Kill()

	rig.WantWords(t, restored.release("--dry-run", "--keep-new"), "rollout r", "app=web:v2", "replaces 3 of its 4 pods")
	restored.holdsAt(3, 1)
	rig.WantWords(t, restored.release(), "app=web:v1", "replaces 1 of its 4 pods", "Released")
	restored.wantHandedBack("")
	restored.awaitPods(4, 0)
	rig.WantWords(t, restored.release(), "nothing to release")

	// The workload's own record is enough.
	_, err := kept.kubectl("patch", "rollout/r", "--type=merge", "--patch", `{"metadata": {"finalizers": null}}`)
	rig.Must(t, err)
	rig.Must(t, kept.Kube.Delete(t.Context(), kept.stored()))
	rig.WantWords(t, kept.release("--keep-new"), "app=web:v2", "replaces 3 of its 4 pods")
	kept.wantHandedBack("web:v2")
	kept.awaitPods(0, 4)

	rig.Must(t, restored.server.Start())
	r.Await(store.PhaseFailed, "TargetChanged")
	restored.wantHandedBack("")
}

package rollouts

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

// A deadline that must be missed is still long enough for a busy machine to make the pods, and to roll back.
const shortDeadline = "progressDeadlineSeconds: 10"

func (s *site) quota(pods int) {
	quota := &corev1.ResourceQuota{
		Spec: corev1.ResourceQuotaSpec{
			Hard: corev1.ResourceList{corev1.ResourcePods: resource.MustParse(strconv.Itoa(pods))},
		},
	}
	quota.Namespace, quota.Name = s.namespace, "pods"
	s.Create(s.t, quota)
	rig.Eventually(s.t, "the quota to be counted", func() error {
		rig.Must(s.t, s.Kube.Get(s.t.Context(), client.ObjectKeyFromObject(quota), quota))
		if len(quota.Status.Used) == 0 {
			return fmt.Errorf("its status is %v", quota.Status)
		}
		return nil
	})
}

func TestANeverReadyImageRollsBackAlone(t *testing.T) {
	eachKind(t, 4, func(t *testing.T, s *site) {
		s.promises(3, 1)
		r := s.start("web:v2-never-ready", `[{replicas: 1}]`, shortDeadline, "onFailure: Rollback")
		view := r.Await(store.PhaseRolledBack, "ProgressDeadlineExceeded")
		rig.WantWords(t, view.Message, "The 1st batch", "NotReady in web-", "restored")
		s.wantHandedBack("")
		s.awaitPods(4, 0)
	})
}

func TestAMissedDeadlineNamesThePodsAndTheCause(t *testing.T) {
	t.Parallel()
	for cause, change := range map[string][2]string{
		"ImagePullBackOff": {"web:v2-pull-error", ""},
		"CrashLoopBackOff": {"web:v2-crash-loop", ""},
		"Unschedulable":    {"web:v2", "patch: {spec: {nodeSelector: {disk: tape}}}"},
	} {
		t.Run(cause, func(t *testing.T) {
			s := newSite(t)
			s.deployment("web:v1", 2)
			r := s.start(change[0], `[{replicas: 1}]`, shortDeadline, change[1])
			view := r.Await(store.PhasePaused, "ProgressDeadlineExceeded")
			var pods store.Page[store.Pod]
			s.api.Do(http.MethodGet, r.Path+"/pods", nil).Decode(t, &pods)
			i := slices.IndexFunc(pods.Items, func(pod store.Pod) bool { return pod.Updated && pod.Reason == cause })
			if i < 0 {
				t.Fatalf("the pods are %+v", pods)
			}
			rig.WantWords(t, view.Message, cause+" in "+pods.Items[i].Name)
			rig.WantRefused(t, r.Try("resume"), http.StatusConflict, "retry or abort")
			s.aborts(r)
		})
	}
}

func TestAQuotaIsNamedAndARetryGoesOn(t *testing.T) {
	eachKind(t, 3, func(t *testing.T, s *site) {
		s.quota(2)
		r := s.start("web:v2", `[{replicas: 1}]`, shortDeadline)
		rig.WantWords(t, r.Await(store.PhasePaused, "ProgressDeadlineExceeded").Message, "exceeded quota")
		_, err := s.kubectl("delete", "quota", "pods")
		rig.Must(t, err)
		// Kubernetes backs off after a refused pod, and any change to the workload's pods ends the wait.
		_, err = s.kubectl("annotate", "replicasets,statefulsets", "--all", "nudge=1")
		rig.Must(t, err)
		r.Do("retry")
		s.succeeds(r, "web:v2")
	})
}

func TestAPauseDoesNotCountTowardsTheDeadline(t *testing.T) {
	s := newSite(t)
	s.deployment("web:v1", 4, budgets("1", "0"))
	const image = "web:v2-slow-start-1s"
	r := s.start(image, `[]`, "progressDeadlineSeconds: 5")
	r.Until("a new pod", func(view *store.Rollout) bool { return view.UpdatedReplicas > 0 })
	r.Do("pause")
	rig.Consistently(t, "the pause", 15*time.Second, func() error {
		if view := r.Get(); view.Phase != store.PhasePaused || view.Reason != "PausedByUser" {
			return fmt.Errorf("it is %s: %s", view.Phase, view.Message)
		}
		return nil
	})
	r.Do("resume")
	s.succeeds(r, image)
}

func TestPodsThatSickenDuringABakeFailIt(t *testing.T) {
	t.Parallel()
	causes := map[string]string{
		"web:v2-crash-after-6s":   "CrashLoopBackOff in web-",
		"web:v2-unready-after-6s": "NotReady in web-",
	}
	for image, cause := range causes {
		t.Run(image, func(t *testing.T) {
			s := newSite(t)
			s.deployment("web:v1", 2)
			s.promises(1, 1)
			r := s.start(image, `[{replicas: 1, bakeSeconds: 600}]`, "onFailure: Rollback")
			view := r.Await(store.PhaseRolledBack, "PodsUnhealthy")
			rig.WantWords(t, view.Message, cause)
			s.wantHandedBack("")
		})
	}
}

func TestARollbackThatCannotFinishFreesTheTarget(t *testing.T) {
	s := newSite(t)
	s.deployment("web:v1", 2)
	r := s.start("web:v2", `[{replicas: 100%, pause: true}]`, shortDeadline)
	r.AwaitGate(0)
	s.quota(2)
	s.promises(2, 2)
	r.Do("abort")
	rig.WantWords(t, r.Await(store.PhaseFailed, "RollbackStuck").Message, "exceeded quota")
	s.wantHandedBack("")
}

func TestAnAbortToATemplateThatCannotRunKeepsThePodsThatServe(t *testing.T) {
	t.Parallel()
	for name, create := range map[string]func(*site){
		"Deployment": func(s *site) { s.deployment("web:v1-never-ready", 2, budgets("1", "0")) },
		"Parallel":   func(s *site) { s.statefulSet("web:v1-never-ready", 2, parallelFrom(0)) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			create(s)
			rig.Eventually(t, "the broken pods", s.podsAre(func(n tally) bool { return n.old == 2 }))
			r := s.start("web:v2", `[{replicas: 100%, pause: true}]`, shortDeadline)
			r.AwaitGate(0)
			r.Do("abort")
			r.Await(store.PhaseFailed, "RollbackStuck")
			s.wantHandedBack("")
			rig.Consistently(t, "a serving pod", calm, s.podsAre(func(n tally) bool { return n.ready >= 1 }))
		})
	}
}

func TestAnAbortOnTheMoveLeavesTrueAvailability(t *testing.T) {
	s := newSite(t)
	s.deployment("web:v1-never-ready", 2, budgets("1", "0"))
	r := s.start("web:v2-slow-start-2s", `[]`, shortDeadline)
	r.Until("a ready new pod", func(view *store.Rollout) bool { return view.UpdatedReadyReplicas >= 1 })
	r.Do("abort")
	r.Until("the end", func(view *store.Rollout) bool { return view.Phase.Ended() })
	rig.Eventually(t, "ready pods to be available", func() error {
		if status := s.workload().(*appsv1.Deployment).Status; status.AvailableReplicas != status.ReadyReplicas {
			return fmt.Errorf("the status is %+v", status)
		}
		return nil
	})
}

func TestAnEvictedCanaryFailsTheBake(t *testing.T) {
	s := newSite(t)
	s.deployment("web:v1", 2)
	r := s.start("web:v2", `[{replicas: 1, bakeSeconds: 600}]`)
	r.Await(store.PhaseRolling, "Baking")
	for _, pod := range s.pods() {
		if pod.Spec.Containers[0].Image == "web:v2" {
			rig.Must(t, s.Kube.Status().Patch(t.Context(), pod,
				client.RawPatch(types.MergePatchType, []byte(`{"status": {"phase": "Failed", "reason": "Evicted"}}`))))
		}
	}
	rig.WantWords(t, r.Await(store.PhasePaused, "PodsUnhealthy").Message, "Evicted in web-")
}

func TestAnOldPodNeverComesBackOnAnEvenOlderRevision(t *testing.T) {
	s := newSite(t)
	s.statefulSet("web:v0", 2, parallelFrom(0))
	// Kubernetes keeps v0 as the current revision, because v1 never gets ready.
	_, err := s.kubectl("set", "image", "statefulset/web", "app=web:v1-never-ready")
	rig.Must(t, err)
	rig.Eventually(t, "a pod of v1", s.podsAre(func(n tally) bool { return n.old == 1 }))
	rig.Must(t, s.Kube.Delete(t.Context(), s.pods()[0]))
	rig.Eventually(t, "two pods of v1", s.podsAre(func(n tally) bool { return n.old == 2 }))

	s.start("web:v2", `[{replicas: 1, pause: true}]`).AwaitGate(0)
	first := s.pods()[0]
	rig.Must(t, s.Kube.Delete(t.Context(), first))
	rig.Eventually(t, "the pod to return on v1", func() error {
		if pod := s.pods()[0]; pod.UID == first.UID || pod.Spec.Containers[0].Image != "web:v1-never-ready" {
			return fmt.Errorf("%s has %s", pod.Name, pod.Spec.Containers[0].Image)
		}
		return nil
	})
}

func TestATemplateThatKubernetesRefusesFailsWithoutItsValues(t *testing.T) {
	s := newSite(t)
	s.deployment("web:v1", 2)
	// The API would refuse it.
	_, err := s.KubectlStdin("---\n"+`{apiVersion: tidegate.dev/v1alpha1, kind: Rollout, metadata: {name: r}, spec: {
		target: {kind: Deployment, name: web}, patch: {spec: {hostname: Not_A_Secret}},
		batches: [{replicas: "100%"}]}}`,
		"apply", "--namespace", s.namespace, "-f", "-")
	rig.Must(t, err)
	view := s.api.Rollout(t, s.namespace, "r").Await(store.PhaseFailed, "InvalidChange")
	rig.WantWords(t, view.Message, "spec.template.spec.hostname")
	if strings.Contains(view.Message, "Not_A_Secret") {
		t.Errorf("the message shows a value: %s", view.Message)
	}
	s.wantHandedBack("")
}

package sidecars

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

func TestAJobsPodIsNeverUpgradedAndIsNoCanary(t *testing.T) {
	s := newSite(t)
	s.put(plain("agent:v1"))
	pod := s.pod("")
	pod.Spec.RestartPolicy = corev1.RestartPolicyOnFailure
	job := &batchv1.Job{
		Spec: batchv1.JobSpec{Template: corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec}},
	}
	job.Namespace, job.Name = s.namespace, "job"
	s.Create(t, job)
	s.await("agent:v1", 1)
	s.put(plain("agent:v2"))
	s.awaitSet("the pod", func(set *store.SidecarSet) bool { return set.NeedsRecreatePods == 1 })
	s.holdsAt("agent:v1", 1)
	const body = `{"target": {"kind": "SidecarSet", "name": "agent"}, "images": {"agent": "agent:v3"}}`
	refusal := s.api.Do(http.MethodPost, s.path("rollouts"), body)
	rig.WantRefused(t, refusal, http.StatusUnprocessableEntity, "no batch could be judged")
}

func TestABrokenPodIsNoCanaryAndHoldsUpNoAbort(t *testing.T) {
	s := newSite(t)
	s.put(plain("agent:v1"))
	s.deployment(4)
	sick := func(name string) *corev1.Pod {
		pod := s.pod(name)
		pod.Spec.Containers[0].Image = "web:never-ready"
		s.Create(t, pod)
		return pod
	}
	first := sick("first")
	s.await("agent:v1", 5)
	r := s.roll("agent:v2", `[{replicas: 2, pause: true}]`)
	r.Until("the block", func(view *store.Rollout) bool { return strings.Contains(view.Message, "used up by first") })
	s.holdsAt("agent:v2", 0)
	rig.Must(t, s.Kube.Delete(t.Context(), first))
	r.AwaitGate(0)
	sick("second")
	r.Do("abort")
	r.Await(store.PhaseRolledBack, "Aborted")
	s.await("agent:v1", 5)
}

func TestPodSecurityCostsTheSidecarAndNotThePod(t *testing.T) {
	s := newSite(t)
	s.put("containers: [{name: agent, image: 'agent:v1', securityContext: {privileged: true}}]")
	_, err := s.Kubectl("label", "namespace", s.namespace, "pod-security.kubernetes.io/enforce=baseline")
	rig.Must(t, err)
	rig.Eventually(t, "a pod without it", func() error {
		pod := s.pod("")
		pod.GenerateName = "web-"
		err := s.Kube.Create(t.Context(), pod)
		if err != nil ||
			!strings.Contains(pod.Annotations["tidegate.dev/sidecars-skipped"], "Pod Security level, baseline") {
			return fmt.Errorf("it has %v (%w)", pod.Annotations, err)
		}
		return nil
	})
}

func TestTwoSetsShareAWorkloadsBudget(t *testing.T) {
	s := newSite(t)
	other := func(image string) {
		set := fmt.Sprintf(`{"selector": {"matchLabels": {"agent": "on"}}, `+
			`"containers": [{"name": "other", "image": %q}]}`, image)
		s.api.Do(http.MethodPut, s.path("sidecarsets/other"), set)
	}
	other("other:v1")
	s.put(plain("agent:v1"))
	s.deployment(4)
	rig.Follow(t, s.Rig, s.namespace, &corev1.PodList{}, func(pods []*corev1.Pod) error {
		if down := len(slices.DeleteFunc(pods, rig.IsReady)); down > 1 {
			return fmt.Errorf("%d pods were unready", down)
		}
		return nil
	})
	other("other:v2-slow-start-500ms")
	s.put(plain(slowV2))
	rig.Eventually(t, "both upgrades", func() error {
		for _, pod := range s.pods() {
			for _, item := range s.list("pods/" + pod.Name + "/sidecars") {
				if !item.UpToDate {
					return fmt.Errorf("a pod is %+v", item)
				}
			}
		}
		return nil
	})
}

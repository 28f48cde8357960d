package sidecars

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

func TestTwoTagsOfOneDigest(t *testing.T) {
	s := newSite(t)
	const v2 = "agent:v2-same-digest-swap-after-1s"
	s.put(plain("agent:v1-same-digest"))
	s.deployment(2)
	s.inPlace(1)
	s.put(plain(v2))
	s.await(v2, 2)
	if status := agentOf(s.pods()[0]).status; !strings.Contains(status.Image, "v1") || status.RestartCount != 1 {
		t.Errorf("the status is %+v", status)
	}
}

func TestMoreThanAnImageNeedsANewPod(t *testing.T) {
	s := newSite(t)
	s.put(plain("agent:v1"))
	s.deployment(2)
	s.put("containers: [{name: agent, image: 'agent:v2', env: [{name: MODE, value: new}]}]")
	s.holdsAt("agent:v1", 2)
	for _, item := range s.list("sidecarsets/agent/pods") {
		if item.Reason != "NeedsRecreate" || item.State != store.SidecarNormal || item.UpToDate {
			t.Errorf("a pod is %+v", item)
		}
	}
	rig.Must(t, s.Kube.Delete(t.Context(), s.pods()[0]))
	s.awaitSet("one new pod", func(set *store.SidecarSet) bool {
		return set.UpdatedPods == 1 && set.NeedsRecreatePods == 1
	})

	// Back in the old shape, the pod that has it follows the image.
	s.put(plain("agent:v3"))
	s.await("agent:v3", 1)
}

func TestOnlyLivePodsUseTheBudget(t *testing.T) {
	s := newSite(t)
	s.put(plain("agent:v1"), "updateStrategy: {maxUnavailable: 1}")
	s.deployment(3)
	statuses := map[string]string{
		"evicted":  `"phase": "Failed", "reason": "Evicted"`,
		"finished": `"phase": "Succeeded"`,
	}
	for name, status := range statuses {
		pod := s.pod(name)
		pod.Spec.NodeSelector = map[string]string{"node": "gone"}
		s.Create(t, pod)
		rig.Must(t, s.Kube.Status().Patch(t.Context(), pod,
			client.RawPatch(types.MergePatchType, []byte(`{"status": {`+status+`}}`))))
	}
	s.put(plain("agent:v2"), "updateStrategy: {maxUnavailable: 1}")
	s.await("agent:v2", 3)

	sick := s.pod("sick")
	sick.Spec.Containers[0].Image = "web:never-ready"
	s.Create(t, sick)
	s.await("agent:v2", 4)
	s.put(plain("agent:v3"), "updateStrategy: {maxUnavailable: 1}")
	blocked := s.awaitSet("the block", func(set *store.SidecarSet) bool { return set.Reason == "Blocked" })
	rig.WantWords(t, blocked.Message, "used up by sick")
	s.holdsAt("agent:v3", 1)
	rig.Must(t, s.Kube.Delete(t.Context(), sick))
	s.await("agent:v3", 3)
}

func TestAFixArrivesOutsideTheBudget(t *testing.T) {
	s := newSite(t)
	s.put(native("agent:v1"))
	s.deploymentOn("v1.32.0", "web", 3)
	s.inPlace(1)
	s.put(native("agent:v2-crash-loop"))
	blocked := s.awaitSet("the block", func(set *store.SidecarSet) bool { return set.Reason == "Blocked" })
	rig.WantWords(t, blocked.Message, "CrashLoopBackOff in web-")
	s.holdsAt("agent:v1", 2)
	s.put(native("agent:v3"), "updateStrategy: {paused: true}")
	s.holdsAt("agent:v3", 0)
	s.put(native("agent:v3"))
	s.await("agent:v3", 3)
}

func TestNoWorkloadLosesMoreThanItsShare(t *testing.T) {
	s := newSite(t)
	s.put(plain("agent:v1"), "updateStrategy: {maxUnavailable: 10%}")
	for i := range 30 {
		d := rig.Deployment(s.namespace, fmt.Sprint("web", i), "web:v1", 3)
		d.Spec.Template.Labels["agent"] = "on"
		s.Create(t, d)
	}
	s.await("agent:v1", 90)
	s.inPlace(9)
	rig.Follow(t, s.Rig, s.namespace, &corev1.PodList{}, func(pods []*corev1.Pod) error {
		down := map[string]int{}
		for _, pod := range pods {
			if app := pod.Labels["app"]; !rig.IsReady(pod) {
				down[app]++
				if down[app] > 1 {
					return fmt.Errorf("two pods of %s were unready", app)
				}
			}
		}
		return nil
	})
	s.put(plain(slowV2), "updateStrategy: {maxUnavailable: 10%}")
	s.await(slowV2, 90)
}

func TestADisruptionBudgetIsHonoured(t *testing.T) {
	s := newSite(t)
	s.put(plain("agent:v1"))
	s.deployment(5)
	budget := &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: "web"},
		Spec: policyv1.PodDisruptionBudgetSpec{
			MinAvailable: new(intstr.FromInt32(5)),
			Selector:     &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}},
		},
	}
	s.Create(t, budget)
	s.inPlace(1)
	s.put(plain(slowV2), "updateStrategy: {maxUnavailable: 100%}")
	blocked := s.awaitSet("the block", func(set *store.SidecarSet) bool { return set.Reason == "Blocked" })
	rig.WantWords(t, blocked.Message, "PodDisruptionBudget "+s.namespace+"/web")
	rig.Must(t, s.Kube.Patch(t.Context(), budget,
		client.RawPatch(types.MergePatchType, []byte(`{"spec": {"minAvailable": 4}}`))))
	s.await(slowV2, 5)
}

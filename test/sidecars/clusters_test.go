package sidecars

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

// node adds a simulated node with a kubelet of that version, and returns the selector that picks it.
func (s *site) node(kubeletVersion string) map[string]string {
	name := s.namespace + "-" + kubeletVersion
	s.Create(s.t, &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name: name, Labels: map[string]string{corev1.LabelHostname: name, "sandbox.tidegate.dev/simulated": "true"},
		},
		Status: corev1.NodeStatus{NodeInfo: corev1.NodeSystemInfo{KubeletVersion: kubeletVersion}},
	})
	return map[string]string{corev1.LabelHostname: name}
}

// deploymentOn is deployment, on a node of its own with a kubelet of that version.
func (s *site) deploymentOn(kubeletVersion, name string, size int32) {
	d := rig.Deployment(s.namespace, name, "web:v1", size)
	d.Spec.Template.Labels["agent"], d.Spec.Template.Spec.NodeSelector = "on", s.node(kubeletVersion)
	s.CreateReady(s.t, d)
}

func TestANativeSidecarUnderAnOldKubeletNeedsANewPod(t *testing.T) {
	s := newSite(t)
	both := func(agent, logs string) string {
		return fmt.Sprintf("%s\ncontainers: [{name: logs, image: %q}]", native(agent), logs)
	}
	s.put(both("agent:v1", "logs:v1"))
	s.deploymentOn("v1.31.9-eks-1a2b3c", "old", 1)
	s.deploymentOn("v1.32.0", "new", 2)
	s.inPlace(1)

	// Any kubelet replaces a plain container.
	s.put(both("agent:v1", "logs:v2"))
	s.awaitSet("the upgrade", func(set *store.SidecarSet) bool {
		return set.UpdatedPods == 3 && set.Containers[1].Image == "logs:v2"
	})

	view := s.roll("agent:v2", `[]`).Await(store.PhaseSucceeded, "PartlyCompleted")
	const cause = "initContainers[agent].image needs a kubelet of 1.32 or later"
	wantLeftOut(t, view, 1, cause)
	s.awaitSet("the counts", func(set *store.SidecarSet) bool {
		return set.UpdatedPods == 2 && set.NeedsRecreatePods == 1
	})
	old := s.pods()[2]
	item := s.list("pods/" + old.Name + "/sidecars")[0]
	if item.Reason != "NeedsRecreate" || item.State != store.SidecarNormal || item.Images["agent"] != "agent:v1" {
		t.Errorf("the pod is %+v", item)
	}
	rig.WantWords(t, item.Message, cause)
}

func TestANativeSidecarThatCannotBePulledIsNamedWithoutTheKubeletsHelp(t *testing.T) {
	s := newSite(t)
	s.put(native("agent:v1"))
	s.deploymentOn("v1.32.0", "web", 2)
	s.put(native("agent:v2-pull-error"))
	s.awaitSet("the cause", func(set *store.SidecarSet) bool {
		return strings.Contains(set.Message, "StartFailed in web-")
	})
}

func TestAnUpgradeGivesThePodTheImageThatANewPodWouldGet(t *testing.T) {
	s := newSite(t)
	s.MirrorImages(t, s.namespace)
	s.put(plain("agent:v1"))
	s.deployment(3)
	s.await(rig.Mirrored("agent:v1"), 3)
	s.inPlace(1)

	s.put(plain("other/agent:v2"))
	s.await(rig.Mirrored("other/agent:v2"), 3)
	s.awaitSet("the counts", func(set *store.SidecarSet) bool {
		return set.UpdatedPods == 3 && set.Reason == "UpToDate"
	})

	r := s.roll("other/agent:v3", `[{replicas: 1, pause: true}]`)
	r.AwaitGate(0)
	s.await(rig.Mirrored("other/agent:v3"), 1)

	// A full quota refuses the dry run, and must not keep an abort from its pods.
	s.Create(t, &corev1.ResourceQuota{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: "full"},
		Spec:       corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{corev1.ResourcePods: resource.MustParse("3")}},
	})
	rig.Eventually(t, "the quota", func() error {
		err := s.Kube.Create(t.Context(), s.pod("probe"), client.DryRunAll)
		if err == nil || !strings.Contains(err.Error(), "exceeded quota") {
			return fmt.Errorf("a new pod gets: %w", err)
		}
		return nil
	})
	r.Do("abort")
	r.Await(store.PhaseRolledBack, "Aborted")
	s.await(rig.Mirrored("other/agent:v2"), 3)
	s.try(plain("other/agent:v4")).WantPut(t)
	s.await(rig.Mirrored("other/agent:v4"), 3)

	// Only a dry run could tell where another repository is mirrored.
	s.try(plain("third/agent:v5")).WantPut(t)
	s.awaitSet("the block", func(set *store.SidecarSet) bool { return strings.Contains(set.Message, "exceeded quota") })
	rig.Must(t, s.has(rig.Mirrored("other/agent:v4"), 3)())
}

func TestAnUpgradeLeavesAnUnchangedSidecarOnItsPinnedImage(t *testing.T) {
	s := newSite(t)
	pin := func(pod *unstructured.Unstructured) {
		containers, _, _ := unstructured.NestedFieldNoCopy(pod.Object, "spec", "containers")
		for _, item := range containers.([]any) {
			container := item.(map[string]any)
			container["image"] = rig.Pinned(container["image"].(string))
		}
	}
	// By its name, this webhook is called after Tidegate's.
	s.Mutate(t, s.namespace, rig.Webhook{Name: "vault", Resources: []string{"pods"}, Edit: pin})
	const spec = "containers: [{name: agent, image: %q}, {name: logs, image: 'logs:v1'}]"
	s.put(fmt.Sprintf(spec, "agent:v1"))
	s.deployment(1)
	s.put(fmt.Sprintf(spec, "agent:v2"))
	s.await(rig.Pinned("agent:v2"), 1)
	for _, status := range s.pods()[0].Status.ContainerStatuses {
		if status.Name != "agent" && status.RestartCount > 0 {
			t.Errorf("%s was restarted", status.Name)
		}
	}
}

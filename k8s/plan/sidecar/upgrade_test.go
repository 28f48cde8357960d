package sidecar

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"tidegate.dev/tidegate/internal/kube/podinfo"
	"tidegate.dev/tidegate/internal/restarts"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

func fleetOf(set *v1alpha1.SidecarSet, kubeletVersion string, seconds int, pods ...*corev1.Pod) *Fleet {
	fleet := &Fleet{Set: NewSet(set), Now: after(seconds).Time, Kubelets: map[string]string{"node": kubeletVersion}}
	for _, pod := range pods {
		fleet.Add(pod)
	}
	return fleet
}

// upgraded returns the pod after the write that gives it the image.
func upgraded(pod *corev1.Pod, image string) *corev1.Pod {
	fleet := fleetOf(acceptedSet(image, 0), "", 0, pod)
	return fleet.Upgraded(Move{Member: &fleet.Members[0], To: fleet.Stable})
}

func settled(pod *corev1.Pod) *corev1.Pod {
	fleet := fleetOf(acceptedSet("a:v1", 0), "", 0, pod)
	return fleet.Settled(&fleet.Members[0])
}

// restart returns the pod with another instance of its sidecar.
func restart(pod *corev1.Pod, exitCode int32) *corev1.Pod {
	pod = pod.DeepCopy()
	status := podinfo.Status(pod, "a")
	status.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{
		ContainerID: status.ContainerID, ExitCode: exitCode,
	}
	status.ContainerID += "'"
	status.RestartCount++
	return pod
}

func TestWhichRestartsAreCrashes(t *testing.T) {
	pod := servingPod(acceptedSet("a:v1", 0), "p")
	for name, c := range map[string]struct {
		pod       *corev1.Pod
		crashes   int32
		lastCause string
	}{
		"an upgrade": {restart(upgraded(pod, "a:v2"), 137), 0, ""},
		"two upgrades": {
			settled(restart(upgraded(settled(restart(upgraded(pod, "a:v2"), 0)), "a:v3"), 0)), 0, "",
		},
		"two changes before any report": {restart(restart(upgraded(upgraded(pod, "a:v2"), "a:v3"), 0), 0), 0, ""},
		"a crash, then an upgrade":      {restart(upgraded(restart(pod, 1), "a:v2"), 0), 1, ""},
		"an upgrade, then a crash":      {restart(restart(upgraded(pod, "a:v2"), 0), 1), 1, restarts.CauseCrash},
		"an unseen revert, then a crash": {
			restart(settled(upgraded(upgraded(pod, "a:v2"), "a:v1")), 1), 1, restarts.CauseCrash,
		},
		"an upgrade, then an exit with zero": {
			restart(settled(restart(upgraded(pod, "a:v2"), 0)), 0), 1, restarts.CauseCrash,
		},
	} {
		cause, _ := restarts.Fault(c.pod, podinfo.Status(c.pod, "a"))
		if got := restarts.Crashes(c.pod); got != c.crashes || cause != c.lastCause {
			t.Errorf("%s: %d crashes and the cause %q, want %d and %q", name, got, cause, c.crashes, c.lastCause)
		}
	}
}

func TestTheDrainTimeStartsWhenTheKubeletReportsThePodUnready(t *testing.T) {
	const never = -1
	next := acceptedSet("a:v2", 10)
	for name, c := range map[string]struct {
		ready corev1.ConditionStatus
		since int
		want  int
	}{
		"still ready":                   {corev1.ConditionTrue, -100, never},
		"unready 5 s later":             {corev1.ConditionFalse, 5, 16},
		"the node's clock is behind":    {corev1.ConditionFalse, -3600, 11},
		"the node's clock is far ahead": {corev1.ConditionFalse, 3600, 71},
	} {
		fleet := fleetOf(next, "", 0, servingPod(acceptedSet("a:v1", 10), "p"))
		pod := fleet.Drained(fleet.Plan().Drain[0].Member)
		pod.Status.Conditions[0].Status, pod.Status.Conditions[0].LastTransitionTime = c.ready, after(c.since)
		got := never
		for seconds := 100; seconds >= 0; seconds-- {
			if len(fleetOf(next, "", seconds, pod).Plan().Upgrade) > 0 {
				got = seconds
			}
		}
		if got != c.want {
			t.Errorf("%s: the image changes after %d s, want %d", name, got, c.want)
		}
	}
}

// Earlier releases changed the image of a native sidecar under any kubelet.
func TestAChangeThatAnOldKubeletIgnoresHoldsNoOtherPodUp(t *testing.T) {
	nativeSet := func(image string) *v1alpha1.SidecarSet {
		set := acceptedSet(image, 0)
		set.Spec.InitContainers, set.Spec.Containers = set.Spec.Containers, nil
		set.Spec.InitContainers[0].RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		Accept(set)
		return set
	}
	before, next := nativeSet("a:v1"), nativeSet("a:v2")
	unaware := fleetOf(next, "", 0, servingPod(before, "stuck"))
	stuck := unaware.Upgraded(unaware.Plan().Upgrade[0])
	other := servingPod(before, "other")
	other.Spec.NodeName = "newer"

	fleet := fleetOf(next, "v1.31.0", 600, stuck, other)
	reason, _ := fleet.Members[0].Why(fleet.Set)
	if reason != ReasonNeedsRecreate || fleet.Count("").NeedsRecreate != 1 {
		t.Errorf("the pod is %s, and the counts are %+v", reason, fleet.Count(""))
	}
	if moves := fleet.Plan().Upgrade; len(moves) != 1 || moves[0].Name != "other" {
		t.Errorf("the moves are %+v", moves)
	}
	if moves := fleetOf(before, "v1.31.0", 600, stuck).Plan().Upgrade; len(moves) != 1 {
		t.Errorf("going back takes %d moves", len(moves))
	}
}

func TestARefusedSpecThatAnEarlierReleaseLeftMovesNoPod(t *testing.T) {
	pod, set := servingPod(acceptedSet("a:v1", 0), "p"), acceptedSet("a:v2", 0)
	set.Spec.Containers[0].Image = "Not an image"
	set.Status.Refusal, set.Status.AcceptedSettings = "containers[0].image: Invalid value", nil
	if moves := fleetOf(set, "", 0, pod).Plan().Upgrade; len(moves) > 0 {
		t.Errorf("the moves are %+v", moves)
	}
}

func TestTheFieldsThatNeedARecreation(t *testing.T) {
	before := acceptedSet("a:v1", 0).Spec.SidecarTemplate
	before.InitContainers = []v1alpha1.SidecarContainer{{Container: corev1.Container{Name: "setup", Image: "setup:v1"}}}
	next := before.DeepCopy()
	next.Containers[0].Image, next.Containers[0].Args = "a:v2", []string{"--secret"}
	next.InitContainers[0].Image, next.Volumes = "setup:v2", []corev1.Volume{{Name: "spool"}}
	want := []string{"containers[a].args", "initContainers[setup].image", "volumes[spool]"}
	if got := differingFields(NewRevision(&before), NewRevision(next)); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

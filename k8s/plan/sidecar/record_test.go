package sidecar

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/internal/kruise"
)

var changedAt = time.Unix(1e9, 0).UTC()

func after(seconds int) metav1.Time {
	return metav1.NewTime(changedAt.Add(time.Duration(seconds) * time.Second))
}

type edit func(*corev1.Pod, *corev1.ContainerStatus)

// changed returns a pod whose sidecar was told to go from a:v1 to a:v2, before the kubelet has reacted.
func changed(edits ...edit) *corev1.Pod {
	pod := &corev1.Pod{
		Spec: corev1.PodSpec{
			TerminationGracePeriodSeconds: new(int64(30)),
			Containers:                    []corev1.Container{{Name: "a", Image: "a:v2"}},
		},
	}
	pod.Generation, pod.Status.ObservedGeneration = 2, 2
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{
		{Name: "a", ContainerID: "old", Image: "docker.io/library/a:v1", ImageID: "d1", Ready: true,
			State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: after(-100)}}},
	}
	for _, edit := range edits {
		edit(pod, &pod.Status.ContainerStatuses[0])
	}
	return pod
}

func restarted(tag string, exitCode int32) edit {
	return func(_ *corev1.Pod, status *corev1.ContainerStatus) {
		status.ContainerID = "new"
		status.Image = "docker.io/library/a:" + tag
		status.State.Running.StartedAt = after(2)
		status.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{ExitCode: exitCode}
	}
}

func unreadyAt(seconds int) edit {
	return func(pod *corev1.Pod, status *corev1.ContainerStatus) {
		status.Ready = false
		pod.Status.Conditions = []corev1.PodCondition{
			{Type: corev1.ContainersReady, LastTransitionTime: after(seconds)},
		}
	}
}

func TestWhenASidecarIsNormal(t *testing.T) {
	const never = -1
	reverted := func(pod *corev1.Pod, _ *corev1.ContainerStatus) { pod.Spec.Containers[0].Image = "a:v1" }
	saw := func(generation int64) edit {
		return func(pod *corev1.Pod, _ *corev1.ContainerStatus) { pod.Status.ObservedGeneration = generation }
	}
	for name, c := range map[string]struct {
		edits []edit
		want  int
	}{
		"the old container still runs":          {nil, never},
		"the new one is not ready":              {[]edit{restarted("v2", 0), unreadyAt(1)}, never},
		"the new one is ready":                  {[]edit{restarted("v2", 2)}, 0},
		"one digest, so the old tag is named":   {[]edit{restarted("v1", 143)}, 0},
		"the old image may only have crashed":   {[]edit{restarted("v1", 1)}, 12},
		"the kubelet has not seen the change":   {[]edit{restarted("v1", 0), saw(1)}, never},
		"a revert that it never saw":            {[]edit{reverted}, 10},
		"the same, before Kubernetes 1.34":      {[]edit{reverted, saw(0)}, 40},
		"a revert, with the abandoned image up": {[]edit{reverted, restarted("v0", 0)}, 12},
	} {
		record := Record{
			State:           Updating,
			UpdateTimestamp: after(0),
			Replacing:       map[string]Replaced{"a": {ContainerID: "old", Image: "a:v1", Abandoned: []string{"a:v0"}}},
		}
		got := never
		for seconds := 60; seconds >= 0; seconds-- {
			if settled, _ := record.Settled(changed(c.edits...), after(seconds).Time); settled {
				got = seconds
			}
		}
		if got != c.want {
			t.Errorf("%s: Normal after %d s, want %d", name, got, c.want)
		}
	}
}

func TestTheStateOfAnOpenKruiseSidecar(t *testing.T) {
	takenBack := func(pod *corev1.Pod, status *corev1.ContainerStatus) { pod.Spec.Containers[0].Image = status.Image }
	for name, c := range map[string]struct {
		edits []edit
		field string
		want  State
	}{
		"not restarted yet":           {nil, "", Updating},
		"restarted on one digest":     {[]edit{restarted("v1", 0)}, "", Normal},
		"back on the old image":       {[]edit{takenBack}, "", Normal},
		"not ready since":             {[]edit{restarted("v2", 0), unreadyAt(1)}, "", Updating},
		"was ready, and is no longer": {[]edit{restarted("v2", 0), unreadyAt(30)}, "", Normal},
		"its own state wins":          {nil, `"state": "Normal",`, Normal},
	} {
		pod := changed(c.edits...)
		pod.Annotations = map[string]string{
			KruiseHash: fmt.Sprintf(
				`{"s": {%s "hash": "h", "updateTimestamp": %q}}`,
				c.field,
				changedAt.Format(time.RFC3339),
			),
			kruise.AnnotationInPlace: `{"s": {"lastContainerStatuses": {"a": {"imageID": "d1"}}}}`,
		}
		if got := KruiseRecords(pod)["s"].State; got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

package kruise

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/internal/kube/podinfo"
	"tidegate.dev/tidegate/internal/restarts"
)

func TestSinceUpdate(t *testing.T) {
	const update = `{"updateTimestamp": "2030-01-01T00:00:00Z", "lastContainerStatuses": {"app": {"imageID": "one"}}}`
	// ended is an instance that started and ended so many seconds after the update.
	ended := func(after time.Duration, exitCode int32) *corev1.ContainerStateTerminated {
		at := metav1.NewTime(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC).Add(after * time.Second))
		return &corev1.ContainerStateTerminated{StartedAt: at, FinishedAt: at, ExitCode: exitCode}
	}
	for name, c := range map[string]struct {
		state, annotation, container string
		restarts                     int32
		last                         *corev1.ContainerStateTerminated
		wantReady                    bool
		wantRestarts                 int32
	}{
		"never updated":                 {Normal, "", "app", 1, ended(-9, 1), true, 1},
		"an unreadable annotation":      {Normal, "{", "app", 1, ended(-9, 1), true, 1},
		"the old container still runs":  {Updating, update, "app", 0, nil, false, 0},
		"a hook holds the pod":          {"PreparingNormal", "", "app", 0, nil, false, 0},
		"the update's restart":          {Normal, update, "app", 1, ended(-9, 137), true, 0},
		"on a node whose clock is fast": {Normal, update, "app", 1, ended(5, 137), true, 0},
		"crashes of the old revision":   {Normal, update, "app", 7, ended(-9, 1), true, 0},
		"two updates within a second":   {Normal, update, "app", 2, ended(0, 143), true, 0},
		"a crash within that second":    {Normal, update, "app", 2, ended(0, 1), true, 1},
		"a later crash":                 {Normal, update, "app", 2, ended(5, 1), true, 1},
		"a sidecar's earlier crash":     {Normal, update, "proxy", 1, ended(-9, 1), true, 0},
		"a sidecar's later crash":       {Normal, update, "proxy", 1, ended(5, 1), true, 1},
	} {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
			Labels:      map[string]string{LabelState: c.state},
			Annotations: map[string]string{AnnotationUpdate: c.annotation},
		}}
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{{
			Name:                 c.container,
			RestartCount:         c.restarts,
			State:                corev1.ContainerState{Running: &corev1.ContainerStateRunning{}},
			LastTerminationState: corev1.ContainerState{Terminated: c.last},
		}}
		seen := SinceUpdate(pod)
		cause, _ := restarts.Fault(seen, &seen.Status.ContainerStatuses[0])
		if podinfo.IsReady(seen) != c.wantReady || restarts.Total(seen) != c.wantRestarts ||
			(cause != "") != (c.wantRestarts > 0) {
			t.Errorf("%s: ready = %t, with %d restarts and the cause %q",
				name, podinfo.IsReady(seen), restarts.Total(seen), cause)
		}
		if !podinfo.IsReady(pod) || restarts.Total(pod) != c.restarts {
			t.Errorf("%s: the pod itself was changed", name)
		}
	}
}

package podstatus

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestAPodsTroubleIsItsLatestCrash(t *testing.T) {
	crashed := func(name string, at int64) corev1.ContainerStatus {
		ended := &corev1.ContainerStateTerminated{ExitCode: 1, FinishedAt: metav1.Unix(at, 0)}
		return corev1.ContainerStatus{
			Name: name, Ready: true, RestartCount: 1, LastTerminationState: corev1.ContainerState{Terminated: ended},
		}
	}
	pod := &corev1.Pod{Status: corev1.PodStatus{
		Conditions:            []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
		InitContainerStatuses: []corev1.ContainerStatus{crashed("migrate", 100)},
		ContainerStatuses:     []corev1.ContainerStatus{crashed("app", 300), crashed("log", 200)},
	}}
	got := Pod{Pod: pod}.Trouble()
	if !got.CrashedAt.Equal(time.Unix(300, 0)) || got.Detail != "container app ended with Error, exit code 1" {
		t.Errorf("got %+v", got)
	}
}

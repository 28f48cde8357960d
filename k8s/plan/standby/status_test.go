package standby

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestAWorkloadsFirstPodsAreNoColdStarts(t *testing.T) {
	// Each has the seconds after the pool's creation at which the workload's first two pods are made.
	for _, first := range [][]int{{-9, -9}, {0, 0}, {0, 1}, {1, 1}, {1, 30}} {
		s := scaledOut()
		s.Standby = nil
		pool, set := &s.Pools[0], &s.Sets[0]
		pool.CreationTimestamp = metav1.NewTime(s.Now)
		addPod := func(second int) {
			created := pool.CreationTimestamp.Add(time.Duration(second) * time.Second)
			pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(created)}}
			set.Pods = append(set.Pods, pod)
			s.Now = created.Add(coldAfter)
			pool.Status = s.Report(pool, s.Plan(), "", func(*corev1.Pod) string { return "" })
		}
		set.Spec.Replicas = new(int32(2))
		addPod(first[0])
		addPod(first[1])
		set.Spec.Replicas = new(int32(3))
		addPod(60)
		if pool.Status.ColdStarts != 1 {
			t.Errorf("first pods at %v: %d cold starts, want only the third pod's", first, pool.Status.ColdStarts)
		}
	}
}

package bench

import (
	"testing"
	"time"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/test/internal/rig"
)

// One team starts 500 rollouts, and another team then starts one. In the baseline the first team's are Kubernetes' own
// rolling updates.
func BenchmarkOneBesideManyRollouts(b *testing.B) {
	r, api := start(b)
	many := &deployments{Rig: r, pods: 10, surge: 2, namespace: "busy"}
	one := &deployments{Rig: r, pods: 10, surge: 2, namespace: "other"}
	many.growTo(b, 500)
	one.growTo(b, 1)
	batches := evenBatches(5)

	beside := func(startMany, awaitMany func()) figures {
		settle(b, r)
		first := time.Now()
		startMany()
		begin := time.Now()
		one.roll(b, api, batches, v1alpha1.PhaseSucceeded)
		one.awaitImage(b)
		measured := figures{"seconds": time.Since(begin).Seconds()}
		awaitMany()
		many.awaitImage(b)
		measured["many-seconds"] = time.Since(first).Seconds()
		many.forget(b)
		one.forget(b)
		return measured
	}
	rig.Medians(b, func(int) figures {
		baseline := beside(func() { many.changeImage(b) }, func() {})
		measured := beside(
			func() { many.startRollouts(b, api, batches) },
			func() { many.awaitPhase(b, v1alpha1.PhaseSucceeded) },
		)
		compare(measured, "kubernetes", baseline)
		return measured
	})
}

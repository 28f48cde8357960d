package bench

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/test/internal/rig"
)

const idleTime = 20 * time.Second

func evenBatches(n int) string {
	batches := make([]string, n)
	for i := range batches {
		batches[i] = fmt.Sprintf(`{"replicas": "%d%%"}`, 100*(i+1)/n)
	}
	return strings.Join(batches, ",")
}

// release rolls all the Deployments with a new process, whose memory and processor time include its start.
// After the first quiet second, that stays for idle more.
func release(b *testing.B, d *deployments, batches int, idle time.Duration) figures {
	server := serve(b, d.Rig)
	defer d.forget(b)
	defer server.Kill()
	settle(b, d.Rig)
	begin := time.Now()
	d.roll(b, admin(d.Rig, server), evenBatches(batches), v1alpha1.PhaseSucceeded)
	d.awaitImage(b)
	measured := figures{"seconds": time.Since(begin).Seconds()}
	settle(b, d.Rig)
	quiet := time.Now()
	maps.Copy(
		measured,
		figures{
			"cpu-seconds":    server.Metric(b, "process_cpu_seconds_total"),
			"MiB":            server.PeakMiB(b),
			"writes/rollout": writesSince(d.Rig, begin) / float64(d.count),
		},
	)
	time.Sleep(idle)
	if idle > 0 {
		measured["idle-writes"] = writesSince(d.Rig, quiet)
	}
	return measured
}

// besideKubernetes takes turns with Kubernetes' own rolling update, during which Tidegate does not run.
func besideKubernetes(b *testing.B, d *deployments, batches int) figures {
	return rig.Medians(b, func(int) figures {
		settle(b, d.Rig)
		baseline := d.update(b)
		measured := release(b, d, batches, 0)
		measured["kubernetes-seconds"], measured["x-kubernetes"] = baseline, measured["seconds"]/baseline
		return measured
	})
}

func BenchmarkOneLargeRollout(b *testing.B) {
	d := &deployments{Rig: rig.New(b), pods: 100, surge: 10}
	d.growTo(b, 1)
	besideKubernetes(b, d, 10)
}

// Each part goes on from the one before it.
func BenchmarkManyRollouts(b *testing.B) {
	d := &deployments{Rig: rig.New(b), pods: 10, surge: 2}
	d.growTo(b, 100)
	var hundred figures
	b.Run("hundred", func(b *testing.B) { hundred = besideKubernetes(b, d, 5) })
	b.Run("thousand", func(b *testing.B) {
		d.growTo(b, 1000)
		rig.Medians(b, func(int) figures {
			measured := release(b, d, 5, idleTime)
			if hundred != nil {
				measured["x-hundred"] = measured["seconds"] / hundred["seconds"]
			}
			return measured
		})
	})
	b.Run("restart", func(b *testing.B) {
		d.growTo(b, 1000)
		restart(b, d)
	})
}

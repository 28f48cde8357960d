package bench

import (
	"encoding/json"
	"fmt"
	"math"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/test/internal/rig"
)

const (
	managedApps = 100
	crowdedPods = 20_000
	// leastPodBytes is the size of a realistic pod, as JSON.
	leastPodBytes = 10 << 10
)

// A controller starts beside the pods of its rollouts, and then beside those and many others.
func BenchmarkControllerMemory(b *testing.B) {
	d := &deployments{Rig: rig.New(b), count: managedApps, pods: 10}
	d.addNamespaces(b, d.count)
	for i := range d.count {
		a := newApp(i, namespaceOf(i), d.pods)
		a.Name = fmt.Sprint("web-", i)
		a.Image = d.image()
		d.Create(b, a.deployment(b))
	}
	d.awaitImage(b)
	server := serve(b, d.Rig)
	d.roll(b, admin(d.Rig, server), `{"replicas": 1, "pause": true}`, v1alpha1.PhasePaused)
	settle(b, d.Rig)
	server.Kill()

	managedPods := d.count * int(d.pods)
	var alone figures
	b.Run("alone", func(b *testing.B) {
		podKiB := awaitRealisticPods(b, d.Rig, managedPods)
		alone = rig.Medians(b, func(int) figures { return startController(b, d.Rig) })
		b.ReportMetric(podKiB, "pod-KiB")
	})
	b.Run("crowded", func(b *testing.B) {
		addNeighbours(b, d.Rig, namespaceOf(0), crowdedPods-managedPods)
		podKiB := awaitRealisticPods(b, d.Rig, crowdedPods)
		rig.Medians(b, func(int) figures {
			measured := startController(b, d.Rig)
			if alone != nil {
				measured["x-alone"] = measured["MiB"] / alone["MiB"]
			}
			return measured
		})
		b.ReportMetric(podKiB, "pod-KiB")
	})
}

// startController measures a new process, until it leads and has nothing left to do.
func startController(b *testing.B, r *rig.Rig) figures {
	const idleShare = 0.05
	begin := time.Now()
	server := serve(b, r, "--roles=controller", "--install=false")
	defer server.Kill()
	ready := time.Since(begin).Seconds()
	server.AwaitMetrics(b, fmt.Sprintf(`tidegate_rollouts{phase="Paused"} %d`, managedApps))
	var used rig.Usage
	for before := math.Inf(-1); used.CPUSeconds-before > idleShare; {
		before = used.CPUSeconds
		time.Sleep(time.Second)
		used = rig.UsageOf(b, server.Process())
	}
	return figures{"MiB": used.PeakMiB, "cpu-seconds": used.CPUSeconds, "ready-seconds": ready}
}

// awaitRealisticPods returns the mean size of the pods, once kube-apiserver's cache has them all.
func awaitRealisticPods(b *testing.B, r *rig.Rig, count int) (kibibytes float64) {
	var pods corev1.PodList
	rig.Eventually(b, "the pods", func() error {
		fromCache := &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}}
		if err := r.Kube.List(b.Context(), &pods, fromCache); err != nil || len(pods.Items) != count {
			return fmt.Errorf("there are %d: %w", len(pods.Items), err)
		}
		return nil
	})
	for i := range pods.Items {
		pod := &pods.Items[i]
		text, err := json.Marshal(pod)
		rig.Must(b, err)
		if len(text) < leastPodBytes || !rig.IsReady(pod) {
			b.Fatalf("this pod of %d bytes is too small, or not ready: %s", len(text), text)
		}
		kibibytes += float64(len(text)) / 1024
	}
	return kibibytes / float64(count)
}

package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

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

// native has Kubernetes update all the Deployments by itself.
func native(b *testing.B, d *deployments) figures {
	defer d.forget(b)
	return turn{Rig: d.Rig, user: "kubernetes", workloads: d.count}.measure(b, func() {
		d.changeImage(b)
		d.awaitImage(b)
	})
}

// release rolls all the Deployments through the API, with a new process. Afterwards that stays for idle.
func release(b *testing.B, d *deployments, batches int, idle time.Duration) figures {
	server := serve(b, d.Rig)
	defer d.forget(b)
	defer server.Kill()
	measured := d.turnOf(server).measure(b, func() {
		d.roll(b, admin(d.Rig, server), evenBatches(batches), v1alpha1.PhaseSucceeded)
		d.awaitImage(b)
	})
	if idle > 0 {
		quiet := time.Now()
		time.Sleep(idle)
		measured["idle-writes"] = writesSince(d.Rig, quiet)
	}
	return measured
}

// releaseByTemplates is release for changes of the pod templates, which one policy intercepts.
func releaseByTemplates(b *testing.B, d *deployments, batches int) figures {
	server := serve(b, d.Rig)
	defer d.forget(b)
	policy := fmt.Sprintf("{selector: {}, onTemplateChange: Rollout, plan: {batches: [%s]}}", evenBatches(batches))
	d.ApplyPolicy(b, namespaceOf(0), "batches", policy)
	measured := d.turnOf(server).measure(b, func() {
		d.changeImage(b)
		d.awaitPhase(b, v1alpha1.PhaseSucceeded)
		d.awaitImage(b)
	})
	server.Kill()
	// The webhook would refuse the changes of the next turn.
	rig.Must(b, d.Kube.DeleteAllOf(b.Context(), &v1alpha1.RolloutPolicy{}, client.InNamespace(namespaceOf(0))))
	rig.Must(b, d.Kube.DeleteAllOf(b.Context(), &admissionv1.MutatingWebhookConfiguration{}))
	return measured
}

func BenchmarkOneLargeRollout(b *testing.B) {
	d := &deployments{Rig: installed(b), pods: 100, surge: 10}
	d.growTo(b, 1)
	rig.Medians(b, func(int) figures {
		baseline := native(b, d)
		measured := release(b, d, 10, 0)
		compare(measured, "kubernetes", baseline)
		return measured
	})
}

// In each round Kubernetes, Argo Rollouts and Tidegate take turns at the same work, and Tidegate has a second turn in
// which changes of the templates start it.
func BenchmarkHundredRollouts(b *testing.B) {
	const batches = 5
	d := &deployments{Rig: installed(b), pods: 10, surge: 2}
	d.growTo(b, 100)
	var argo *argoRollouts
	if argoController != "" {
		argo = newArgoRollouts(b, d, batches)
	}
	rig.Medians(b, func(round int) figures {
		baseline := native(b, d)
		var measured, argos figures
		ourTurn := func() { measured = release(b, d, batches, 0) }
		argosTurn := func() {
			if argo != nil {
				argos = argo.release(b)
			}
		}
		inTurns(round, ourTurn, argosTurn)
		compare(measured, "kubernetes", baseline)
		compare(measured, "argo", argos)
		for unit, value := range releaseByTemplates(b, d, batches) {
			measured["templates-"+unit] = value
			measured["templates-x-api-"+unit] = value / measured[unit]
		}
		return measured
	})
}

// The second part goes on from the first.
func BenchmarkThousandRollouts(b *testing.B) {
	d := &deployments{Rig: installed(b), pods: 10, surge: 2}
	d.growTo(b, 100)
	hundred := release(b, d, 5, 0)
	d.growTo(b, 1000)
	b.Run("release", func(b *testing.B) {
		rig.Medians(b, func(int) figures {
			measured := release(b, d, 5, idleTime)
			measured["x-hundred"] = measured["seconds"] / hundred["seconds"]
			return measured
		})
	})
	b.Run("restart", func(b *testing.B) { restart(b, d) })
}

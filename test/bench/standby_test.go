package bench

import (
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

const slowV1, slowV2 = "web:v1-slow-start-10s", "web:v2-slow-start-10s"

// warmAndCold measures both cases three times, each in a namespace of its own with a ready
// Deployment of 10 pods. They mostly wait, so all six run at once, a little apart.
func warmAndCold(b *testing.B, measure func(r *rig.Rig, api *rig.Client, namespace string, warm bool) time.Duration) {
	r, api := start(b)
	var took [3][2]time.Duration
	var all sync.WaitGroup
	for i := range 6 {
		all.Go(func() {
			time.Sleep(time.Duration(i) * 1500 * time.Millisecond)
			namespace := r.Namespace(b)
			r.CreateReady(b, rig.Deployment(namespace, "web", slowV1, 10))
			took[i/2][i%2] = measure(r, api, namespace, i%2 == 0)
		})
	}
	all.Wait()
	rig.Medians(b, func(round int) figures {
		warm, cold := took[round][0].Seconds(), took[round][1].Seconds()
		return figures{"warm-seconds": warm, "cold-seconds": cold, "x-cold": warm / cold}
	})
}

func awaitReadyPods(b *testing.B, r *rig.Rig, namespace string, want int) {
	rig.Eventually(b, "the standby pods", func() error {
		ready := 0
		for _, pod := range r.Pods(b, namespace) {
			if rig.IsReady(pod) {
				ready++
			}
		}
		if ready != want {
			return fmt.Errorf("%d pods are ready", ready)
		}
		return nil
	})
}

func BenchmarkStandbyScaleOut(b *testing.B) {
	warmAndCold(b, func(r *rig.Rig, api *rig.Client, namespace string, warm bool) time.Duration {
		service := &corev1.Service{
			Spec: corev1.ServiceSpec{
				Selector: map[string]string{"app": "web"},
				Ports:    []corev1.ServicePort{{Port: 80}},
			},
		}
		service.Namespace, service.Name = namespace, "web"
		r.Create(b, service)
		if warm {
			const pool = `{"target": {"kind": "Deployment", "name": "web"}, "replicas": 4}`
			api.Do(http.MethodPut, "/api/v1/namespaces/"+namespace+"/standbypools/web", pool).
				Want(b, http.StatusCreated)
			awaitReadyPods(b, r, namespace, 14)
		}
		begin := time.Now()
		r.Scale(b, rig.Deployment(namespace, "web", "", 0), 14)
		rig.Eventually(b, "14 ready endpoints", func() error {
			var list discoveryv1.EndpointSliceList
			rig.Must(b, r.Kube.List(b.Context(), &list, client.InNamespace(namespace)))
			ready := 0
			for _, slice := range list.Items {
				for _, endpoint := range slice.Endpoints {
					if *endpoint.Conditions.Ready {
						ready++
					}
				}
			}
			if ready != 14 {
				return fmt.Errorf("there are %d", ready)
			}
			return nil
		})
		return time.Since(begin)
	})
}

func roll(b *testing.B, api *rig.Client, namespace, fields string) *rig.Rollout {
	body := fmt.Sprintf("{target: {kind: Deployment, name: web}, images: {app: %q}, maxUnavailable: 0, %s}", slowV2,
		fields)
	return api.Start(b, namespace, body)
}

func BenchmarkStandbyAbort(b *testing.B) {
	warmAndCold(b, func(r *rig.Rig, api *rig.Client, namespace string, warm bool) time.Duration {
		kept := map[bool]int{true: 4}[warm]
		rollout := roll(b, api, namespace,
			fmt.Sprint("maxSurge: 4, batches: [{replicas: 4, pause: true}], keepWarm: ", kept))
		rollout.AwaitGate(0)
		awaitReadyPods(b, r, namespace, 10+kept)
		begin := time.Now()
		rollout.Do("abort")
		rollout.Await(store.PhaseRolledBack, "Aborted")
		return time.Since(begin)
	})
}

func BenchmarkStandbyPrewarm(b *testing.B) {
	warmAndCold(b, func(_ *rig.Rig, api *rig.Client, namespace string, warm bool) time.Duration {
		var batches string
		for share := 20; share <= 100; share += 20 {
			batches += fmt.Sprintf("{replicas: %d%%, bakeSeconds: 10},", share)
		}
		begin := time.Now()
		rollout := roll(b, api, namespace, fmt.Sprintf("maxSurge: 2, batches: [%s], prewarm: %t", batches, warm))
		rollout.Until("half of the batches", func(view *store.Rollout) bool { return view.CurrentBatch >= 2 })
		rollout.Await(store.PhaseSucceeded, "Completed")
		return time.Since(begin)
	})
}

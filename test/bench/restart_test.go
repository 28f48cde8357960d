package bench

import (
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/readside/viewcache"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

// restart has every rollout wait at a gate, because only a live one's pods are cached.
func restart(b *testing.B, d *deployments) {
	server := serve(b, d.Rig)
	d.roll(b, admin(d.Rig, server), `{"replicas": 1, "pause": true}`, v1alpha1.PhasePaused)
	server.Kill()

	var identity corev1.Namespace
	rig.Must(b, d.Kube.Get(b.Context(), client.ObjectKey{Name: metav1.NamespaceSystem}, &identity))
	cache, err := viewcache.Access{}.Open(d.Sandbox.RedisURL(), string(identity.UID), slog.New(slog.DiscardHandler))
	rig.Must(b, err)
	raw := redis.NewClient(&redis.Options{Addr: strings.TrimPrefix(d.Sandbox.RedisURL(), "redis://")})
	b.Cleanup(func() { _, _ = cache.Close(), raw.Close() })

	rig.Medians(b, func(int) figures {
		rig.Must(b, raw.Do(b.Context(), "FLUSHALL", "SYNC").Err())
		empty := redisMiB(b, raw)
		settle(b, d.Rig)
		begin := time.Now()
		lists := []client.ObjectList{
			&v1alpha1.RolloutList{},
			&appsv1.DeploymentList{},
			&appsv1.ReplicaSetList{},
			&corev1.PodList{},
		}
		each(b, len(lists), func(i int) error { return d.Kube.List(b.Context(), lists[i]) })
		listed := time.Since(begin).Seconds()

		settle(b, d.Rig)
		begin = time.Now()
		server := serve(b, d.Rig, "--install=false")
		defer server.Kill()
		sizes := map[store.Collection]int32{store.Rollouts: int32(d.count), store.RolloutPods: int32(d.count) * d.pods}
		for collection, want := range sizes {
			rig.Eventually(b, "a whole cache", func() error {
				found, err := cache.Range(b.Context(),
					viewcache.Range{Collection: collection, Prefixes: []string{""}, Limit: 1})
				if err != nil || found.Total != want {
					return fmt.Errorf("it has %d %s: %w", found.Total, collection, err)
				}
				return nil
			})
		}
		took := time.Since(begin).Seconds()
		admin(d.Rig, server).Do(http.MethodGet, "/api/v1/rollouts", nil).Want(b, http.StatusOK)
		settle(b, d.Rig)
		return figures{
			"seconds":      took,
			"list-seconds": listed,
			"x-list":       took / listed,
			"writes":       writesSince(d.Rig, begin),
			"MiB":          server.PeakMiB(b),
			"redis-MiB":    redisMiB(b, raw) - empty,
		}
	})
}

func redisMiB(b *testing.B, raw *redis.Client) (used float64) {
	_, err := fmt.Sscan(raw.InfoMap(b.Context(), "memory").Item("Memory", "used_memory"), &used)
	rig.Must(b, err)
	return used / (1 << 20)
}

package bench

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

// Ten waves of sidecars that the kubelet replaces at once, and that need 1.1 s to get ready.
func BenchmarkSidecarUpgrade(b *testing.B) {
	const pods, floor = 1000, 11 * time.Second
	r, api := start(b)
	namespace := r.Namespace(b)
	path := "/api/v1/namespaces/" + namespace + "/sidecarsets/agent"
	put := func(version int) {
		set := fmt.Sprintf(`{"selector": {"matchLabels": {"app": "web"}}, "updateStrategy": {"maxUnavailable": "10%%"},
			"containers": [{"name": "agent", "image": "agent:v%d-swap-after-0s-slow-start-1100ms"}]}`, version)
		reply := api.Do(http.MethodPut, path, set)
		reply.WantPut(b)
	}
	upgraded := func() {
		rig.Eventually(b, "the upgrade", func() error {
			var set store.SidecarSet
			api.Do(http.MethodGet, path, nil).Decode(b, &set)
			if set.UpdatedPods != pods {
				return fmt.Errorf("the set is %+v", set)
			}
			return nil
		})
	}
	put(0)
	time.Sleep(time.Second) // kube-apiserver loads the webhook's registration.
	r.CreateReady(b, rig.Deployment(namespace, "web", "web:v1", pods))
	upgraded()
	rig.Medians(b, func(round int) figures {
		begin := time.Now()
		put(round + 1)
		upgraded()
		took := time.Since(begin)
		return figures{
			"seconds":    took.Seconds(),
			"x-floor":    took.Seconds() / floor.Seconds(),
			"writes/pod": writesSince(r, begin) / pods,
		}
	})
}

package bench

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

const (
	setPath      = "/api/v1/namespaces/team-0/sidecarsets/agent"
	updatingPath = setPath + "/pods?state=Updating&limit=100"
	setQuery     = `{sidecarSet(namespace: "team-0", ` +
		`name: "agent") {matchedPods pods(state: Updating) {totalCount nodes {pod}}}}`
)

// stuckUpgrade returns a cluster whose pods are all in one namespace and one sidecar set, and 100 of them
// Updating for good.
func stuckUpgrade(b *testing.B, pods int32) (*rig.Rig, *rig.Client) {
	r, api := start(b)
	put := func(image string) {
		set := fmt.Sprintf(`{"selector": {"matchExpressions": [{"key": "app", "operator": "Exists"}]},
			"updateStrategy": {"maxUnavailable": 100}, "containers": [{"name": "agent", "image": %q}]}`, image)
		api.Do(http.MethodPut, setPath, set).WantPut(b)
	}
	d := &deployments{Rig: r, pods: pods / perNamespace, surge: 1}
	d.addNamespaces(b, perNamespace)
	put("agent:v1")
	time.Sleep(time.Second) // kube-apiserver loads the webhook's registration.
	d.growTo(b, perNamespace)
	put("agent:v2-never-ready")
	rig.Eventually(b, "the upgrade", func() error {
		var set store.SidecarSet
		api.Do(http.MethodGet, setPath, nil).Decode(b, &set)
		if set.MatchedPods != pods || set.UpdatingPods != 100 {
			return fmt.Errorf("the set is %+v", set)
		}
		return nil
	})
	settle(b, r)
	return r, api
}

func readUpdating(b *testing.B, api *rig.Client) (milliseconds float64) {
	begin := time.Now()
	reply := api.Do(http.MethodGet, updatingPath, nil)
	took := time.Since(begin)
	var page store.Page[store.PodSidecar]
	reply.Decode(b, &page)
	if len(page.Items) != 100 {
		b.Fatalf("the page is %.300s", reply)
	}
	return took.Seconds() * 1000
}

// Two clusters stand side by side, and take turns.
func BenchmarkManyPods(b *testing.B) {
	small, smallAPI := stuckUpgrade(b, 1000)
	large, largeAPI := stuckUpgrade(b, 10_000)
	b.Run("page", func(b *testing.B) {
		rig.Medians(b, func(int) figures {
			var few, many []float64
			for range 500 {
				few, many = append(few, readUpdating(b, smallAPI)), append(many, readUpdating(b, largeAPI))
			}
			return figures{
				"1k-ms":  rig.Percentile(few, 0.5),
				"10k-ms": rig.Percentile(many, 0.5),
				"x-1k":   rig.Percentile(many, 0.5) / rig.Percentile(few, 0.5),
			}
		})
	})
	for _, cache := range []struct {
		name  string
		args  []string
		reads int
	}{{"api-memory", nil, 200}, {"api-memory-without-redis", []string{"--redis="}, 5}} {
		peak := func(b *testing.B, r *rig.Rig) float64 {
			replica := serve(b, r, append(cache.args, "--roles=api", "--install=false")...)
			defer replica.Kill()
			api := admin(r, replica)
			stream := api.Follow(b, "/api/v1/events")
			stream.Until("Synced")
			stream.Close()
			for range cache.reads {
				readUpdating(b, api)
				api.Do(http.MethodGet, setPath, nil).Want(b, http.StatusOK)
				if reply := api.GraphQL(setQuery, nil).String(); !strings.Contains(reply, `"totalCount":100,`) {
					b.Fatalf("the reply is %.300s", reply)
				}
			}
			return replica.PeakMiB(b)
		}
		b.Run(cache.name, func(b *testing.B) {
			rig.Medians(b, func(int) figures {
				few, many := peak(b, small), peak(b, large)
				return figures{"1k-MiB": few, "10k-MiB": many, "x-1k": many / few}
			})
		})
	}
}

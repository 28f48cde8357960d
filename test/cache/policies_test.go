package cache

import (
	"fmt"
	"net/http"
	"testing"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

func TestPoliciesComeFromRedisOrElseFromKubernetes(t *testing.T) {
	r := rig.Shared()
	token := r.Token("ci", "*=admin")
	api := replica.As(token)
	namespace := r.Namespace(t)
	r.Create(t, rig.Deployment(namespace, "web", "web:v1", 0))
	list := "/api/v1/namespaces/" + namespace + "/rolloutpolicies"
	put := func(replicas int) {
		spec := fmt.Sprintf(`{"selector": {}, "plan": {"batches": [{"replicas": %d}]}}`, replicas)
		api.Do(http.MethodPut, list+"/p", spec).WantPut(t)
	}
	put(1)
	rig.Eventually(t, "the same view from both, with the status", func() error {
		var cached store.RolloutPolicy
		var reply rig.Reply
		calls := callsDuring(t, r, api, func() { reply = api.Do(http.MethodGet, list+"/p", nil) })
		reply.Decode(t, &cached)
		live := uncached.As(token).Do(http.MethodGet, list+"/p", nil)
		if calls > 0 || cached.Workloads != 1 || reply.String() != live.String() {
			return fmt.Errorf("after %d calls, Redis has %s and Kubernetes %s", calls, reply, live)
		}
		return nil
	})
	awaitCached(t, r, api, list)

	rig.Must(t, r.Sandbox.Redis().Kill())
	put(2)
	for _, path := range []string{list, list + "/p"} {
		rig.WantWords(t, api.Do(http.MethodGet, path, nil).String(), `"batches":[{"replicas":2,`)
	}
	rig.Must(t, r.Sandbox.Redis().Restart(t.Context()))
	awaitCached(t, r, api, list, list+"/p")
	api.Do(http.MethodDelete, list+"/p", nil).Want(t, http.StatusOK)
	api.Do(http.MethodGet, list+"/p", nil).Want(t, http.StatusNotFound)
}

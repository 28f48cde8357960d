package cache

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tidegate.dev/tidegate/test/internal/rig"
)

// Without Redis, pods are read in parts of 250, and those of more than three workloads in one pass over
// their namespace.
func TestPodsThatAreReadInPartsGiveTheSameAnswers(t *testing.T) {
	r := rig.Shared()
	namespace, token := r.Namespace(t), r.Token("ci", "*=admin")
	api, root := replica.As(token), "/api/v1/namespaces/"+namespace
	r.CreateReady(t, rig.Deployment(namespace, "large", "web:v1", 260))
	r.CreateReady(t, rig.StatefulSet(namespace, "db", "db:v1", 3))
	const ofLarge = `{name: large, target: {kind: Deployment, name: large}, images: {app: "web:v2"}, ` +
		`batches: [{replicas: 7, pause: true}]}`
	api.Start(t, namespace, ofLarge).AwaitGate(0)
	const ofDB = `{name: db, target: {kind: StatefulSet, name: db}, images: {app: "db:v2"}, ` +
		`batches: [{replicas: 2, pause: true}]}`
	api.Start(t, namespace, ofDB).AwaitGate(0)
	gated(t, r, api, namespace, "a")
	gated(t, r, api, namespace, "b")
	gated(t, r, api, namespace, "c")
	const set = `{"selector": {"matchExpressions": [{"key": "app", "operator": "Exists"}]}, ` +
		`"containers": [{"name": "agent", "image": "agent:v1"}]}`
	api.Do(http.MethodPut, root+"/sidecarsets/agent", set).WantPut(t)

	for path, words := range map[string][]string{
		"/rollouts": {
			`"updatedReadyReplicas":7,`, `"updatedReadyReplicas":2,`, `"updatedReadyReplicas":1,`,
		},
		"/rollouts?limit=4":                {`"updatedReadyReplicas":2,`, `"updatedReadyReplicas":1,`},
		"/rollouts/large/pods?limit=20":    {`"total":260`},
		"/sidecarsets/agent":               {`"matchedPods":272`},
		"/sidecarsets/agent/pods?limit=20": {`"total":272`},
	} {
		var live rig.Reply
		rig.Eventually(t, "the same answer to "+path, func() error {
			var cached rig.Reply
			calls := callsDuring(t, r, api, func() { cached = api.Do(http.MethodGet, root+path, nil) })
			live = uncached.As(token).Do(http.MethodGet, root+path, nil)
			if live.String() != cached.String() || calls > 0 {
				return fmt.Errorf("%d calls, -Kubernetes +Redis:\n%s", calls, cmp.Diff(live.String(), cached.String()))
			}
			return nil
		})
		rig.WantWords(t, live.String(), words...)
	}

	// So many fields share one list of the namespace, which each again reads in parts.
	const query = `query($namespace: String!) {rollouts(namespace: $namespace, first: 5)
		{nodes {name updatedReadyReplicas pods(first: 500) {totalCount nodes {name}}}}
		sidecarSet(namespace: $namespace, name: "agent") {matchedPods pods(first: 500) {totalCount nodes {pod}}}}`
	variables := map[string]any{"namespace": namespace}
	var live string
	rig.Eventually(t, "the same answer to a query", func() error {
		live = uncached.As(token).GraphQL(query, variables).String()
		if diff := cmp.Diff(live, api.GraphQL(query, variables).String()); diff != "" {
			return fmt.Errorf("-Kubernetes +Redis:\n%s", diff)
		}
		return nil
	})
	rig.WantWords(t, live, `"totalCount":260,`, `"totalCount":272,`)
}

package stored

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

var record = flag.String("record", "", "first add a fixture of this `name`, with what this build stores")

// fixture is the content of two clusters. Live lists the rollouts that wait for approval, and Moving
// those in the middle of a batch whose pod never gets ready. Rejected lists the workloads whose template is.
type fixture struct {
	Hub, Member            []unstructured.Unstructured
	Live, Moving, Rejected []string
}

func dump(t *testing.T, r *rig.Rig, kinds string) []unstructured.Unstructured {
	text, err := r.Kubectl("get", kinds, "-n", namespace, "-o", "json", "--show-managed-fields")
	rig.Must(t, err)
	var list unstructured.UnstructuredList
	rig.Must(t, list.UnmarshalJSON([]byte(text)))
	return list.Items
}

// addFixture uses every feature, and leaves each at rest. It never replaces a fixture.
func addFixture(t *testing.T, name string) {
	hub, member := clusters(t)
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer receiver.Close()
	server, err := hub.Serve("--notify-url", receiver.URL, "--notify-format=slack")
	rig.Must(t, err)
	api := server.As(hub.Token("ci", "*=admin"))
	put := func(path, body string) {
		reply := api.Do(http.MethodPut, "/api/v1/namespaces/"+namespace+"/"+path, body,
			"Content-Type", "application/yaml")
		reply.Want(t, http.StatusCreated)
	}
	start := func(name, kind, target, more string) *rig.Rollout {
		return api.Start(t, namespace,
			fmt.Sprintf("{name: %s, target: {kind: %s, name: %s}, %s}", name, kind, target, more))
	}
	const v2, gate = `images: {app: "web:v2"}, `, "batches: [{replicas: 1, pause: true}, {replicas: 100%}]"

	put("sidecarsets/agent", `{selector: {matchLabels: {app: meshed}},
		containers: [{name: agent, image: "agent:v1", env: [{name: A, value: b}]}],
		updateStrategy: {drainSeconds: 1}}`)
	rig.Eventually(t, "injection", func() error {
		output, err := hub.Kubectl("run", "probe", "-n", namespace, "--image=a", "--labels=app=meshed",
			"--dry-run=server", "-o", "json")
		if !strings.Contains(output, "agent:v1") {
			return fmt.Errorf("there is none: %w", err)
		}
		return nil
	})
	for _, name := range []string{"meshed", "web", "ended", "broken", "moving"} {
		hub.CreateReady(t, rig.Deployment(namespace, name, "web:v1", 3))
	}
	hub.CreateReady(t, rig.StatefulSet(namespace, "db", "web:v1", 3))
	hub.CreateReady(t, rig.StatefulSet(namespace, "moving-db", "web:v1", 3))
	api.Register(t, "eu", member.Sandbox.Kubeconfig(), namespace, map[string]string{"region": "eu"})
	placement := fmt.Sprintf(`{manifests: [%s],
		overrides: [{clusterSelector: {matchLabels: {region: eu}}, target: {kind: Deployment, name: far},
		patch: [{op: replace, path: /spec/replicas, value: 2}]}]}`, rig.Manifest("far", "web:v1", 1))
	put("placements/far", placement)
	_, err = hub.Kubectl("wait", "placement/far", "-n", namespace, "--for=condition=Ready", "--timeout=90s")
	rig.Must(t, err)

	start("succeeded", "Deployment", "ended", v2+"batches: [{replicas: 100%}]").Await(store.PhaseSucceeded, "Completed")
	aborted := start("aborted", "Deployment", "ended", `images: {app: "web:v3"}, `+gate)
	aborted.AwaitGate(0)
	aborted.Do("abort")
	aborted.Await(store.PhaseRolledBack, "Aborted")
	put("standbypools/ended", "{target: {kind: Deployment, name: ended}, replicas: 2}")
	failed := start("failed", "Deployment", "broken",
		`images: {app: "web:v2-never-ready"}, progressDeadlineSeconds: 2, `+gate)
	failed.Await(store.PhasePaused, "ProgressDeadlineExceeded")
	web := start("web", "Deployment", "web",
		v2+"patch: {metadata: {annotations: {a: b}}}, prewarm: true, keepWarm: 1, "+gate)
	web.Resize("[{replicas: 1, pause: true}, {replicas: 60%, bakeSeconds: 1}]").Want(t, http.StatusOK)
	for _, rollout := range []*rig.Rollout{web, start("db", "StatefulSet", "db", v2+gate),
		start("agent", "SidecarSet", "agent", `images: {agent: "agent:v2"}, `+gate),
		start("far", "Placement", "far", v2+gate)} {
		rollout.AwaitGate(0)
	}
	for name, kind := range map[string]string{"moving": "Deployment", "moving-db": "StatefulSet"} {
		moving := start(name, kind, name,
			`images: {app: "web:v2-never-ready"}, progressDeadlineSeconds: 2000000000, `+gate)
		moving.Until("the new pod", func(view *store.Rollout) bool { return view.UpdatedReplicas == 1 })
	}
	intercepted, rejected := intercept(t, hub, api)
	time.Sleep(calm)
	server.Stop()

	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	rig.Must(t, json.NewEncoder(zipped).Encode(fixture{
		Hub:      dump(t, hub, workloads+","+ours),
		Member:   dump(t, member, workloads),
		Live:     append(intercepted, "web", "db", "agent", "far"),
		Rejected: rejected,
		Moving:   []string{"moving", "moving-db"},
	}))
	rig.Must(t, zipped.Close())
	file, err := os.OpenFile("testdata/"+name+".json.gz", os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o644)
	rig.Must(t, err)
	_, err = packed.WriteTo(file)
	rig.Must(t, err)
	rig.Must(t, file.Close())
}

// intercept adds a policy, and of each kind a workload that waits at a gate and one whose template is rejected.
func intercept(t *testing.T, hub *rig.Rig, api *rig.Client) (liveRollouts, rejectedWorkloads []string) {
	hub.ApplyPolicy(t, namespace, "gated", "{selector: {matchExpressions: [{key: app, operator: In, "+
		"values: [applied, rejected]}]}, onTemplateChange: Rollout, plan: {batches: [{replicas: 1, pause: true}]}}")
	for _, name := range []string{"applied", "rejected"} {
		hub.CreateReady(t, rig.Deployment(namespace, name, "web:v1", 2))
		hub.CreateReady(t, rig.StatefulSet(namespace, name, "web:v1", 2))
		for _, workload := range []string{"deployment/" + name, "statefulset/" + name} {
			_, err := hub.Kubectl("set", "image", workload, "app=web:v2", "-n", namespace)
			rig.Must(t, err)
			rollout := api.Rollout(t, namespace, hub.Holder(t, namespace, workload))
			view := rollout.AwaitGate(0)
			if name == "applied" {
				liveRollouts = append(liveRollouts, view.Name)
				continue
			}
			rollout.Do("abort")
			rollout.Await(store.PhaseRolledBack, "Aborted")
			rejectedWorkloads = append(rejectedWorkloads, workload)
		}
	}
	return liveRollouts, rejectedWorkloads
}

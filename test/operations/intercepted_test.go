package operations

import (
	"os"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

// selected is a namespace with the example policy, and a workload of 3 pods that it selects.
type selected struct {
	*rig.Rig
	t                   *testing.T
	namespace, workload string
}

func TestThePolicyOfTheManualGatesAndItsWayOutWorksInAnOutage(t *testing.T) {
	t.Parallel()
	r := spare.Borrow(t)
	server, err := r.Serve()
	rig.Must(t, err)
	page, err := os.ReadFile(root + "/docs/gitops.md")
	rig.Must(t, err)
	_, policy, _ := strings.Cut(string(page), "```yaml\n")
	policy, _, _ = strings.Cut(policy, "```")
	kubectl(t, r, "create namespace shop")
	kubectl(t, r, "label namespace shop env=prod")
	kubectl(t, r, "apply -f "+save(t, policy))
	kubectl(t, r, "wait rolloutpolicy/prod --for condition=Ready --timeout 90s -n "+rig.System)
	r.CreateReady(t, rig.Deployment("shop", "web", "web:v1", 3))
	s := selected{Rig: r, t: t, namespace: "shop", workload: "deployment/web"}
	s.setImage(server.As(r.Token("ci", "*=admin")))

	server.Kill()
	refusal, _ := r.Kubectl("set", "image", s.workload, "app=web:v3", "-n", s.namespace)
	rig.WantWords(t, refusal, "failed calling webhook", "tidegate.dev")
	s.kubectl("scale deployment/web --replicas 4")
	runScript(t, r, shellBlocks(t, "docs/gitops.md", "While Tidegate is down"))
	awaitPods(t, r, s.namespace, "shop/web:v3:4")
}

// selectedInEveryState returns a workload of each kind that waits at a gate, one of each whose template is rejected,
// and one that is at rest. The stable image of all is web:v1.
func selectedInEveryState(t *testing.T, r *rig.Rig, api *rig.Client) (all []selected) {
	for _, kind := range []string{"deployment", "statefulset"} {
		waiting := newSelected(t, r, kind)
		waiting.setImage(api)
		rejected := newSelected(t, r, kind)
		rollout := rejected.setImage(api)
		rollout.Do("abort")
		rollout.Await(store.PhaseRolledBack, "Aborted")
		all = append(all, waiting, rejected)
	}
	return append(all, newSelected(t, r, "deployment"))
}

func newSelected(t *testing.T, r *rig.Rig, kind string) selected {
	s := selected{Rig: r, t: t, namespace: r.Namespace(t), workload: kind + "/web"}
	s.kubectl("apply -f " + root + "/deploy/examples/rolloutpolicy.yaml")
	s.kubectl("wait rolloutpolicy/web --for condition=Ready --timeout 90s")
	var workload client.Object = rig.Deployment(s.namespace, "web", "web:v1", 3)
	if kind == "statefulset" {
		workload = rig.StatefulSet(s.namespace, "web", "web:v1", 3)
	}
	workload.SetLabels(map[string]string{"tier": "web"})
	r.CreateReady(t, workload)
	return s
}

func (s selected) kubectl(args string) {
	s.t.Helper()
	kubectl(s.t, s.Rig, args+" -n "+s.namespace)
}

// setImage returns the rollout once it waits at its gate.
func (s selected) setImage(api *rig.Client) *rig.Rollout {
	s.kubectl("set image " + s.workload + " app=web:v2")
	rollout := api.Rollout(s.t, s.namespace, s.Holder(s.t, s.namespace, s.workload))
	rollout.AwaitGate(0)
	return rollout
}

// wantFree checks that the workload is on its stable template, and that Kubernetes alone rolls the next.
func (s selected) wantFree() {
	s.t.Helper()
	awaitPods(s.t, s.Rig, s.namespace, "web:v1:3")
	s.kubectl("set image " + s.workload + " app=web:v3")
	s.kubectl("rollout status " + s.workload + " --timeout 90s")
	awaitPods(s.t, s.Rig, s.namespace, "web:v3:3")
}

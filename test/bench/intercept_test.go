package bench

import (
	"fmt"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/test/internal/rig"
)

// applier makes server-side applies of Deployments, of which a policy selects those called selected-N.
type applier struct {
	*rig.Rig
	b         *testing.B
	namespace string
}

// The same apply goes to a selected Deployment and to an unselected one, in turns.
func BenchmarkInterception(b *testing.B) {
	const (
		pairs  = 50
		policy = "{selector: {matchLabels: {group: selected}}, onTemplateChange: Rollout, " +
			"plan: {batches: [{replicas: 1, pause: true}]}}"
		// rest keeps the pods of one apply from weighing on the next.
		rest = 150 * time.Millisecond
	)
	r, _ := start(b)
	rig.Medians(b, func(int) figures {
		a := applier{Rig: r, b: b, namespace: r.Namespace(b)}
		r.ApplyPolicy(b, a.namespace, "gated", policy)

		before := r.WebhookCalls(b)
		for i := range pairs {
			a.apply("selected", i, "web:v1", 1)
			a.apply("selected", i, "web:v1", 2)
			a.apply("unselected", i, "web:v0", 2)
			a.apply("unselected", i, "web:v1", 2)
		}
		settle(b, r)
		measured := figures{"needless-calls": r.WebhookCalls(b) - before}

		// The second apply of v2 finds the selected Deployment held at its gate.
		for _, apply := range []string{"change", "repeat"} {
			took := map[string][]float64{}
			for i := range pairs {
				for _, group := range []string{"selected", "unselected"} {
					time.Sleep(rest)
					stored, milliseconds := a.apply(group, i, "web:v2", 2)
					if _, isHeld := stored.Labels[v1alpha1.LabelHold]; isHeld != (group == "selected") {
						b.Fatalf("%s has the labels %v", stored.Name, stored.Labels)
					}
					took[group] = append(took[group], milliseconds)
				}
			}
			settle(b, r)
			measured[apply+"-ms"] = rig.Percentile(took["selected"], 0.5)
			measured[apply+"-baseline-ms"] = rig.Percentile(took["unselected"], 0.5)
			measured[apply+"-added-ms"] = measured[apply+"-ms"] - measured[apply+"-baseline-ms"]
		}
		return measured
	})
}

func (a applier) apply(group string, i int, image string, replicas int) (_ *appsv1.Deployment, milliseconds float64) {
	const format = `{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": %q, "labels": {"group": %q}},
		"spec": {"replicas": %d, "strategy": {"rollingUpdate": {"maxSurge": 2}},
		"selector": {"matchLabels": {"app": %[1]q}},
		"template": {"metadata": {"labels": {"app": %[1]q}},
		"spec": {"containers": [{"name": "app", "image": %[4]q}]}}}}`
	stored := &appsv1.Deployment{}
	stored.Namespace = a.namespace
	stored.Name = fmt.Sprint(group, "-", i)
	manifest := client.RawPatch(types.ApplyPatchType, fmt.Appendf(nil, format, stored.Name, group, replicas, image))
	begin := time.Now()
	rig.Must(a.b, a.Kube.Patch(a.b.Context(), stored, manifest, client.FieldOwner("bench")))
	return stored, time.Since(begin).Seconds() * 1000
}

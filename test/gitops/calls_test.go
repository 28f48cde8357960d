package gitops

import (
	"testing"

	"tidegate.dev/tidegate/test/internal/rig"
)

// This test is not parallel, since kube-apiserver counts the calls of all namespaces together.
func TestOnlyTemplateChangesOfSelectedWorkloadsCallTheWebhook(t *testing.T) {
	r := rig.Shared()
	namespace := r.Namespace(t)
	kubectl := func(args ...string) string {
		t.Helper()
		output, err := r.Kubectl(append(args, "--namespace", namespace)...)
		rig.Must(t, err)
		return output
	}
	r.ApplyPolicy(t, namespace, "web", "{selector: {matchLabels: {app: web}}, onTemplateChange: Rollout}")
	before := r.WebhookCalls(t)

	for _, name := range []string{"web", "other"} {
		r.CreateReady(t, rig.Deployment(namespace, name, "web:v1", 1))
		r.CreateReady(t, rig.StatefulSet(namespace, name, "web:v1", 1))
	}
	for _, kind := range []string{deployment, statefulSet} {
		kubectl("set", "image", kind+"/other", "app=web:v2")
		kubectl("scale", kind+"/web", "--replicas=2")
		kubectl("patch", kind+"/web", `--patch={"spec": {"replicas": 3}}`)
		kubectl("annotate", kind+"/web", "team=shop")
		kubectl("rollout", "status", kind+"/other")
		kubectl("rollout", "status", kind+"/web")
	}
	if calls := r.WebhookCalls(t) - before; calls != 0 {
		t.Errorf("kube-apiserver has made %v calls", calls)
	}

	kubectl("set", "image", "deployment/web", "app=web:v2", "--dry-run=server")
	if calls := r.WebhookCalls(t) - before; calls == 0 {
		t.Error("a template change was not counted, so the metric proves nothing")
	}
}

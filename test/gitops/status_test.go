package gitops

import (
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"tidegate.dev/tidegate/test/internal/rig"
)

func TestAPolicysStatusFollowsItsWorkloadsAndOtherPolicies(t *testing.T) {
	t.Parallel()
	r := rig.Shared()
	namespace := r.Namespace(t)
	kubectl := func(args ...string) {
		t.Helper()
		_, err := r.Kubectl(append(args, "--namespace", namespace)...)
		rig.Must(t, err)
	}
	web := rig.Deployment(namespace, "web", "web:v1", 1)
	r.CreateReady(t, web)
	batch := rig.Deployment(namespace, "batch", "web:v1", 0)
	batch.Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType
	r.Create(t, batch)
	db := rig.StatefulSet(namespace, "db", "db:v1", 0)
	db.Spec.UpdateStrategy.Type = appsv1.OnDeleteStatefulSetStrategyType
	r.Create(t, db)

	platform := namespace
	r.ApplyPolicy(t, rig.System, platform, "{selector: {}, namespaceSelector: {matchLabels: {team: "+namespace+"}}}")
	awaitStatus(t, rig.System, platform, "0 workloads, 0 unserved", "Ready=True", "Overlap=False")
	kubectl("label", "namespace", namespace, "team="+namespace)
	awaitStatus(t, rig.System, platform, "3 workloads, 2 unserved", "Ready=True",
		"Deployment batch has the strategy Recreate", "StatefulSet db has the update strategy OnDelete")
	kubectl("rollout", "pause", "deployment/web")
	awaitStatus(t, rig.System, platform, "3 workloads, 3 unserved", "Deployment web is paused")
	kubectl("rollout", "resume", "deployment/web")
	kubectl("delete", "deployment/batch")
	awaitStatus(t, rig.System, platform, "2 workloads, 1 unserved")

	r.ApplyPolicy(t, namespace, "own", "{selector: {matchLabels: {app: web}}, onTemplateChange: Rollout}")
	awaitStatus(t, namespace, "own", "1 workloads, 0 unserved", "Overlap=True", "wins over "+rig.System+"/"+platform)
	awaitStatus(t, rig.System, platform, "1 workloads, 1 unserved", "Overlap=True", "gives way to "+namespace+"/own")

	restingSince := time.Now()
	r.Scale(t, web, 3)
	rig.Consistently(t, "the statuses are not written", 1500*time.Millisecond, func() error {
		for _, request := range r.Requests("tidegate") {
			isOurs := request.Resource == "rolloutpolicies" &&
				(request.Namespace == namespace || request.Name == platform)
			if isOurs && request.Writes() && request.At.After(restingSince) {
				return fmt.Errorf("there is a write: %+v", request)
			}
		}
		return nil
	})

	kubectl("patch", "rolloutpolicy/own", "--type=merge", `--patch={"spec": {"namespaceSelector": {}}}`)
	awaitStatus(t, namespace, "own", "0 workloads", "Ready=False", "Stalled=True", "only a policy in namespace")
	awaitStatus(t, rig.System, platform, "2 workloads, 1 unserved", "Overlap=False")
}

// awaitStatus waits until a description of the policy's status has all the phrases.
func awaitStatus(t *testing.T, namespace, name string, phrases ...string) {
	t.Helper()
	rig.Eventually(t, "the status of policy "+name, func() error {
		status := rig.Shared().Policy(t, namespace, name).Status
		text := fmt.Sprintf("%d workloads, %d unserved %v", status.Workloads, status.UnservedWorkloads, status.Unserved)
		for _, c := range status.Conditions {
			text += fmt.Sprintf("\n%s=%s %s", c.Type, c.Status, c.Message)
		}
		for _, phrase := range phrases {
			if !strings.Contains(text, phrase) {
				return fmt.Errorf("%q is missing from: %s", phrase, text)
			}
		}
		return nil
	})
}

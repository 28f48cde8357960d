package rollouts

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

const backlogLimit = 100

func TestOnlyTheTeamThatKubernetesIsBehindWithWaitsToStart(t *testing.T) {
	busy := ownSite(t)
	other := siteOn(t, busy.Rig, busy.server)
	other.deployment("web:v1", 1)
	for i := range backlogLimit {
		busy.Create(t, rig.Deployment(busy.namespace, fmt.Sprint("app-", i), "web:v1", 0))
	}
	busy.CreateReady(t, rig.Deployment(busy.namespace, "hotfix", "web:v1", 1))
	busy.deployment("web:v1", 1)
	busy.awaitAllDeployments("Kubernetes", func(d *appsv1.Deployment) bool {
		return d.Status.ObservedGeneration == d.Generation
	})

	rig.Must(t, busy.Sandbox.ControllerManager().Suspend())
	for i := range backlogLimit {
		busy.startOn(fmt.Sprint("app-", i), "")
	}
	busy.awaitAllDeployments("the holds", func(d *appsv1.Deployment) bool {
		return *d.Spec.Replicas > 0 || d.Labels[v1alpha1.LabelHold] != ""
	})
	last := busy.start("web:v2", `[{replicas: 1}]`)
	busy.startOn("hotfix", `, "supersede": true`).Await(store.PhaseRolling, "ReplacingPods")
	other.start("web:v2", `[{replicas: 1}]`).Await(store.PhaseRolling, "ReplacingPods")
	rig.Consistently(t, "the rollout past the limit", calm, func() error {
		if view := last.Get(); view.Phase != store.PhasePending {
			return fmt.Errorf("it is %s: %s", view.Phase, view.Message)
		}
		return nil
	})

	rig.Must(t, busy.Sandbox.ControllerManager().Resume())
	last.Await(store.PhaseSucceeded, "Completed")
}

// Kubernetes never catches up with rollouts whose ReplicaSets are refused.
func TestStuckRolloutsHoldUpNoAbortAndNoStartOnceTheyArePaused(t *testing.T) {
	s := ownSite(t)
	for i := range backlogLimit {
		s.Create(t, rig.Deployment(s.namespace, fmt.Sprint("app-", i), "web:v1", 1))
	}
	s.CreateReady(t, rig.Deployment(s.namespace, "applied", "web:v1", 1))
	s.deployment("web:v1", 1)
	s.awaitAllDeployments("the pods", func(d *appsv1.Deployment) bool { return d.Status.AvailableReplicas == 1 })
	s.ApplyPolicy(t, s.namespace, "p",
		"{selector: {matchLabels: {app: applied}}, onTemplateChange: Rollout, plan: {batches: [{replicas: 100%}]}}")
	s.Deny(t, s.namespace, "apps", "replicasets", "oldObject == null && object.metadata.name.startsWith('app-')", "no")

	var stuck *rig.Rollout
	for i := range backlogLimit {
		stuck = s.startOn(fmt.Sprint("app-", i), "")
	}
	s.awaitAllDeployments("the first batches", func(d *appsv1.Deployment) bool {
		return !strings.HasPrefix(d.Name, "app-") || (d.Labels[v1alpha1.LabelHold] != "" && !d.Spec.Paused)
	})
	last := s.start("web:v2", `[{replicas: 1}]`)

	_, err := s.kubectl("set", "image", "deployment/applied", "app=web:v2-never-ready")
	rig.Must(t, err)
	applied := s.api.Rollout(t, s.namespace, s.Holder(t, s.namespace, "deployment/applied"))
	applied.Do("abort")
	applied.Await(store.PhaseRolledBack, "Aborted")
	rig.WantEqual(t, store.PhasePending, last.Get().Phase)

	stuck.Do("pause")
	last.Await(store.PhaseSucceeded, "Completed")
}

// startOn starts a rollout of any Deployment. More is further fields in JSON, each after a comma.
func (s *site) startOn(name, more string) *rig.Rollout {
	s.t.Helper()
	const format = `{"target": {"kind": "Deployment", "name": %q}, "images": {"app": "web:v2"}%s}`
	return s.api.Start(s.t, s.namespace, fmt.Sprintf(format, name, more))
}

func (s *site) awaitAllDeployments(what string, isDone func(*appsv1.Deployment) bool) {
	s.t.Helper()
	rig.Eventually(s.t, what, func() error {
		var list appsv1.DeploymentList
		rig.Must(s.t, s.Kube.List(s.t.Context(), &list, client.InNamespace(s.namespace)))
		for i := range list.Items {
			if !isDone(&list.Items[i]) {
				return fmt.Errorf("%s is not there yet", list.Items[i].Name)
			}
		}
		return nil
	})
}

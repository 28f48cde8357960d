package rollouts

import (
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

func TestOnlyTheTeamThatKubernetesIsBehindWithWaitsToStart(t *testing.T) {
	const limit = 100
	busy := ownSite(t)
	other := siteOn(t, busy.Rig, busy.server)
	other.deployment("web:v1", 1)
	for i := range limit {
		busy.Create(t, rig.Deployment(busy.namespace, fmt.Sprint("app-", i), "web:v1", 0))
	}
	busy.CreateReady(t, rig.Deployment(busy.namespace, "hotfix", "web:v1", 1))
	busy.deployment("web:v1", 1)
	busy.awaitAllDeployments("Kubernetes", func(d *appsv1.Deployment) bool {
		return d.Status.ObservedGeneration == d.Generation
	})
	start := func(name, more string) *rig.Rollout {
		const format = `{"target": {"kind": "Deployment", "name": %q}, "images": {"app": "web:v2"}%s}`
		return busy.api.Start(t, busy.namespace, fmt.Sprintf(format, name, more))
	}

	rig.Must(t, busy.Sandbox.ControllerManager().Suspend())
	for i := range limit {
		start(fmt.Sprint("app-", i), "")
	}
	busy.awaitAllDeployments("the holds", func(d *appsv1.Deployment) bool {
		return *d.Spec.Replicas > 0 || d.Labels[v1alpha1.LabelHold] != ""
	})
	last := busy.start("web:v2", `[{replicas: 1}]`)
	start("hotfix", `, "supersede": true`).Await(store.PhaseRolling, "ReplacingPods")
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

package versions

import (
	"fmt"
	"net/http"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

const gated = "batches: [{replicas: 1, pause: true}]"

var v1, v2, v3 = admitted("web:v1"), admitted("web:v2"), admitted("web:v3")

func deploymentRollout(s *site) {
	before := s.deployment(3)
	s.CreateReady(s.t, before)
	s.keepsReady(3)

	rollout := s.roll("Deployment", "web:v2", gated)
	rollout.AwaitGate(0)
	s.awaitServing("app", map[string]int{v1: 2, v2: 1})
	refusal, _ := s.Kubectl("set", "image", "deployment/web", "app=web:v3", "-n", s.namespace)
	rig.WantWords(s.t, refusal, "holds Deployment web, so spec.template cannot change")
	rollout.Do("resume")
	rollout.Await(store.PhaseSucceeded, "Completed")
	s.awaitServing("app", map[string]int{v2: 3})

	var after appsv1.Deployment
	rig.Must(s.t, s.Kube.Get(s.t.Context(), s.key(), &after))
	before.Spec.Template.Spec.Containers[0].Image = rig.Pinned("web:v2")
	if diff := cmp.Diff(before.Spec, after.Spec); diff != "" {
		s.t.Errorf("more than the image has changed (-want +got):\n%s", diff)
	}
}

func statefulSetRolloutAndAbort(s *site) {
	before := rig.StatefulSet(s.namespace, "web", "web:v1", 3)
	before.Spec.Template.Spec.Containers[0].SecurityContext = rig.Restricted()
	s.CreateReady(s.t, before)
	s.keepsReady(2)

	rollout := s.roll("StatefulSet", "web:v2", gated)
	rollout.AwaitGate(0)
	s.awaitServing("app", map[string]int{v1: 2, v2: 1})
	rollout.Do("resume")
	rollout.Await(store.PhaseSucceeded, "Completed")
	s.awaitServing("app", map[string]int{v2: 3})

	aborted := s.roll("StatefulSet", "web:v3", gated)
	aborted.AwaitGate(0)
	s.awaitServing("app", map[string]int{v2: 2, v3: 1})
	aborted.Do("abort")
	aborted.Await(store.PhaseRolledBack, "Aborted")
	s.awaitServing("app", map[string]int{v2: 3})

	var after appsv1.StatefulSet
	rig.Must(s.t, s.Kube.Get(s.t.Context(), s.key(), &after))
	before.Spec.Template.Spec.Containers[0].Image = rig.Pinned("web:v2")
	if diff := cmp.Diff(before.Spec, after.Spec); diff != "" {
		s.t.Errorf("more than the image has changed (-want +got):\n%s", diff)
	}
}

func checkedRollout(s *site) {
	s.CreateReady(s.t, s.deployment(2))
	s.keepsReady(2)
	plan := func(path string) string {
		check := fmt.Sprintf("{name: smoke, failureThreshold: 1, http: {url: %q}}", s.cluster.checksURL+path)
		return "onFailure: Rollback, batches: [{replicas: 1, bakeSeconds: 1, checks: [" + check + "]}]"
	}

	passed := s.roll("Deployment", "web:v2", plan("/pass")).Await(store.PhaseSucceeded, "Completed")
	if check := passed.Batches[0].Checks[0]; check.Verdict != store.VerdictPassed {
		s.t.Errorf("the check is %+v", check)
	}
	s.roll("Deployment", "web:v3", plan("/fail")).Await(store.PhaseRolledBack, "CheckFailed")
	s.awaitServing("app", map[string]int{v2: 2})
}

func followedRollout(s *site) {
	s.CreateReady(s.t, s.deployment(2))
	events := s.api.Follow(s.t, s.path("events"))
	events.Until("Synced")
	rollout := s.roll("Deployment", "web:v2", "name: next, "+gated)
	socket := s.api.Subscribe(s.t,
		fmt.Sprintf(`subscription {rolloutChanged(namespace: %q, name: "next") {reason}}`, s.namespace))

	// The waiting is done on the socket: it answers pings only while it is read, and is dropped if it does not.
	socket.Until(`"reason":"AwaitingApproval"`)
	events.Until("Rollout", `"reason":"AwaitingApproval"`)
	rollout.Do("resume")
	socket.Until(`"reason":"Completed"`)
	events.Until("Rollout", `"phase":"Succeeded"`)
}

// deniedWrites has one policy deny the API's write, and another the controller's.
func deniedWrites(s *site) {
	const noV9 = "v9 was withdrawn"
	s.Deny(s.t, s.namespace, "tidegate.dev", "rollouts", "object != null && object.spec.images.app == 'web:v9'", noV9)
	s.CreateReady(s.t, s.deployment(2))
	s.keepsReady(2)

	post := func(path, image string) rig.Reply {
		body := rolloutBody("Deployment", image, gated)
		return s.api.Do(http.MethodPost, s.path(path), body, "Content-Type", "application/yaml")
	}
	rig.WantRefused(s.t, post("rollouts", "web:v9"), http.StatusForbidden, noV9)
	// The controller judges a dry run through a webhook, which it registers a moment after it has started.
	rig.Eventually(s.t, "the refusal of a dry run", func() error {
		reply := post("rollouts?dryRun=true", "web:latest")
		if reply.Status != http.StatusForbidden {
			return fmt.Errorf("got %s", reply)
		}
		rig.WantWords(s.t, reply.String(), noLatest)
		return nil
	})
	failed := s.roll("Deployment", "web:latest", gated).Await(store.PhaseFailed, "InvalidChange")
	rig.WantWords(s.t, failed.Message, noLatest)
	s.awaitServing("app", map[string]int{v1: 2})
	s.roll("Deployment", "web:v2", "batches: [{replicas: 100%}]").Await(store.PhaseSucceeded, "Completed")
}

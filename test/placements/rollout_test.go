package placements

import (
	"fmt"
	"net/http"
	"testing"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

func TestARolloutChangesOneClusterWaitsAndIsAborted(t *testing.T) {
	s := newSite(t, 0, 1, 2)
	s.land(spec(v1, override(0, replicas(5))))
	s.wantSizes(5, 2, 2)
	s.always(1, never(v2))
	s.always(2, never(v2))
	r := s.roll(v2, gated)
	view := r.AwaitGate(0)
	if view.Replicas != 3 || view.UpdatedReadyReplicas != 1 || view.PreviousImages["app"] != v1 {
		t.Errorf("at the gate it is %+v", view)
	}
	s.stays(v2, v1, v1)
	s.wantSizes(5, 2, 2)

	rig.WantRefused(t, s.try(spec(v3)), http.StatusConflict, "held by rollout")
	rig.WantRefused(t, s.api.Do(http.MethodDelete, s.path, nil), http.StatusConflict, "held by rollout")
	output, _ := s.Kubectl("patch", "placement", "web", "--namespace", s.namespace, "--type=merge",
		"-p", `{"spec": {"overrides": null}}`)
	rig.WantWords(t, output, "holds Placement web")
	rig.WantRefused(t, server.As(s.Token("op", s.namespace+"=operator")).Do(http.MethodPost, r.Path+"/resume", nil),
		http.StatusForbidden, "admin")

	r.Do("abort")
	r.Await(store.PhaseRolledBack, "Aborted")
	s.want(v1, v1, v1)
	s.await("Available")
	s.wantSizes(5, 2, 2)
}

func TestARolloutGoesInTheOrderOfALabelAndCanBeResizedAndUndone(t *testing.T) {
	s := newSite(t)
	for i, wave := range []string{"10", "9", "1"} {
		s.register(i, "wave", wave)
	}
	worker := rig.Manifest("worker", "web:v0", 1)
	s.land(fmt.Sprintf("{manifests: [%s, %s], strategy: {orderBy: wave}}", rig.Manifest("web", v1, 2), worker))
	workerImage := func() string {
		output, err := members[0].Kubectl("get", "deployment/worker", "--namespace", s.namespace,
			"-o", "jsonpath={..image}")
		rig.Must(t, err)
		return output
	}
	r := s.roll(v2, gated)
	r.AwaitGate(0)
	s.want(v1, v1, v2)
	r.Resize("[{replicas: 1, pause: true}, {replicas: 2, pause: true, bakeSeconds: 1}]").Want(t, http.StatusOK)
	r.Do("resume")
	r.AwaitGate(1)
	s.stays(v1, v2, v2)
	r.Do("resume")
	r.Await(store.PhaseSucceeded, "Completed")
	s.want(v2, v2, v2)
	s.await("Available")
	rig.WantWords(t, s.api.Do(http.MethodGet, s.path+"/spec", nil).String(), v2)
	if workerImage() != v2 {
		t.Errorf("the second workload runs %s", workerImage())
	}
	s.quiet()

	s.api.Rollout(t, s.namespace, r.Try("undo").View(t, http.StatusCreated).Name).
		Await(store.PhaseSucceeded, "Completed")
	s.want(v1, v1, v1)
	if workerImage() != "web:v0" {
		t.Errorf("after the undo, the second workload runs %s", workerImage())
	}
}

func TestAFailedCheckTakesARolloutBack(t *testing.T) {
	s := newSite(t, 0, 1)
	s.land(spec(v1))
	s.always(1, never(v2))
	check := fmt.Sprintf("{name: smoke, failureThreshold: 1, http: {url: %q}}", checks.URL+"/")
	failing := s.roll(v2, "onFailure: Rollback, batches: [{replicas: 1, bakeSeconds: 1, checks: ["+check+"]}]")
	view := failing.Await(store.PhaseRolledBack, "CheckFailed")
	rig.WantWords(t, view.Message, "smoke")
	s.want(v1, v1, "")
}

func TestAPauseStopsABatchBetweenClusters(t *testing.T) {
	s, slow := newSite(t, 0, 1, 2), "web:v2-slow-start-8s"
	s.land(spec(v1))
	r := s.roll(slow, "")
	rig.Eventually(t, "the first cluster", s.runs(slow, v1, v1))
	r.Do("pause")
	s.awaitBinding(0, "Available")
	s.stays(slow, v1, v1)
	r.Do("abort")
	r.Await(store.PhaseRolledBack, "Aborted")
}

func TestABadRolloutRollsBackAlone(t *testing.T) {
	for image, c := range map[string]struct{ fields, reason string }{
		broken:                    {"progressDeadlineSeconds: 15", "ProgressDeadlineExceeded"},
		"web:v2-unready-after-8s": {"batches: [{replicas: 1, bakeSeconds: 600}]", "PodsUnhealthy"},
	} {
		t.Run(c.reason, func(t *testing.T) {
			s := newSite(t, 0, 1, 2)
			s.land(spec(v1))
			s.always(1, never(image))
			view := s.roll(image, "onFailure: Rollback, "+c.fields).Await(store.PhaseRolledBack, c.reason)
			rig.WantWords(t, view.Message, s.cluster(0), "Deployment web is not ready")
			s.want(v1, v1, v1)
		})
	}
}

func TestScalingInAMemberDoesNotFailABake(t *testing.T) {
	s, slow := newSite(t, 0), "web:v2-slow-start-2s"
	s.land("manifests: [" + rig.Manifest("web", v1, -1) + "]")
	r := s.roll(slow, "batches: [{replicas: 100%, bakeSeconds: 8}]")
	r.Await(store.PhaseRolling, "Baking")
	members[0].Scale(t, s.web(0), 3)
	r.Await(store.PhaseSucceeded, "Completed")
}

func TestAClusterLeavesAndAnotherJoinsAtAGate(t *testing.T) {
	for leaver, atGate := range [][]string{{"", v1, v1}, {v2, "", v1}} {
		t.Run(fmt.Sprint(leaver), func(t *testing.T) {
			s := newSite(t)
			s.register(0, "in", "yes")
			s.register(1, "in", "yes")
			s.land(spec(v1, `clusterSelector: {matchLabels: {in: "yes"}}`))
			r := s.roll(v2, gated)
			r.AwaitGate(0)
			s.registerAt(leaver, "")
			s.register(2, "in", "yes", "tidegate.dev/order", "1")
			s.stays(atGate...)
			r.Do("resume")
			r.Await(store.PhaseSucceeded, "Completed")
			done := []string{v2, v2, v2}
			done[leaver] = ""
			s.want(done...)
		})
	}
}

func TestARolloutThatCannotWorkIsRefused(t *testing.T) {
	s := newSite(t, 0, 1)
	s.land(spec(v1, override(1, "{op: replace, path: /spec/template/spec/containers/0/image, value: 'eu/web:v1'}")))
	for fields, words := range map[string]string{
		`images: {app: "web:v2"}`:                    "an override sets that image for cluster " + s.cluster(1),
		`images: {ap: "web:v2"}`:                     "it has app",
		`images: {app: "web:v2"}, maxUnavailable: 0`: "at least 1",
		`patch: {metadata: {labels: {a: b}}}`:        "only images",
	} {
		reply := s.api.Do(http.MethodPost, rig.RolloutsPath(s.namespace),
			"{target: {kind: Placement, name: web}, "+fields+"}", "Content-Type", "application/yaml")
		rig.WantRefused(t, reply, http.StatusUnprocessableEntity, words)
	}
}

func TestARolloutOutlivesKillsAndCanBeReleasedByHand(t *testing.T) {
	s := aloneSite(t, 0, 1, 2)
	s.land(spec(v1))
	s.always(2, never(v2))
	r := s.roll(v2, "batches: [{replicas: 2, pause: true}]")
	for _, images := range [][]string{{v2, v1, v1}, {v2, v2, v1}} {
		rig.Eventually(t, "a cluster to change", func() error {
			if s.runs(v2, v2, v1)() == nil {
				return nil
			}
			return s.runs(images...)()
		})
		server.Kill()
		rig.Must(t, server.Start())
	}
	r.AwaitGate(0)
	rig.WantWords(t, s.Release(t, s.namespace, "Placement/web"), "2 of its 3 clusters", "Released")
	r.Await(store.PhaseFailed, "TargetChanged")
	s.stays(v1, v1, v1)
}

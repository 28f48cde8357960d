package rules

import (
	"errors"
	"fmt"
	"net/http"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

const everyRule = "requirePlan: true, allowPromote: false, approvers: {groups: [sre], count: 2, notCreator: true}, " +
	longFreeze

func TestAnyOperatorStopsAnAdminsRolloutUnderEveryRule(t *testing.T) {
	t.Parallel()
	for name, via := range ways {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.deploy("web")
			r := s.api.Start(
				t,
				s.namespace,
				"name: live\ntarget: {kind: Deployment, name: web}\nimages: {app: web:v2}\n"+
					"patch: {metadata: {annotations: {debug: 'yes'}}}\nbatches: "+gated,
			)
			r.AwaitGate(0)
			s.govern(gatedPlan, everyRule)
			s.awaitRules(1)

			rig.Must(t, via(s, dev, request{op: "pause", name: "live", reason: "errors are up"}))
			rig.Must(t, via(s, dev, request{op: "abort", name: "live", reason: "still up"}))
			view := r.Await(store.PhaseRolledBack, "Aborted")
			var stops []string
			for _, entry := range view.History {
				if entry.Actor == dev.name {
					stops = append(stops, entry.Action+": "+entry.Reason)
				}
			}
			if got := fmt.Sprint(stops); got != "[pause: errors are up abort: still up]" {
				t.Errorf("the history has %s", got)
			}
			rig.Eventually(t, "the pods", s.podsAre(map[string]int{"web:v1": 4}))
		})
	}
}

func TestWhileTidegateIsDownOnlyAStopIsStored(t *testing.T) {
	t.Parallel()
	r := spare.Borrow(t)
	server, err := r.Serve()
	rig.Must(t, err)
	s := siteOn(t, r, server)
	s.deploy("web")
	s.govern(gatedPlan, "approvers: {groups: [sre]}")
	live := s.start(dev, "live", "web:v2", "")
	live.AwaitGate(0)

	server.Controller.Kill()
	for _, q := range []request{resume, removeGate, {op: "delete", name: "live"}} {
		rig.WantWords(t, fmt.Sprint(viaKubectl(s, sreOne, q)), "rules-need-tidegate")
	}
	rig.Must(t, s.kubectl(dev, "", "scale", "deploy/web", "--replicas=5"))
	rig.Must(t, s.kubectl(dev, "", "label", "deploy/web", "chart=2"))
	// The API needs no webhook.
	wantRefusal(t, viaREST(s, dev, resume), s.policy(), "approvers")
	rig.Must(t, viaREST(s, dev, request{op: "pause", name: "live"}))
	rig.Must(t, viaKubectl(s, dev, request{op: "abort", name: "live"}))

	rig.Must(t, server.Controller.Start())
	live.Await(store.PhaseRolledBack, "Aborted")
}

func TestRecordsGoWithTheirNamespace(t *testing.T) {
	s := newSite(t)
	s.deploy("web")
	s.govern(gatedPlan, "requirePlan: true")
	s.start(dev, "live", "web:v2", "").AwaitGate(0)
	_, err := s.Kubectl("delete", "namespace", s.namespace, "--wait=false")
	rig.Must(t, err)
	s.awaitGone("live")
}

func (s *site) awaitGone(name string) {
	s.t.Helper()
	rig.Eventually(s.t, "the deletion of "+name, func() error {
		err := s.Kube.Get(s.t.Context(), client.ObjectKey{Namespace: s.namespace, Name: name}, &v1alpha1.Rollout{})
		if !apierrors.IsNotFound(err) {
			return errors.Join(errors.New("it is still there"), err)
		}
		return nil
	})
}

func TestWithoutRulesNothingIsSignedOrKept(t *testing.T) {
	s := newSite(t)
	s.deploy("web")
	r := s.start(dev, "live", "web:v2", gated)
	r.AwaitGate(0)
	rig.Must(t, s.appendCommand(dev, "live", map[string]any{"action": "resume", "actor": "a script"}))
	r.AwaitGate(1)
	if got := toJSON(s.stored("live").Spec.Commands); got != `[{"action":"resume","actor":"a script"}]` {
		t.Errorf("the commands are %s", got)
	}
	rig.Must(t, viaREST(s, dev, overriding(promote)))
	for _, entry := range r.Await(store.PhaseSucceeded, "Completed").History {
		if entry.Override != nil {
			t.Errorf("no rule was overridden, but the history has %+v", entry)
		}
	}
	s.api.Do(http.MethodDelete, r.Path, nil).Want(t, http.StatusOK)
	s.awaitGone("live")
}

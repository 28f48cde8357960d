package rules

import (
	"os"
	"strings"
	"testing"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

func TestALiveRolloutGainsRulesAndShedsNone(t *testing.T) {
	s := newSite(t)
	s.deploy("web")
	s.govern(gatedPlan, "requirePlan: true")
	r := s.start(dev, "live", "web:v2", "")
	r.AwaitGate(0)

	// The edit drops one rule, adds another and changes the plan.
	s.govern(`{batches: `+oneGate+`}`, "approvers: {groups: [sre]}")
	s.awaitRules(2)
	supersede := request{op: "supersede", name: "new", target: "web", image: "web:v3", batches: oneGate}
	wantBoth := func() {
		t.Helper()
		for _, via := range ways {
			wantRefusal(t, via(s, dev, resume), s.policy(), "approvers")
			wantRefusal(t, via(s, dev, removeGate), s.policy(), "requirePlan")
			wantRefusal(t, via(s, dev, supersede), s.policy(), "requirePlan")
		}
	}
	wantBoth()
	// An admin may relabel the workload, or delete the policy, but neither frees the rollout.
	rig.Must(t, s.kubectl(owner, "", "label", "deploy/web", "tier-"))
	wantBoth()
	rig.Must(t, s.kubectl(owner, "", "delete", "rolloutpolicy", "strict"))
	wantBoth()

	// Nor does a rollout that takes over from it.
	rig.Must(t, viaREST(s, dev, request{op: "supersede", name: "fix", target: "web", image: "web:v3", batches: gated}))
	fix := s.rollout("fix")
	fix.AwaitGate(0)
	wantRefusal(t, viaREST(s, dev, request{op: "resume", name: "fix"}), s.policy(), "approvers")
	for gate := range int32(2) {
		fix.AwaitGate(gate)
		rig.Must(t, viaREST(s, sreOne, request{op: "resume", name: "fix"}))
	}
	fix.Await(store.PhaseSucceeded, "Completed")
	s.start(dev, "free", "web:v4", noGate).Await(store.PhaseSucceeded, "Completed")
}

func TestARolloutThatTakesOverIsHeldToThePresentPlan(t *testing.T) {
	s := newSite(t)
	s.deploy("web")
	s.govern(`{batches: `+oneGate+`}`, "requirePlan: true")
	s.start(dev, "live", "web:v2", "").AwaitGate(0)

	// The new plan is stricter in its second gate, and looser in its first.
	s.govern(`{batches: [{replicas: 2, pause: true}, {replicas: 3, pause: true}]}`, "requirePlan: true")
	byOldPlan := request{op: "supersede", name: "fix", target: "web", image: "web:v3", batches: oneGate}
	for _, via := range ways {
		wantRefusal(t, via(s, dev, byOldPlan), s.policy(), "requirePlan")
	}
	rig.Must(t, s.kubectl(dev, "", "set", "image", "deploy/web", "app=web:v3"))
	s.rollout(s.Holder(t, s.namespace, "deployment/web")).AwaitGate(0)
	s.holdsAt(map[string]int{"web:v1": 2, "web:v3": 2})
}

func TestAStricterPlanIsAllowedAndAnUndoTakesThePolicys(t *testing.T) {
	t.Parallel()
	for name, via := range ways {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.deploy("web")
			s.govern(`{batches: [{replicas: 50%, pause: true}], onFailure: Rollback, maxSurge: 1, maxUnavailable: 0}`,
				"requirePlan: true, allowPromote: true")
			rig.Must(
				t,
				via(s, dev, request{op: "create", name: "live", target: "web", image: "web:v2", batches: gated}),
			)
			r := s.rollout("live")
			view := r.AwaitGate(0)
			if view.OnFailure != "Rollback" || view.MaxSurge == nil || view.History[0].Actor != dev.name {
				t.Errorf("the rollout is %+v", view)
			}
			rig.Must(t, via(s, dev, promote))
			r.Await(store.PhaseSucceeded, "Completed")

			rig.Must(t, via(s, dev, request{op: "undo", name: "live", target: "web"}))
			rig.Eventually(t, "the undo's gate", s.podsAre(map[string]int{"web:v1": 2, "web:v2": 2}))
			s.rollout(s.Holder(t, s.namespace, "deployment/web")).AwaitGate(0)
		})
	}
}

func TestTheManualsPolicyIsValid(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../../docs/rules.md")
	rig.Must(t, err)
	_, example, _ := strings.Cut(string(manual), "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	output, err := rig.Shared().KubectlStdin(example, "apply", "--dry-run=server", "--filename", "-")
	rig.Must(t, err)
	rig.WantWords(t, output, "prod created")
}

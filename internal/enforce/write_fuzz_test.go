package enforce

import (
	"encoding/json"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/intstr"

	"tidegate.dev/tidegate/internal/rules"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

var now = time.Date(2027, 6, 2, 12, 0, 0, 0, time.UTC)

func gatedPlan() *v1alpha1.RolloutPlan {
	check := v1alpha1.Check{Name: "errors", Prometheus: &v1alpha1.PrometheusCheck{Query: "errors", Max: new(1.0)}}
	return &v1alpha1.RolloutPlan{MaxUnavailable: new(intstr.FromInt32(1)), Batches: []v1alpha1.Batch{
		{Replicas: intstr.FromInt32(1), Pause: true},
		{Replicas: intstr.FromString("50%"), Checks: []v1alpha1.Check{check}},
	}}
}

func everyRule() rules.Set {
	return rules.Set{{Policy: "shop/gated", Plan: gatedPlan(), Rules: v1alpha1.Rules{
		RequirePlan: true,
		Approvers:   &v1alpha1.Approvers{Groups: []string{"sre"}, Count: 2, NotCreator: true},
		Freezes:     []v1alpha1.Freeze{{Name: "night", Schedule: "0 22 * * *", Duration: "8h"}},
	}}}
}

// unseen returns a rollout as it is stored before the controller has seen it.
func unseen() *v1alpha1.Rollout {
	r := &v1alpha1.Rollout{}
	r.Generation = 1
	r.Annotations = map[string]string{v1alpha1.AnnotationCreatedBy: "creator"}
	r.Spec.Target = v1alpha1.Target{Kind: v1alpha1.KindDeployment, Name: "web"}
	r.Spec.Restart = true
	r.Spec.TakePlan(gatedPlan())
	r.Spec.Default()
	return r
}

func atGate() *v1alpha1.Rollout {
	r := unseen()
	r.Status = rollout.Decide(r, &rollout.Observation{
		Held: true, Claim: &v1alpha1.Claim{}, Current: true, Parked: true, Rules: everyRule(),
		Size: 10, Ready: 10, Outdated: 9, Updated: 1, UpdatedReady: 1,
	}, now).Status
	return r
}

// FuzzAdmit lays any JSON over a rollout. The webhook sees a write before the schema has been checked.
func FuzzAdmit(f *testing.F) {
	const forged = `{"groups": ["sre"], "override": {"rules": [{"policy": "shop/gated", "rule": "approvers"}]}}`
	for _, seed := range []string{
		`{}`,
		`{"spec": {"batches": null}}`,
		`{"spec": {"batches": [{"replicas": 1, "pause": true}]}}`,
		`{"spec": {"batches": [{}, {"replicas": "x"}, {"replicas": -5, "bakeSeconds": -1, "checks": [{}, null]}]}}`,
		`{"spec": {"batches": [{}, {"replicas": "99999999999999999999%", "checks": [{"prometheus": null}]}, {}]}}`,
		`{"spec": {"target": {"kind": "None", "name": ""}, "maxUnavailable": "%", "onFailure": "?"}}`,
		`{"spec": {"commands": [{"action": "resume", "batch": -1}, {"action": "resume", "batch": 99}, {}, null]}}`,
		`{"spec": {"commands": [{"action": "abort"}, {"action": "promote"}, {"action": "retry"}, {"action": "?"}]}}`,
		`{"spec": {"commands": [{"action": "resume", "actor": "other", "verified": ` + forged + `}]}}`,
		`{"spec": {"commands": [{"action": "promote", "override": true, "reason": "outage"}]}}`,
		`{"spec": {"templateChange": "a", "override": true, "verified": ` + forged + `}}`,
		`{"metadata": {"annotations": null}, "spec": {"verified": ` + forged + `}}`,
		`{"metadata": {"annotations": {"tidegate.dev/resizes": "[{", "tidegate.dev/deletion": "{}"}}}`,
		`{"metadata": {"annotations": {"tidegate.dev/delete": "true", "tidegate.dev/override": "true", ` +
			`"tidegate.dev/reason": "old"}}}`,
		`{"metadata": {"deletionTimestamp": "2027-01-01T00:00:00Z"}, "spec": {"commands": [{"action": "resume"}]}}`,
		`{"status": {"currentBatch": 99, "observedCommands": -1}, "spec": {"commands": [{"action": "resume"}]}}`,
	} {
		f.Add(seed, false)
		f.Add(seed, true)
	}
	f.Fuzz(func(t *testing.T, text string, isAdmin bool) {
		mayOverride := func(*rules.Violation) bool { return isAdmin }
		author := Author{Name: "author", Groups: []string{"sre"}, IsAdmin: mayOverride, Now: now}
		for _, stored := range []*v1alpha1.Rollout{nil, unseen(), atGate()} {
			sent := unseen()
			if json.Unmarshal([]byte(text), sent) != nil {
				return
			}
			for _, set := range []rules.Set{nil, everyRule()} {
				checkAdmit(
					t,
					Write{Author: author, Stored: stored, Sent: sent, Rules: set, JudgePlan: set.AtSize(10)},
					isAdmin,
				)
			}
		}
	})
}

func checkAdmit(t *testing.T, w Write, isAdmin bool) {
	before := []*v1alpha1.Rollout{w.Stored.DeepCopy(), w.Sent.DeepCopy()}
	admitted, err := w.Admit()
	if !equality.Semantic.DeepEqual(before, []*v1alpha1.Rollout{w.Stored, w.Sent}) {
		t.Error("Admit has changed its input")
	}
	if err != nil {
		return
	}
	hasOverride := rules.OverrideIn(admitted.Spec.Verified) != nil || rollout.Deletion(admitted) != nil
	for _, command := range admitted.Spec.Commands {
		hasOverride = hasOverride || rules.OverrideIn(command.Verified) != nil
		if len(w.Rules) > 0 && command.Actor != w.Name {
			t.Errorf("a command is stored as that of %q", command.Actor)
		}
	}
	if hasOverride && !isAdmin {
		t.Error("an override is stored for someone who is no admin")
	}
}

package simulation

import (
	"slices"
	"strings"
	"testing"
	"time"

	"tidegate.dev/tidegate/internal/driver/intercept"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

func TestRulesHoldInRandomHistories(t *testing.T) {
	t.Parallel()
	runHistories(t, 25, ruledHistories(realChangeRules()))
}

func TestPlantedBugsInRulesAreCaught(t *testing.T) {
	t.Parallel()
	// Each key is part of the promise that its bug must break.
	for broken, plant := range map[string]func(*changeRules){
		"started in a freeze":          func(r *changeRules) { r.decide = without(freezes) },
		"opened without the approvals": func(r *changeRules) { r.decide = without(approvers) },
		"skipped a gate":               func(r *changeRules) { r.decide = without(banOnPromotion) },
		"that it had":                  func(r *changeRules) { r.decide = shedsRules },
		"a pause has had no effect":    func(r *changeRules) { r.decide = losesPauses },
		"nothing wakes it":             func(r *changeRules) { r.decide = sleepsThroughFreezes },
		"and 0 approved":               func(r *changeRules) { r.admit = admitsWithoutRules },
	} {
		code := realChangeRules()
		plant(&code)
		expectCaught(t, broken, func(seed uint64, ended ends) error {
			if err := ruledHistories(code)(seed, ended); err != nil && strings.Contains(err.Error(), broken) {
				return err
			}
			return nil
		})
	}
}

func freezes(r *v1alpha1.Rules)        { r.Freezes = nil }
func approvers(r *v1alpha1.Rules)      { r.Approvers = nil }
func banOnPromotion(r *v1alpha1.Rules) { r.AllowPromote = new(true) }

// without returns a decider that records every rule, and acts as if one were not there.
func without(remove func(*v1alpha1.Rules)) decider {
	return func(r *v1alpha1.Rollout, seen *rollout.Observation, now time.Time) rollout.Step {
		recorded := seen.Rules
		lax := shallow(r)
		lax.Status.Rules = slices.Clone(recorded)
		for i := range lax.Status.Rules {
			remove(&lax.Status.Rules[i].Rules)
		}
		seen.Rules = nil
		step := rollout.Decide(lax, seen, now)
		if step.Status.ObservedGeneration == 0 {
			step.Status = r.Status // It has nothing to say yet.
		} else {
			step.Status.Rules = recorded
		}
		return step
	}
}

func shedsRules(r *v1alpha1.Rollout, seen *rollout.Observation, now time.Time) rollout.Step {
	step := rollout.Decide(r, seen, now)
	isReplaced := func(known v1alpha1.AppliedRules) bool {
		last := seen.Rules[len(seen.Rules)-1]
		return known.Policy == last.Policy && len(known.Freezes) < len(last.Freezes)
	}
	step.Status.Rules = slices.DeleteFunc(slices.Clone(step.Status.Rules), isReplaced)
	return step
}

func losesPauses(r *v1alpha1.Rollout, seen *rollout.Observation, now time.Time) rollout.Step {
	step := rollout.Decide(r, seen, now)
	if len(seen.Rules) > 0 {
		step.Status.PausedAt = nil
	}
	return step
}

func sleepsThroughFreezes(r *v1alpha1.Rollout, seen *rollout.Observation, now time.Time) rollout.Step {
	step := rollout.Decide(r, seen, now)
	step.WakeAt = time.Time{}
	return step
}

func admitsWithoutRules(w intercept.Write) (intercept.Verdict, error) {
	w.Rules = nil
	return intercept.Admit(w)
}

package simulation

import (
	"testing"
	"time"

	"tidegate.dev/tidegate/internal/driver/intercept"
	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

func TestPromisesHoldThroughTemplateChanges(t *testing.T) {
	t.Parallel()
	runHistories(t, 60, changeHistories(realChangeRules()))
}

func TestABrokenStrayDoesNotHoldUpTheRepairOfASpread(t *testing.T) {
	t.Parallel()
	replay(t, 15454, changeHistories(realChangeRules()))
}

func TestPlantedBugsInTemplateChangesAreCaught(t *testing.T) {
	t.Parallel()
	for name, plant := range map[string]func(*changeRules){
		"one pod too many":                   func(r *changeRules) { r.decide = onePodTooMany },
		"a gate does not wait for strays":    func(r *changeRules) { r.decide = overlooksStrays },
		"an arrival keeps its own budgets":   func(r *changeRules) { r.admit = arrivesUnsteered },
		"a changed borrowed field is lost":   func(r *changeRules) { r.admit = forgetsWishes },
		"the status is stored as it is sent": func(r *changeRules) { r.admitStatus = showsNothing },
	} {
		rules := realChangeRules()
		plant(&rules)
		expectCaught(t, name, changeHistories(rules))
	}
}

func overlooksStrays(r *v1alpha1.Rollout, seen *rollout.Observation, now time.Time) rollout.Step {
	seen.Parked = seen.Parked || seen.Strays > 0
	return rollout.Decide(r, seen, now)
}

func arrivesUnsteered(w intercept.Write) (intercept.Verdict, error) {
	verdict, err := intercept.Admit(w)
	if err == nil && workload.HoldOf(w.Stored) == nil {
		verdict.Object.SetBorrowed(w.Sent.Borrowed())
	}
	return verdict, err
}

func forgetsWishes(w intercept.Write) (intercept.Verdict, error) {
	verdict, err := intercept.Admit(w)
	if was := steeringOf(w.Stored.Unwrap()); err == nil && was != nil {
		hold := *workload.HoldOf(verdict.Object)
		hold.Original = was.Original
		workload.Mark(verdict.Object, verdict.Object.GetAnnotations()[v1alpha1.AnnotationHeldBy], &hold)
	}
	return verdict, err
}

func showsNothing(w intercept.Write, _ time.Time) workload.Object { return w.Sent }

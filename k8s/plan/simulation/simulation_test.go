package simulation

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

var histories = flag.Uint64("histories", 3000, "how many random histories to run")

// checkStatus runs on every status write: no gate is skipped, and an end means what it says.
func (h *history) checkStatus(before, after *v1alpha1.RolloutStatus) {
	w, seen := h.cluster.base(), h.cluster.observe()
	for i, record := range after.Batches {
		plan, passed := h.rollout.Spec.Batches[i], record.State == v1alpha1.BatchSucceeded
		if _, known := h.arrivedAt[record.Index]; !known && (passed || record.State == v1alpha1.BatchWaiting) {
			h.arrivedAt[record.Index] = w.now
		}
		hadPods := slices.ContainsFunc(
			after.Batches[:i+1],
			func(r v1alpha1.BatchStatus) bool { return r.SizeAtStart > 0 },
		)
		switch {
		case !passed || h.promoted || !hadPods || (i < len(before.Batches) && before.Batches[i].State == record.State):
		case plan.Pause && !h.approvedGates[record.Index]:
			h.fail("batch %d passed without approval", i)
		case w.now.Sub(h.arrivedAt[record.Index]) < time.Duration(plan.BakeSeconds)*time.Second:
			h.fail("batch %d passed without its bake", i)
		}
	}
	succeeded := after.Outcome != nil && after.Outcome.Phase == v1alpha1.PhaseSucceeded
	switch undisturbed := !h.everScaled && w.failures == 0; {
	case succeeded && h.aborted:
		h.fail("it succeeded after an abort")
	case succeeded && w.startup[1] == never && after.Outcome.Reason != v1alpha1.ReasonScaledToZero:
		h.fail("it succeeded with pods that are never ready")
	case succeeded && undisturbed && (seen.UpdatedReady < w.size || seen.Outdated > 0):
		h.fail("it succeeded with %d of %d new pods ready, and %d old", seen.UpdatedReady, w.size, seen.Outdated)
	case after.Phase.Ended() && (w.held || w.nextInPlace != succeeded):
		h.fail("it is %s, with held = %t and the new template in place = %t", after.Phase, w.held, w.nextInPlace)
	case after.Phase == v1alpha1.PhaseRolledBack && undisturbed && seen.Updated > 0:
		h.fail("it rolled back with %d new pods left", seen.Updated)
	}
}

// finish lets everything run without faults, and answers each wait as a person would.
func (h *history) finish() {
	w, waited := h.cluster.base(), 0
	healthy := w.startup[1] != never
	for round := 0; !h.rollout.Status.Phase.Ended() && len(w.broken) == 0; round++ {
		if round > 20_000 {
			h.fail("it never ends")
		}
		h.reconcile(true, true, false)
		for range 4 {
			h.cluster.sync(h.random)
		}
		h.tick()
		status, seen := &h.rollout.Status, h.cluster.observe()
		inProportion := max(seen.Updated-h.approved(w.size), h.approved(w.size)-seen.Updated) <= 1
		switch {
		case w.size == 0 && h.everScaled && h.chance(10):
			h.scale()
		case status.Phase != v1alpha1.PhasePaused:
		case status.Failure != nil && !healthy:
			h.command(v1alpha1.ActionAbort)
		case status.Failure != nil:
			h.command(v1alpha1.ActionRetry)
		case inProportion || !healthy || status.PausedAt != nil:
			waited = 0
			h.command(v1alpha1.ActionResume)
		case waited > 5000:
			h.fail("at the gate, %d pods stay new where %d are approved", seen.Updated, h.approved(w.size))
		default:
			waited++
		}
	}
	if status := &h.rollout.Status; healthy && !h.aborted && !h.everScaled && w.failures == 0 &&
		status.Phase != v1alpha1.PhaseSucceeded {
		h.fail("a healthy rollout is %s: %s", status.Phase, status.Message)
	} else if healthy &&
		status.Phase == v1alpha1.PhaseFailed {
		h.fail("it could not even roll back: %s", status.Message)
	}
}

// run returns how the history of a seed ended, and the first promise that it broke.
func run(seed uint64, decide decider) (v1alpha1.Phase, error) {
	h := newHistory(seed, decide)
	w, calm := h.cluster.base(), h.chance(40)
	for range h.random.IntN(600) {
		if len(w.broken) == 0 && !h.rollout.Status.Phase.Ended() {
			h.step(calm)
		}
	}
	if h.finish(); len(w.broken) > 0 {
		return "", fmt.Errorf("seed %d (%T): %s", seed, h.cluster, w.broken[0])
	}
	return h.rollout.Status.Phase, nil
}

func TestPromisesHoldInRandomHistories(t *testing.T) {
	t.Parallel()
	ends, failures := map[v1alpha1.Phase]uint64{}, 0
	for seed := range *histories {
		phase, err := run(seed, rollout.Decide)
		if ends[phase]++; err != nil {
			t.Error(err)
			if failures++; failures == 20 {
				t.FailNow()
			}
		}
	}
	t.Logf("ends: %v", ends)
	if min(ends[v1alpha1.PhaseSucceeded], ends[v1alpha1.PhaseRolledBack]) < *histories/10 {
		t.Error("the histories are too much alike to show anything")
	}
}

func TestPlantedBugsAreCaught(t *testing.T) {
	t.Parallel()
	bugs := map[string]decider{
		"one pod too many": func(r *v1alpha1.Rollout, seen *rollout.Observation, now time.Time) rollout.Step {
			step := rollout.Decide(r, seen, now)
			step.Action.Replicas = min(step.Action.Replicas+1, seen.Size)
			return step
		},
		"a pod that exists counts as ready": func(r *v1alpha1.Rollout, seen *rollout.Observation, now time.Time) rollout.Step {
			seen.UpdatedReady = seen.Updated
			return rollout.Decide(r, seen, now)
		},
		"the end is reported before the hand-back": func(r *v1alpha1.Rollout, seen *rollout.Observation, now time.Time) rollout.Step {
			seen.Held = seen.Held && r.Status.Outcome == nil
			return rollout.Decide(r, seen, now)
		},
		"a bake takes no time": func(r *v1alpha1.Rollout, seen *rollout.Observation, now time.Time) rollout.Step {
			hasty := r.DeepCopy()
			for i := range hasty.Spec.Batches {
				hasty.Spec.Batches[i].BakeSeconds = 0
			}
			return rollout.Decide(hasty, seen, now)
		},
	}
	for name, bug := range bugs {
		var caught error
		for seed := uint64(0); seed < 200 && caught == nil; seed++ {
			_, caught = run(seed, bug)
		}
		if t.Logf("%s: %v", name, caught); caught == nil {
			t.Errorf("%q went unnoticed", name)
		}
	}
}

package rollout

import (
	"testing"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

func TestTheOutcomeOfAnAbortedRollout(t *testing.T) {
	unclaimed := Observation{Size: 10}
	superseded := Observation{
		Size:         10,
		SupersededBy: "next",
		Obstacle:     &v1alpha1.Cause{Reason: v1alpha1.ReasonSuperseded},
	}
	backToStable := Observation{
		Size: 10, Ready: 10, Held: true, Claim: &v1alpha1.Claim{}, Current: true, Restored: true, BackToStable: true,
	}
	for name, c := range map[string]struct {
		seen       Observation
		wantPhase  v1alpha1.Phase
		wantReason string
	}{
		"before its claim":                  {unclaimed, v1alpha1.PhaseRolledBack, v1alpha1.ReasonAborted},
		"superseded before its claim":       {superseded, v1alpha1.PhaseFailed, v1alpha1.ReasonSuperseded},
		"that asks for the stable template": {backToStable, v1alpha1.PhaseRolledBack, v1alpha1.ReasonAborted},
	} {
		r := &v1alpha1.Rollout{}
		r.Spec.Commands = []v1alpha1.Command{{Action: v1alpha1.ActionAbort}}
		r.Spec.Default()
		got := Decide(r, &c.seen, epoch).Status.Outcome
		if got == nil || got.Phase != c.wantPhase || got.Reason != c.wantReason {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

// A cache that lacks a broken new pod would end the rollback, and a StatefulSet would then keep that pod for ever.
func TestTheEndOfARollbackIsNotReadFromACache(t *testing.T) {
	rollingBack := &v1alpha1.RolloutStatus{Rollback: &v1alpha1.Cause{Reason: v1alpha1.ReasonAborted}}
	ended := rollingBack.DeepCopy()
	ended.Outcome = &v1alpha1.Outcome{Phase: v1alpha1.PhaseRolledBack}
	if !TurnsBad(rollingBack, ended) || TurnsBad(rollingBack, rollingBack) || TurnsBad(ended, ended) {
		t.Error("only the step that ends it must be decided again")
	}
}

func TestAFailureDoesNotRollServingStraysBackToABrokenRevision(t *testing.T) {
	for name, c := range map[string]struct {
		stableBroken bool
		ready        int32
		want         v1alpha1.Phase
	}{
		"the stable revision runs": {false, 5, v1alpha1.PhaseRollingBack},
		"only strays serve":        {true, 5, v1alpha1.PhasePaused},
		"nothing serves":           {true, 0, v1alpha1.PhaseRollingBack},
	} {
		r := run(
			func(r *replay) { r.Spec.OnFailure = v1alpha1.OnFailureRollback },
			see(func(seen *Observation) { seen.Strays, seen.StableBroken, seen.Ready = 5, c.stableBroken, c.ready }),
			wait(601),
		)
		if r.Status.Phase != c.want {
			t.Errorf("%s: it is %s: %s", name, r.Status.Phase, r.Status.Message)
		}
	}
}

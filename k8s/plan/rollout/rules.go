package rollout

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	"tidegate.dev/tidegate/internal/rules"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// Judge returns the rules in a rollout's status that stand against its next command.
func Judge(rollout *v1alpha1.Rollout, command v1alpha1.Command, now time.Time) rules.Violations {
	status := accept(rollout, nil, now)
	return judgeCommand(&status, &rollout.Spec, command, now)
}

// judgeCommand finds nothing against a command that does not fit the rollout's state. That is refused anyway.
func judgeCommand(
	status *v1alpha1.RolloutStatus, spec *v1alpha1.RolloutSpec, command v1alpha1.Command, now time.Time,
) rules.Violations {
	set := rules.Set(status.Rules)
	if len(set) == 0 || stillRolling(status) != nil {
		return nil
	}
	approval := approvalOf(command, now)
	switch {
	case command.Action == v1alpha1.ActionPromote:
		return append(set.JudgePromotion(creatorOf(status), approval), set.JudgeFreezes(spec, now)...)
	case command.Action != v1alpha1.ActionResume:
		return nil
	case approves(status, command):
		return append(set.JudgeApproval(gateOf(status), approval), set.JudgeFreezes(spec, now).Delaying()...)
	case endsFreeze(status, command):
		return set.JudgeFreezes(spec, now)
	case status.PausedAt != nil:
		return set.JudgeFreezes(spec, now).Delaying()
	}
	return nil
}

// endsFreeze reports whether a command asks a rollout that waits for a freeze to go on. A resume that names a batch
// is otherwise the repeat of an approval.
func endsFreeze(status *v1alpha1.RolloutStatus, command v1alpha1.Command) bool {
	return command.Action == v1alpha1.ActionResume && status.Freeze != nil && (command.Batch == nil || command.Override)
}

// creatorOf needs a status that has been through accept.
func creatorOf(status *v1alpha1.RolloutStatus) string { return status.History[0].Actor }

func gateOf(status *v1alpha1.RolloutStatus) rules.Gate {
	return rules.Gate{Creator: creatorOf(status), Approvals: current(status).Approvals}
}

// addRules records those that the status lacks. A promotion from before them does not skip the gates that they protect.
func addRules(status *v1alpha1.RolloutStatus, inForce rules.Set) {
	if status.Outcome != nil {
		return
	}
	known := len(status.Rules)
	status.Rules = rules.Set(status.Rules).With(inForce)
	if rules.Set(status.Rules[known:]).ProtectsGates() {
		status.Promoted = false
	}
}

// judgePlan holds the plan to the rules, in case a write has got past the API and the webhook. A new rollout that
// breaks them ends. One that has been resized stands still.
func (d *decision) judgePlan(rollout *v1alpha1.Rollout) {
	status := &d.Status
	status.Forbidden = ""
	if len(status.Rules) == 0 || status.Rollback != nil || d.seen.SupersededBy != "" {
		return
	}
	plan := d.spec.Plan()
	isOlderThanRules := status.AcceptedPlan == nil && status.Claim != nil
	if isOlderThanRules || equality.Semantic.DeepEqual(plan, status.AcceptedPlan) {
		status.AcceptedPlan = plan
		return
	}
	judge := d.planJudge
	if judge == nil {
		judge = rules.Set(status.Rules).AtSize(d.seen.Size)
	}
	refusal := judge(d.spec, status.AcceptedPlan).Refusal(overrideOfPlan(rollout))
	switch {
	case refusal == nil:
		status.AcceptedPlan = plan
	case status.AcceptedPlan != nil:
		status.Forbidden = refusal.Error()
	case d.seen.Held:
		cause := &v1alpha1.Cause{Reason: v1alpha1.ReasonForbidden, Message: refusal.Error() + "."}
		startRollback(status, cause, d.now)
		d.note(actionRollBack, nil, cause.Message)
	default:
		d.end(v1alpha1.PhaseFailed, v1alpha1.ReasonForbidden, refusal.Error()+".")
	}
}

// overrideOfPlan returns the override that the present plan has come with, or nil.
func overrideOfPlan(rollout *v1alpha1.Rollout) *v1alpha1.RuleOverride {
	resizes := signedResizes(rollout)
	if len(resizes) == 0 && rollout.Status.AcceptedPlan == nil {
		return rules.OverrideIn(rollout.Spec.Verified)
	}
	if last := len(resizes) - 1; last >= 0 && resizes[last].PlanHash == planHash(&rollout.Spec) {
		return resizes[last].Override
	}
	return nil
}

// waitsForFreeze reports whether a freeze keeps a batch from starting now, and records that.
func (d *decision) waitsForFreeze(index int32) bool {
	found := rules.Set(d.Status.Rules).JudgeFreezes(d.spec, d.now)
	if len(found) == 0 {
		return false
	}
	freeze := &v1alpha1.ActiveFreeze{Policy: found[0].Policy, Name: found[0].Freeze, Until: *found[0].Until}
	if before := d.lastFreeze; before == nil || before.Policy != freeze.Policy || before.Name != freeze.Name {
		d.note(actionFreeze, &index, freezeMessage(freeze))
	}
	d.Status.Freeze = freeze
	d.wake(freeze.Until.Time)
	return true
}

func freezeMessage(freeze *v1alpha1.ActiveFreeze) string {
	return fmt.Sprintf("No batch starts until %s, for the freeze %s of RolloutPolicy %s.",
		freeze.Until.UTC().Format(time.RFC3339), freeze.Name, freeze.Policy)
}

package rollout

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/internal/rules"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// AddCommand appends a command to the rollout's spec and reports whether it did. A command that is
// already in effect is not appended. An error means that the rollout's state does not allow it.
func AddCommand(rollout *v1alpha1.Rollout, command v1alpha1.Command, now time.Time) (bool, error) {
	status := accept(rollout, nil, now)
	commands := rollout.Spec.Commands
	changed, err := apply(&status, command, commands, now)
	if !changed {
		return false, err
	}
	if len(commands) >= v1alpha1.MaxCommands-1 && command.Action != v1alpha1.ActionAbort {
		return false, fmt.Errorf("the rollout has taken %d commands, and only an abort still fits", len(commands))
	}
	command.At = stamp(now)
	rollout.Spec.Commands = append(slices.Clip(commands), command)
	return true, nil
}

// Resize replaces the rollout's plan and reports whether it differs. The plan must be valid and
// have its defaults. An error means that the rollout's state does not allow it.
func Resize(rollout *v1alpha1.Rollout, plan []v1alpha1.Batch, actor string, now time.Time) (bool, error) {
	replaced, err := ReplaceBatches(rollout, plan, now)
	if replaced {
		SignResize(rollout, v1alpha1.Signature{Actor: actor, At: *stamp(now)})
	}
	return replaced, err
}

// ReplaceBatches is Resize for a caller who calls SignResize afterwards.
func ReplaceBatches(rollout *v1alpha1.Rollout, plan []v1alpha1.Batch, now time.Time) (bool, error) {
	if equality.Semantic.DeepEqual(plan, rollout.Spec.Batches) {
		return false, nil
	}
	status := accept(rollout, nil, now)
	if err := stillRolling(&status); err != nil {
		return false, err
	}
	for i, record := range status.Batches {
		if record.State == v1alpha1.BatchPending {
			continue
		}
		if i >= len(plan) || !equality.Semantic.DeepEqual(plan[i], rollout.Spec.Batches[i]) {
			return false, fmt.Errorf("batches[%d] has started (it is %s) and cannot be changed or removed; "+
				"send it as it is and edit the batches after batches[%d]", i, record.State, status.CurrentBatch)
		}
	}
	rollout.Spec.Batches = plan
	return true, nil
}

// apply carries a command out on the status. It returns false and no error for one that is already in effect.
func apply(
	status *v1alpha1.RolloutStatus,
	command v1alpha1.Command,
	earlier []v1alpha1.Command,
	now time.Time,
) (bool, error) {
	if inEffect(status, command, earlier) {
		return false, nil
	}
	if err := stillRolling(status); err != nil {
		return false, err
	}
	switch command.Action {
	case v1alpha1.ActionPause:
		status.PausedAt = &metav1.MicroTime{Time: now}
	case v1alpha1.ActionResume:
		if err := resume(status, command, now); err != nil {
			return false, err
		}
	case v1alpha1.ActionPromote:
		status.Promoted = true
		status.Freeze = nil
		unpause(status, now)
		if state := current(status).State; state == v1alpha1.BatchWaiting || state == v1alpha1.BatchFailed {
			reopen(status)
		}
	case v1alpha1.ActionRetry:
		if status.Failure == nil {
			return false, errors.New("no batch has failed, so there is nothing to retry")
		}
		reopen(status)
		record := current(status)
		record.Baked = false
		record.BakeStartedAt = nil
		record.Checks = nil
	case v1alpha1.ActionAbort:
		message := fmt.Sprintf("Aborted by %s.", cmp.Or(command.Actor, actorUnknown))
		startRollback(status, &v1alpha1.Cause{Reason: v1alpha1.ReasonAborted, Message: message}, now)
	}
	return true, nil
}

// inEffect reports whether a command repeats one that has had its effect, as a client's retry does.
func inEffect(status *v1alpha1.RolloutStatus, command v1alpha1.Command, earlier []v1alpha1.Command) bool {
	if status.Rollback != nil {
		return command.Action == v1alpha1.ActionAbort &&
			(status.Outcome == nil || status.Outcome.Phase == v1alpha1.PhaseRolledBack)
	}
	if status.Outcome != nil && status.Outcome.Phase == v1alpha1.PhaseFailed {
		return false
	}
	repeated := status.Outcome == nil && len(earlier) > 0 && earlier[len(earlier)-1].Action == command.Action
	moving := status.PausedAt == nil && status.Failure == nil && status.Freeze == nil
	switch command.Action {
	case v1alpha1.ActionPause:
		return status.PausedAt != nil
	case v1alpha1.ActionResume:
		if n := command.Batch; n != nil && !endsFreeze(status, command) {
			return *n >= 0 && int(*n) < len(status.Batches) && status.Batches[*n].Approved
		}
		return repeated && moving && current(status).Gate != v1alpha1.GateApproval
	case v1alpha1.ActionPromote:
		return status.Promoted && moving
	case v1alpha1.ActionRetry:
		return repeated && status.Failure == nil
	case v1alpha1.ActionAbort:
	}
	return false
}

func stillRolling(status *v1alpha1.RolloutStatus) error {
	switch {
	case status.Outcome != nil:
		return fmt.Errorf("the rollout has ended as %s; start a new one", status.Outcome.Phase)
	case status.Rollback != nil:
		return errors.New("the rollout is rolling back, which cannot be stopped; start a new one when it has ended")
	}
	return nil
}

func resume(status *v1alpha1.RolloutStatus, command v1alpha1.Command, now time.Time) error {
	record := current(status)
	switch {
	case status.Failure != nil:
		return fmt.Errorf("the %s batch has failed (%s), which resume does not lift; retry or abort",
			ordinal(record.Index), status.Failure.Reason)
	case approves(status, command):
		approve(status, command, now)
	case endsFreeze(status, command):
		status.Freeze = nil // The rules have let the command through, so the freeze is over or overridden.
	case command.Batch != nil:
		return fmt.Errorf("the %s batch is not waiting for approval; the rollout is at the %s batch, which is %s",
			ordinal(*command.Batch), ordinal(record.Index), doing(record))
	case status.PausedAt == nil:
		return fmt.Errorf("the rollout is not paused; the %s batch is %s", ordinal(record.Index), doing(record))
	}
	unpause(status, now)
	return nil
}

// approves reports whether a command is a resume of the gate at which the rollout waits.
func approves(status *v1alpha1.RolloutStatus, command v1alpha1.Command) bool {
	record := current(status)
	return command.Action == v1alpha1.ActionResume && record.Gate == v1alpha1.GateApproval &&
		(command.Batch == nil || *command.Batch == record.Index)
}

// approve records an approval, and opens the gate if that was the last that it needs.
func approve(status *v1alpha1.RolloutStatus, command v1alpha1.Command, now time.Time) {
	record := current(status)
	record.Approvals = append(record.Approvals, approvalOf(command, now))
	if rules.Set(status.Rules).Lacking(gateOf(status)) == 0 {
		record.Approved = true
		reopen(status)
	}
}

func approvalOf(command v1alpha1.Command, now time.Time) v1alpha1.Approval {
	entry := commandEntry(command, now)
	return v1alpha1.Approval{Actor: entry.Actor, At: entry.At, Reason: command.Reason, Verified: command.Verified}
}

func doing(record *v1alpha1.BatchStatus) string {
	switch {
	case record.Gate == v1alpha1.GateBake:
		return "baking"
	case record.Gate == v1alpha1.GateApproval:
		return "waiting for approval"
	case record.State == v1alpha1.BatchPending:
		return "about to start"
	case record.State == v1alpha1.BatchSucceeded:
		return "complete"
	}
	return "replacing pods"
}

// unpause moves the deadline on by the length of the pause.
func unpause(status *v1alpha1.RolloutStatus, now time.Time) {
	if status.PausedAt != nil && status.Progress != nil {
		status.Progress.At.Time = status.Progress.At.Add(now.Sub(status.PausedAt.Time))
	}
	status.PausedAt = nil
}

// reopen sends the current batch back to Running, so that its pods are judged again before it succeeds.
func reopen(status *v1alpha1.RolloutStatus) {
	record := current(status)
	setState(record, v1alpha1.BatchRunning)
	record.FinishedAt = nil
	status.Failure = nil
	status.Progress = nil
}

package rollout

import (
	"cmp"
	"slices"
	"time"

	"tidegate.dev/tidegate/internal/rules"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

const (
	maxHistory = 200

	actorController = "tidegate"
	// actorUnknown stands for a write straight to Kubernetes, whose audit log knows the author.
	actorUnknown = "kubernetes"
)

// The actions in a history, besides the commands.
const (
	actionCreate   = "create"
	actionResize   = "resize"
	actionDelete   = "delete"
	actionStart    = "start"
	actionWait     = "wait"
	actionFreeze   = "freeze"
	actionFail     = "fail"
	actionRollBack = "rollback"
	actionFinish   = "finish"
)

// record appends to the history. When it is full, the oldest entry after the creation goes. Approvals and overrides go
// last, so that nobody can push one out by resizing again and again.
func record(status *v1alpha1.RolloutStatus, entry v1alpha1.HistoryEntry) {
	if len(status.History) >= maxHistory {
		isOrdinary := func(e v1alpha1.HistoryEntry) bool { return !e.Approval && e.Override == nil }
		oldest := 1 + max(0, slices.IndexFunc(status.History[1:], isOrdinary))
		status.History = slices.Delete(status.History, oldest, oldest+1)
	}
	status.History = append(status.History, entry)
}

func recordCreation(rollout *v1alpha1.Rollout, status *v1alpha1.RolloutStatus) {
	if len(status.History) > 0 {
		return
	}
	entry := v1alpha1.HistoryEntry{
		At:       rollout.CreationTimestamp,
		Actor:    cmp.Or(rollout.Annotations[v1alpha1.AnnotationCreatedBy], actorUnknown),
		Action:   actionCreate,
		Reason:   rollout.Spec.Reason,
		Override: rules.OverrideIn(rollout.Spec.Verified),
	}
	if rollout.Spec.UndoOf != "" {
		entry.Message = "Undoes " + rollout.Spec.UndoOf + "."
	}
	if rollout.Spec.RetryOf != "" {
		entry.Message = "Tries the template again that " + rollout.Spec.RetryOf + " rejected."
	}
	if rollout.Spec.TemplateChange != "" {
		entry.Message = "Changed the pod template."
	}
	record(status, entry)
}

func commandEntry(command v1alpha1.Command, now time.Time) v1alpha1.HistoryEntry {
	return v1alpha1.HistoryEntry{At: *cmp.Or(command.At, stamp(now)), Actor: cmp.Or(command.Actor, actorUnknown),
		Action: string(command.Action), Batch: command.Batch, Reason: command.Reason}
}

// signedEntry returns the entry for a signature. Only under rules does the webhook keep others from writing an override
// into one.
func signedEntry(status *v1alpha1.RolloutStatus, action string, signature v1alpha1.Signature) v1alpha1.HistoryEntry {
	entry := v1alpha1.HistoryEntry{At: signature.At, Actor: signature.Actor, Action: action, Reason: signature.Reason}
	if len(status.Rules) > 0 {
		entry.Override = signature.Override
	}
	return entry
}

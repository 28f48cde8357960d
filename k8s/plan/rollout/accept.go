package rollout

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"time"

	"tidegate.dev/tidegate/internal/group"
	"tidegate.dev/tidegate/internal/rules"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/batch"
)

// accept returns a copy of the status that has caught up with what people asked for. It needs no
// look at the target, so the API judges a command against exactly the state that the controller
// will apply it to.
//
// InForce is the rules that apply now, if the caller knows them.
func accept(rollout *v1alpha1.Rollout, inForce rules.Set, now time.Time) v1alpha1.RolloutStatus {
	status := rollout.Status.DeepCopy()
	addRules(status, inForce)
	recordCreation(rollout, status)

	hash := hashOf(rollout.Spec.Batches)
	wasResized := status.ObservedSpecHash != "" && status.ObservedSpecHash != hash
	if rollout.Spec.Group == "" { // A member's resizes are in its group's history.
		recordResizes(rollout, status, wasResized, now)
	}
	if status.ObservedSpecHash != hash {
		replan(status, rollout.Spec.Batches)
		status.ObservedSpecHash = hash
		if !group.IsStandIn(rollout) { // A group's pods take a look at its members.
			batch.SetTargets(status.Batches, status.Replicas)
		}
	}

	recoverWaitingSince(status)
	status.ObservedGeneration = rollout.Generation
	if rollout.Spec.Group != "" {
		// An abort or a deletion is for the group to carry out.
		status.ObservedCommands = int32(len(rollout.Spec.Commands))
		return *status
	}
	for i := int(status.ObservedCommands); i < len(rollout.Spec.Commands); i++ {
		acceptCommand(status, &rollout.Spec, i, now)
	}
	status.ObservedCommands = int32(len(rollout.Spec.Commands))

	if signature := Deletion(rollout); signature != nil {
		RecordDeletion(status, signature)
		abort := v1alpha1.Command{Action: v1alpha1.ActionAbort, Actor: signature.Actor}
		_, _ = apply(status, abort, nil, now) // One that cannot be aborted is ending anyway.
	}
	if rollout.DeletionTimestamp != nil && status.Rollback == nil && status.Outcome == nil {
		startRollback(status, &v1alpha1.Cause{Reason: v1alpha1.ReasonAborted, Message: "The rollout was deleted."}, now)
		record(status, v1alpha1.HistoryEntry{At: *rollout.DeletionTimestamp, Actor: actorUnknown, Action: actionDelete})
	}
	return *status
}

// acceptCommand carries out one of the spec's commands if the rules and the rollout's state allow it, and records it.
func acceptCommand(status *v1alpha1.RolloutStatus, spec *v1alpha1.RolloutSpec, index int, now time.Time) {
	command := spec.Commands[index]
	override := rules.OverrideIn(command.Verified)
	entry := commandEntry(command, now)
	isApproval := approves(status, command)

	var err error
	if refusal := judgeCommand(status, spec, command, now).Refusal(override); refusal != nil {
		err = refusal
	} else {
		_, err = apply(status, command, spec.Commands[:index], now)
	}
	if err != nil {
		// Only kubectl can store such a command, unless a rule has come in between. The API refuses it.
		entry.Message = fmt.Sprintf("Ignored: %v.", err)
		record(status, entry)
		return
	}
	entry.Override = override
	if isApproval {
		entry.Approval = true
		entry.Batch = new(status.CurrentBatch)
	}
	record(status, entry)
}

// replan makes one record for each batch. The started ones, which the CRD keeps from changing, stay.
func replan(status *v1alpha1.RolloutStatus, plan []v1alpha1.Batch) {
	records := make([]v1alpha1.BatchStatus, len(plan))
	for i := range plan {
		if i < len(status.Batches) && status.Batches[i].State != v1alpha1.BatchPending {
			records[i] = status.Batches[i]
			continue
		}
		records[i] = v1alpha1.BatchStatus{Index: int32(i), Replicas: plan[i].Replicas, State: v1alpha1.BatchPending}
	}
	status.Batches = records
}

func hashOf(plan any) string {
	// Marshal fails only on a NaN or infinite bound, which JSON cannot have delivered.
	text, _ := json.Marshal(plan)
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:8])
}

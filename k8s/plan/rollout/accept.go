package rollout

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"time"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/batch"
)

// accept returns a copy of the status that has caught up with what people asked for. It needs no
// look at the target, so the API judges a command against exactly the state that the controller
// will apply it to.
func accept(rollout *v1alpha1.Rollout, now time.Time) v1alpha1.RolloutStatus {
	status := rollout.Status.DeepCopy()
	recordCreation(rollout, status)

	hash := specHash(rollout.Spec.Batches)
	wasResized := status.ObservedSpecHash != "" && status.ObservedSpecHash != hash
	recordResizes(rollout, status, wasResized, now)
	if status.ObservedSpecHash != hash {
		replan(status, rollout.Spec.Batches)
		status.ObservedSpecHash = hash
	}

	recoverWaitingSince(status)
	commands := rollout.Spec.Commands
	for i := int(status.ObservedCommands); i < len(commands); i++ {
		entry := commandEntry(commands[i], now)
		_, err := apply(status, commands[i], commands[:i], now)
		if err != nil {
			// Only kubectl can store such a command. The API refuses it.
			entry.Message = fmt.Sprintf("Ignored: %v.", err)
		}
		record(status, entry)
	}
	status.ObservedCommands = int32(len(commands))

	if rollout.DeletionTimestamp != nil && status.Rollback == nil && status.Outcome == nil {
		startRollback(status, &v1alpha1.Cause{Reason: v1alpha1.ReasonAborted, Message: "The rollout was deleted."}, now)
		record(status, v1alpha1.HistoryEntry{At: *rollout.DeletionTimestamp, Actor: actorUnknown, Action: actionDelete})
	}
	status.ObservedGeneration = rollout.Generation
	return *status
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
	batch.SetTargets(records, status.Replicas)
	status.Batches = records
}

func specHash(plan []v1alpha1.Batch) string {
	// Marshal fails only on a NaN or infinite bound, which JSON cannot have delivered.
	text, _ := json.Marshal(plan)
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:8])
}

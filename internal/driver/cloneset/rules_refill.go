package cloneset

import (
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// isRefill reports whether any pod that a batch now lacks is one that it has lost, while nobody has asked it to go on.
// That is so during a wait, and after a scale-in of a first batch whose pods have never been ready: OpenKruise removes
// broken pods first, and with them the evidence.
func isRefill(status *v1alpha1.RolloutStatus, size int32) bool {
	if int(status.CurrentBatch) >= len(status.Batches) || status.Promoted {
		return false
	}
	record := &status.Batches[status.CurrentBatch]
	if record.State == v1alpha1.BatchWaiting || status.Freeze != nil {
		return true
	}
	wereReady := record.Index > 0 || record.BakeStartedAt != nil || record.WaitingSince != nil || record.Approved
	return record.State == v1alpha1.BatchRunning && !wereReady && size < record.SizeAtStart &&
		record.Replicas != everyPod
}

// whyNoRefill returns why the pods that are missing from the goal must not be updated now, or "".
func (s *state) whyNoRefill(goal int32) string {
	if !s.refills {
		return ""
	}
	if s.hasFailingPods && s.updated.pods < goal {
		return "new pods are failing, so no other takes the place of those that the batch has lost"
	}
	// A scale-in that OpenKruise has yet to make may take new pods, and it would then update others at once.
	lacking := goal - max(0, s.updated.pods-max(0, s.all()-s.size))
	unreadyOld := s.stable.pods - s.stable.ready + s.strays.pods - s.strays.ready
	ready := min(s.size, s.updated.ready+s.stable.ready+s.strays.ready)
	if ready > 0 && min(lacking, s.mayBeDown)-unreadyOld >= ready {
		return "the batch has lost its new pods, and to update others would leave none ready; scale out, or go on by " +
			"approval or promotion"
	}
	return ""
}

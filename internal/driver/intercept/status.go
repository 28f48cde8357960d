package intercept

import (
	"time"

	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/kube/write"
)

// AdmitStatus returns what to store for a write of a workload's status. Tidegate's own pass as they are.
func AdmitStatus(w Write, now time.Time) workload.Object {
	result := workload.DeepCopy(w.Type, w.Sent)
	if hold := workload.HoldOf(w.Stored); hold != nil && hold.IsIntercepted() && w.Manager != write.FieldManager {
		result.ShowHold(w.Stored, hold, now)
	}
	return result
}

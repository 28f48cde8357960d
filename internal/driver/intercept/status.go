package intercept

import (
	"time"

	"tidegate.dev/tidegate/internal/driver/workload"
)

// AdmitStatus returns what to store for a write of a workload's status.
func AdmitStatus(w Write, now time.Time) workload.Object {
	result := copyOf(w.Type, w.Sent)
	if hold := workload.HoldOf(w.Stored); hold != nil && hold.IsIntercepted() {
		result.ShowHold(w.Stored, hold, now)
	}
	return result
}

package rollout

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

func (d *decision) deadline() time.Duration { return seconds(d.spec.ProgressDeadlineSeconds) }

// runDeadline starts or corrects the progress deadline's clock in the status, and reports whether it has run out.
// The score is any number that rises with progress.
//
// Storing each bit of progress would cost a write for every pod. So the clock is only corrected
// when it seems to have run out, from the pods' own times: with a deadline of 600 s, a clock
// started at 0 and a pod that became ready at 500, the look at 600 moves the deadline to 1100.
func (d *decision) runDeadline(score int32) (overdue bool) {
	status := &d.Status
	seen := d.seen
	if status.Progress == nil {
		status.Progress = &v1alpha1.Progress{At: metav1.MicroTime{Time: d.now}, Mark: score}
	}
	clock := status.Progress
	// A pod cannot count as ready before MinReady, so that time is not held against it.
	due := func() time.Time { return clock.At.Add(d.deadline() + seen.MinReady + d.drainAllowance()) }

	// Scaling can lower the score. A pod that was both created and became ready since is progress anyway.
	newest := seen.NewestUpdated
	if seen.Reverting {
		newest = seen.NewestOutdated
	}
	if !d.now.Before(due()) && (score > clock.Mark || newest.After(clock.At.Time)) {
		clock.Mark = score
		// Pod times are rounded down to the second.
		if at := seen.LastChangeAt.Add(time.Second); at.After(clock.At.Time) && at.Before(d.now) {
			clock.At.Time = at
		} else {
			clock.At.Time = d.now
		}
	}
	// If the time ran out while no controller was running and no new pod is stuck, the wait was
	// ours. Failing for it would roll a healthy release back.
	noneIsStuck := seen.UpdatedReady >= seen.Updated
	rollbackNotBegun := status.Rollback != nil && !seen.Reverting
	if due().Before(seen.WatchedSince) && (noneIsStuck || rollbackNotBegun) {
		clock.At.Time = d.now
	}
	d.wake(due())
	return !d.now.Before(due())
}

func seconds(n int32) time.Duration { return time.Duration(n) * time.Second }

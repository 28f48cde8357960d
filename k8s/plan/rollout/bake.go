package rollout

import (
	"fmt"
	"slices"
	"time"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// watchBake judges the new pods and the checks of a baking batch, and reports false if it has failed the batch.
func (d *decision) watchBake() bool {
	record := current(&d.Status)
	restarted := d.seen.Restarts > record.RestartsAtBake
	// A pod that is deleted takes its restarts along, and would hide as many new ones.
	record.RestartsAtBake = min(record.RestartsAtBake, d.seen.Restarts)
	harmed := func(t Trouble) bool { return t.Updated && (t.Lapsed || (restarted && t.Ready)) }
	if slices.ContainsFunc(d.seen.Troubles, harmed) {
		message := fmt.Sprintf("New %ss became unhealthy while the %s batch baked: %s.",
			unit(d.spec), ordinal(record.Index), listPods(d.seen.Troubles, harmed))
		d.fail(v1alpha1.ReasonPodsUnhealthy, message)
		return false
	}

	for _, check := range d.spec.Batches[record.Index].Checks {
		last := d.recordRun(check.Name)
		if last != nil && last.Failures >= check.FailureThreshold {
			message := fmt.Sprintf("Check %s of the %s batch failed (%d of %d allowed failures): %s.",
				check.Name, ordinal(record.Index), last.Failures, check.FailureThreshold, last.Message)
			d.fail(v1alpha1.ReasonCheckFailed, message)
			return false
		}
		if due := d.nextRun(check, last); d.now.Before(due) {
			d.wake(due)
		} else {
			d.Checks = append(d.Checks, check)
		}
	}
	return true
}

// recordRun stores a run that is new to the status, and returns the check's latest.
func (d *decision) recordRun(name string) *v1alpha1.CheckStatus {
	record := current(&d.Status)
	last := findRun(record.Checks, name)
	run := findRun(d.seen.CheckRuns, name)
	// A run from before a retry says nothing about this bake.
	if run == nil || run.At.Before(record.BakeStartedAt) || (last != nil && !run.At.After(last.At.Time)) {
		return last
	}
	if last == nil {
		record.Checks = append(record.Checks, v1alpha1.CheckStatus{Name: name})
		last = &record.Checks[len(record.Checks)-1]
	}
	last.Verdict = run.Verdict
	last.Message = run.Message
	last.Value = run.Value
	last.At = run.At
	addResult(&d.Status, run)
	if run.Verdict == v1alpha1.VerdictFailed {
		last.Failures++
	}
	return last
}

func findRun(runs []v1alpha1.CheckStatus, name string) *v1alpha1.CheckStatus {
	if i := slices.IndexFunc(runs, func(run v1alpha1.CheckStatus) bool { return run.Name == name }); i >= 0 {
		return &runs[i]
	}
	return nil
}

// nextRun is the start of the bake, then every interval, and also the end of the bake.
func (d *decision) nextRun(check v1alpha1.Check, last *v1alpha1.CheckStatus) time.Time {
	if last == nil {
		return d.now
	}
	due := last.At.Add(seconds(check.IntervalSeconds))
	if end := d.bakeEnd(); last.At.Time.Before(end) && end.Before(due) {
		return end
	}
	return due
}

func (d *decision) bakeEnd() time.Time {
	record := current(&d.Status)
	return record.BakeStartedAt.Add(seconds(d.spec.Batches[record.Index].BakeSeconds))
}

// finishBake passes the gate once its time is up and every check has passed since. It reports whether it has.
func (d *decision) finishBake() bool {
	record := current(&d.Status)
	end := d.bakeEnd()
	if d.now.Before(end) {
		d.wake(end)
		return false
	}
	for _, check := range d.spec.Batches[record.Index].Checks {
		last := findRun(record.Checks, check.Name)
		if last == nil || last.At.Time.Before(end) {
			// The check's first run since the end is under way, and its own timeout bounds that.
			return false
		}
		if last.Verdict == v1alpha1.VerdictPassed {
			continue
		}
		overdue := d.runDeadline(0)
		if overdue {
			message := fmt.Sprintf("Check %s of the %s batch did not pass within %s of the bake's end: %s.",
				check.Name, ordinal(record.Index), d.deadline(), last.Message)
			d.fail(v1alpha1.ReasonCheckFailed, message)
		}
		return false
	}
	setState(record, v1alpha1.BatchRunning)
	record.Baked = true
	d.Status.Progress = nil
	d.Checks = nil
	return true
}

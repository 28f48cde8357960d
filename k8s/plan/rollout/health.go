package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// crashMemory is how long a crash counts against a pod that is ready again. It is how long a
// container must run before the kubelet forgets its back-off.
const crashMemory = 10 * time.Minute

// Failing returns the pods that cannot start, have crashed or are no longer ready: the new ones
// first, then by name. Each has a cause. A pod that may only be starting is not among them.
func Failing(status *v1alpha1.RolloutStatus, seen *Observation, now time.Time) []Trouble {
	var updated, outdated []Trouble
	for _, t := range seen.Troubles {
		if !isFailing(t, status, now) {
			continue
		}
		t.Cause = cmp.Or(t.Cause, causeNotReady)
		if t.Updated {
			updated = append(updated, t)
		} else {
			outdated = append(outdated, t)
		}
	}
	byName := func(a, b Trouble) int { return strings.Compare(a.Pod, b.Pod) }
	slices.SortFunc(updated, byName)
	slices.SortFunc(outdated, byName)
	return append(updated, outdated...)
}

func isFailing(t Trouble, status *v1alpha1.RolloutStatus, now time.Time) bool {
	if t.Ready {
		return crashedAtGate(t, status, now)
	}
	return t.Cause != "" || t.Lapsed
}

// crashedAtGate reports whether a new pod has lately crashed while its batch waited for approval.
// A pod in a crash loop is ready between its crashes, so readiness alone would let it through.
func crashedAtGate(t Trouble, status *v1alpha1.RolloutStatus, now time.Time) bool {
	since := current(status).WaitingSince
	return since != nil && t.Updated && t.CrashedAt.After(since.Time) && now.Before(t.CrashedAt.Add(crashMemory))
}

// recoverWaitingSince fills in what the first format does not record, from the history.
func recoverWaitingSince(status *v1alpha1.RolloutStatus) {
	record := current(status)
	if record.Gate != v1alpha1.GateApproval || record.WaitingSince != nil {
		return
	}
	for _, entry := range status.History {
		if entry.Action == actionWait {
			record.WaitingSince = &entry.At
		}
	}
}

// wakeWhenCrashesAge brings a look when a crash stops counting, since no event marks that moment.
func (d *decision) wakeWhenCrashesAge() {
	for _, t := range d.seen.Troubles {
		if crashedAtGate(t, &d.Status, d.now) {
			d.wake(t.CrashedAt.Add(crashMemory))
		}
	}
}

// judgeAfterApproval fails a batch whose gate was opened onto crashing pods, and reports false
// if it has. The approval or the promotion is withdrawn, so a retry comes back to the gate.
func (d *decision) judgeAfterApproval() bool {
	record := current(&d.Status)
	crashed := func(t Trouble) bool { return crashedAtGate(t, &d.Status, d.now) }
	if !slices.ContainsFunc(d.seen.Troubles, crashed) {
		return true
	}
	message := fmt.Sprintf("New %ss crashed while the %s batch waited for approval: %s.",
		unit(d.spec), ordinal(record.Index), listPods(d.seen.Troubles, crashed))
	record.Approved = false
	record.Approvals = nil
	record.WaitingSince = nil
	d.Status.Promoted = false
	d.fail(v1alpha1.ReasonPodsUnhealthy, message)
	return false
}

// noteFailingAtAbort puts the causes in the history, because the rollback removes the pods that show them.
func (d *decision) noteFailingAtAbort() {
	isNew := func(t Trouble) bool { return t.Updated }
	causes := join(listPods(Failing(&d.Status, d.seen, d.now), isNew), d.seen.Blocked)
	if causes == "" || d.Status.Claim == nil {
		return
	}
	found := "In the way at that time: " + causes + "."
	d.Status.Rollback.Message += " " + found
	d.note(actionRollBack, new(d.Status.CurrentBatch), "Rolling back. "+found)
}

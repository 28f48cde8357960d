package sidecar

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/condition"
)

// The reasons of a set's conditions.
const (
	reasonInvalid   = "Invalid"
	reasonPending   = "Pending"
	reasonBlocked   = "Blocked"
	reasonPaused    = "Paused"
	reasonRollout   = "HeldByRollout"
	reasonUpgrading = "Upgrading"
	reasonUpToDate  = "UpToDate"
)

// Summary says how the set stands, in one word and for people. It names pods only of the given
// namespace, or with "" of any.
func (f *Fleet) Summary(namespace string, c Counts) (reason, message string) {
	waiting := c.Matched - c.Updated - c.Updating - c.NotInjected - c.NeedsRecreate
	faults := f.describeFaults(namespace)
	switch {
	case f.Status.Refusal != "" && namespace == "":
		return reasonInvalid, "The spec is not applied: " + f.Status.Refusal + "."
	case f.Stable == nil:
		return reasonPending, "The controller has yet to accept the set."
	case faults != "":
		return reasonBlocked, "Sidecars do not run: " + faults + "."
	case f.Status.Blocked != "" && namespace == "":
		return reasonBlocked, "No pod can be upgraded: " + f.Status.Blocked + "."
	case f.Hold != nil:
		return reasonRollout, fmt.Sprintf("Rollout %s steers the upgrade.", f.Annotations[v1alpha1.AnnotationHeldBy])
	case waiting > 0 && f.Spec.UpdateStrategy.Paused:
		return reasonPaused, "updateStrategy.paused keeps pods on an older revision."
	case waiting+c.Updating > 0:
		return reasonUpgrading, "Pods are being upgraded in place."
	case c.NotInjected+c.NeedsRecreate > 0:
		return ReasonNeedsRecreate, "Some pods get the newest revision only when they are recreated."
	}
	return reasonUpToDate, "Every matching pod has the newest revision."
}

func (f *Fleet) describeFaults(namespace string) string {
	pods := f.countsIn(namespace).faults
	var parts []string
	for _, fault := range slices.Sorted(maps.Keys(pods)) {
		parts = append(parts, fault+" in "+pods[fault].String())
	}
	return strings.Join(parts, "; ")
}

// Report returns the set's status with its counts and its conditions, which mean what kstatus expects.
func (f *Fleet) Report(step *Step) v1alpha1.SidecarSetStatus {
	f.Status.Blocked = step.Blocked // Summary reads it.
	counts := f.Count("")
	status := *f.Status.DeepCopy()
	status.MatchedPods = counts.Matched
	status.UpdatedPods = counts.Updated
	status.UpdatingPods = counts.Updating
	status.UnhealthyPods = f.Unhealthy("")

	reason, message := f.Summary("", counts)
	ready := reason == reasonUpToDate || reason == ReasonNeedsRecreate
	stalled := reason == reasonInvalid
	conditions := condition.Writer{Into: &status.Conditions, Generation: f.Generation, Now: f.Now}
	conditions.Summary(ready, stalled, reason, message)
	return status
}

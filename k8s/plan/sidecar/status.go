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
	switch faults := f.faults(namespace); {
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

func (f *Fleet) faults(namespace string) string {
	pods := f.share(namespace).faults
	var parts []string
	for _, fault := range slices.Sorted(maps.Keys(pods)) {
		parts = append(parts, fault+" in "+pods[fault].String())
	}
	return strings.Join(parts, "; ")
}

// Report returns the set's status with its counts and its conditions, which mean what kstatus expects.
func (f *Fleet) Report(step *Step) v1alpha1.SidecarSetStatus {
	f.Status.Blocked = step.Blocked
	status, c := *f.Status.DeepCopy(), f.Count("")
	status.MatchedPods, status.UpdatedPods, status.UpdatingPods = c.Matched, c.Updated, c.Updating
	status.UnhealthyPods = f.Unhealthy("")
	reason, message := f.Summary("", c)
	condition.Writer{Into: &status.Conditions, Generation: f.Generation, Now: f.Now}.
		Summary(reason == reasonUpToDate || reason == ReasonNeedsRecreate, reason == reasonInvalid, reason, message)
	return status
}

// Package progress turns Kubernetes objects into views: for the publisher, which keeps them in
// Redis, and for the reader, which falls back on Kubernetes.
package progress

import (
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
	"tidegate.dev/tidegate/store"
)

// View shows a rollout with its target's present counts, and with the commands and resizes that
// the controller has yet to record. Snapshot may be nil.
func View(r *v1alpha1.Rollout, snapshot driver.Snapshot, now time.Time) *store.Rollout {
	var seen *rollout.Observation
	var change driver.Change
	if snapshot == nil {
		change = driver.RecordedChange(r)
	} else {
		change, seen = snapshot.Change(), snapshot.Observe()
	}
	status, spec := rollout.Preview(r, seen, now), &r.Spec
	view := &store.Rollout{
		Namespace:               r.Namespace,
		Name:                    r.Name,
		UID:                     string(r.UID),
		ResourceVersion:         r.ResourceVersion,
		Generation:              r.Generation,
		Target:                  store.Target{Kind: store.TargetKind(spec.Target.Kind), Name: spec.Target.Name},
		Images:                  change.Images,
		PreviousImages:          change.PreviousImages,
		HasPatch:                spec.Patch != nil,
		UndoOf:                  spec.UndoOf,
		MaxSurge:                amount(spec.MaxSurge),
		MaxUnavailable:          amount(spec.MaxUnavailable),
		ProgressDeadlineSeconds: spec.ProgressDeadlineSeconds,
		OnFailure:               store.FailurePolicy(spec.OnFailure),
		Prewarm:                 spec.Prewarm,
		KeepWarm:                spec.KeepWarm,
		Phase: store.Phase(
			status.Phase,
		),
		Reason:               status.Reason,
		Message:              status.Message,
		Cause:                rollout.MainCause(&status),
		Remarks:              rollout.Remarks(spec, &status),
		CurrentBatch:         status.CurrentBatch,
		Replicas:             status.Replicas,
		UpdatedReplicas:      status.UpdatedReplicas,
		UpdatedReadyReplicas: status.UpdatedReadyReplicas,
		ObservedSpecHash:     status.ObservedSpecHash,
		Promoted:             status.Promoted,
		Batches:              []store.Batch{},
		History:              []store.HistoryEntry{},
		Conditions:           conditionViews(status.Conditions),
		CreatedAt:            r.CreationTimestamp.UTC(),
		StartedAt:            utc(status.StartedAt),
		FinishedAt:           utc(status.FinishedAt),
	}
	addHealth(view, &status, seen, now)
	for i := range min(len(status.Batches), len(spec.Batches)) {
		view.Batches = append(view.Batches, batchView(&spec.Batches[i], &status.Batches[i]))
	}
	for _, entry := range status.History {
		view.History = append(view.History, store.HistoryEntry{
			At: entry.At.UTC(), Actor: entry.Actor, Action: entry.Action, Batch: entry.Batch, Message: entry.Message})
	}
	return view
}

// failingNamed keeps a view small however many pods fail.
const failingNamed = 10

// addHealth fills in how the target's pods are doing. Seen is nil if the target was not read.
func addHealth(view *store.Rollout, status *v1alpha1.RolloutStatus, seen *rollout.Observation, now time.Time) {
	view.ReadyReplicas, view.Blocked = status.ReadyReplicas, status.Blocked
	view.Failing = []store.FailingPod{}
	if left := status.LeftOut; left != nil {
		view.LeftOut = &store.LeftOut{Replicas: left.Replicas, Causes: append([]string{}, left.Causes...)}
	}
	if seen == nil || status.Outcome != nil {
		return
	}
	failing := rollout.Failing(status, seen, now)
	view.ReadyReplicas = new(seen.Ready)
	view.FailingReplicas = int32(len(failing))
	for _, pod := range failing[:min(len(failing), failingNamed)] {
		view.Failing = append(view.Failing,
			store.FailingPod{Name: pod.Pod, Updated: pod.Updated, Cause: pod.Cause, Message: pod.Detail})
	}
}

func conditionViews(conditions []metav1.Condition) []store.Condition {
	views := make([]store.Condition, len(conditions))
	for i, c := range conditions {
		views[i] = store.Condition{
			Type:               c.Type,
			Status:             store.ConditionStatus(c.Status),
			Reason:             c.Reason,
			Message:            c.Message,
			LastTransitionTime: c.LastTransitionTime.UTC(),
		}
	}
	return views
}

// conditionsAt leaves out those that were written for another generation.
func conditionsAt(conditions []metav1.Condition, generation int64) []store.Condition {
	return conditionViews(
		slices.DeleteFunc(
			slices.Clone(conditions),
			func(c metav1.Condition) bool { return c.ObservedGeneration != generation },
		),
	)
}

// heldBy returns the name of the rollout that holds an object, or "".
func heldBy(object metav1.Object) string {
	if object.GetLabels()[v1alpha1.LabelHold] == "" {
		return ""
	}
	return object.GetAnnotations()[v1alpha1.AnnotationHeldBy]
}

func batchView(plan *v1alpha1.Batch, record *v1alpha1.BatchStatus) store.Batch {
	view := store.Batch{
		Index:          record.Index,
		Replicas:       *amount(&plan.Replicas),
		TargetReplicas: record.TargetReplicas,
		State: store.BatchState(
			record.State,
		),
		Gate:        store.Gate(record.Gate),
		Pause:       plan.Pause,
		BakeSeconds: plan.BakeSeconds,
		Checks:      []store.Check{},
		StartedAt:   utc(record.StartedAt),
		FinishedAt:  utc(record.FinishedAt),
	}
	if record.BakeStartedAt != nil {
		view.BakeEndsAt = new(record.BakeStartedAt.Add(time.Duration(plan.BakeSeconds) * time.Second).UTC())
	}
	for _, spec := range plan.Checks {
		check := store.Check{
			Name:             spec.Name,
			HTTP:             (*store.HTTPCheck)(spec.HTTP),
			Prometheus:       (*store.PrometheusCheck)(spec.Prometheus),
			IntervalSeconds:  spec.IntervalSeconds,
			TimeoutSeconds:   spec.TimeoutSeconds,
			FailureThreshold: spec.FailureThreshold,
		}
		for _, run := range record.Checks {
			if run.Name == spec.Name {
				check.Verdict, check.Message, check.At, check.Failures = store.Verdict(
					run.Verdict,
				), run.Message, new(
					run.At.UTC(),
				), run.Failures
			}
		}
		view.Checks = append(view.Checks, check)
	}
	return view
}

func amount(value *intstr.IntOrString) *store.IntOrPercent {
	if value == nil {
		return nil
	}
	parsed, _ := store.ParseIntOrPercent(value.String()) // The CRD's schema has checked it.
	return &parsed
}

func utc(at *metav1.Time) *time.Time {
	if at == nil {
		return nil
	}
	return new(at.UTC())
}

func keyOf(names ...string) string { return strings.Join(names, "/") }

// versionOf relies on resourceVersions of one resource being numbers that rise, across a deletion too.
func versionOf(object metav1.Object) uint64 {
	version, _ := strconv.ParseUint(object.GetResourceVersion(), 10, 64)
	return version
}

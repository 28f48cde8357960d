package view

import (
	"strings"
	"time"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
	"tidegate.dev/tidegate/store"
)

// maxFailingPods is how many failing pods a view names. It keeps the view small however many fail.
const maxFailingPods = 10

// Target is what a rollout's view needs of the rollout's target. A driver.Snapshot is one.
type Target interface {
	Observe() *rollout.Observation
	Change() driver.Change
}

// Rollout shows a rollout with its target's present counts, and with the commands and resizes that the controller has
// yet to record. Target is nil if it was not read, and then the counts are those of the status.
func Rollout(r *v1alpha1.Rollout, target Target, now time.Time) *store.Rollout {
	var seen *rollout.Observation
	var change driver.Change
	if target == nil {
		change = driver.RecordedChange(r)
	} else {
		change = target.Change()
		seen = target.Observe()
	}
	spec := &r.Spec
	status := rollout.Preview(r, seen, now)
	view := &store.Rollout{
		Namespace:               r.Namespace,
		Name:                    r.Name,
		UID:                     string(r.UID),
		ResourceVersion:         r.ResourceVersion,
		Generation:              r.Generation,
		Target:                  targetOf(spec.Target),
		Images:                  change.Images,
		PreviousImages:          change.PreviousImages,
		HasPatch:                spec.Patch != nil,
		BeyondImages:            change.BeyondImages,
		UndoOf:                  spec.UndoOf,
		ImagesOnly:              spec.ImagesOnly,
		Restart:                 spec.Restart,
		RetryOf:                 spec.RetryOf,
		Supersede:               spec.Supersede,
		MaxSurge:                intOrPercent(spec.MaxSurge),
		MaxUnavailable:          intOrPercent(spec.MaxUnavailable),
		ProgressDeadlineSeconds: spec.ProgressDeadlineSeconds,
		OnFailure:               store.FailurePolicy(spec.OnFailure),
		Prewarm:                 spec.Prewarm,
		KeepWarm:                spec.KeepWarm,
		Phase:                   store.Phase(status.Phase),
		Reason:                  status.Reason,
		Message:                 status.Message,
		Cause:                   rollout.MainCause(&status),
		Remarks:                 rollout.Remarks(spec, &status),
		CurrentBatch:            status.CurrentBatch,
		Replicas:                status.Replicas,
		UpdatedReplicas:         status.UpdatedReplicas,
		UpdatedReadyReplicas:    status.UpdatedReadyReplicas,
		ObservedSpecHash:        status.ObservedSpecHash,
		Promoted:                status.Promoted,
		SupersededBy:            status.SupersededBy,
		Batches:                 []store.Batch{},
		History:                 history(status.History),
		Conditions:              conditions(status.Conditions),
		CreatedAt:               r.CreationTimestamp.UTC(),
		StartedAt:               utc(status.StartedAt),
		FinishedAt:              utc(status.FinishedAt),
	}
	addOrigin(view, r)
	addRules(view, &status)
	addTraffic(view, r)
	addHealth(view, &status, seen, now)
	for i := range min(len(status.Batches), len(spec.Batches)) {
		view.Batches = append(view.Batches, batch(&spec.Batches[i], &status.Batches[i]))
		addAwaited(&view.Batches[i], &status, &status.Batches[i])
	}
	return view
}

// addOrigin fills in where the rollout, its plan and its two templates come from.
func addOrigin(view *store.Rollout, r *v1alpha1.Rollout) {
	view.Group = r.Spec.Group
	view.Source = store.SourceAPI
	if r.Spec.TemplateChange != "" {
		view.Source = store.SourceTemplateChange
	}
	if namespace, name, isKey := strings.Cut(r.Annotations[v1alpha1.AnnotationPolicy], "/"); isKey {
		view.Policy = name
		view.PolicyNamespace = namespace
	}
	// The history's first entry is the creation. Unlike spec.reason, it cannot be edited afterwards.
	if len(view.History) > 0 {
		view.CreationReason = view.History[0].Reason
	}
	view.Labels = make(map[string]string, len(r.Spec.Labels))
	for key, value := range r.Spec.Labels {
		view.Labels[key] = string(value)
	}
	if r.Spec.ToRevision != 0 {
		view.ToRevision = new(r.Spec.ToRevision)
	}
	if claim := r.Status.Claim; claim != nil {
		view.StableRevision = claim.StableRevision
	}
}

// addHealth fills in how the target's pods are doing. Seen is nil if the target was not read.
func addHealth(view *store.Rollout, status *v1alpha1.RolloutStatus, seen *rollout.Observation, now time.Time) {
	view.ReadyReplicas = status.ReadyReplicas
	view.Blocked = status.Blocked
	view.Failing = []store.FailingPod{}
	if left := status.LeftOut; left != nil {
		view.LeftOut = &store.LeftOut{Replicas: left.Replicas, Causes: append([]string{}, left.Causes...)}
		for _, node := range left.Nodes {
			view.LeftOut.Nodes = append(
				view.LeftOut.Nodes,
				store.LeftOutNode{Name: node.Name, Reason: string(node.Reason)},
			)
		}
	}
	if seen == nil || status.Outcome != nil {
		return
	}
	failing := rollout.Failing(status, seen, now)
	view.ReadyReplicas = new(seen.Ready)
	view.FailingReplicas = int32(len(failing))
	for _, pod := range failing[:min(len(failing), maxFailingPods)] {
		view.Failing = append(view.Failing,
			store.FailingPod{Name: pod.Pod, Updated: pod.Updated, Cause: pod.Cause, Message: pod.Detail})
	}
}

func batch(plan *v1alpha1.Batch, record *v1alpha1.BatchStatus) store.Batch {
	view := store.Batch{
		Index:          record.Index,
		Replicas:       *intOrPercent(&plan.Replicas),
		NodeSelector:   plan.NodeSelector,
		Weight:         plan.Weight,
		Match:          matches(plan.Match),
		TargetReplicas: record.TargetReplicas,
		State:          store.BatchState(record.State),
		Gate:           store.Gate(record.Gate),
		Pause:          plan.Pause,
		BakeSeconds:    plan.BakeSeconds,
		Checks:         []store.Check{},
		Approvals:      approvals(record.Approvals),
		StartedAt:      utc(record.StartedAt),
		FinishedAt:     utc(record.FinishedAt),
	}
	if record.BakeStartedAt != nil {
		view.BakeEndsAt = new(record.BakeStartedAt.Add(time.Duration(plan.BakeSeconds) * time.Second).UTC())
	}
	for i := range plan.Checks {
		view.Checks = append(view.Checks, check(&plan.Checks[i], record))
	}
	return view
}

// check shows one of a batch's checks with its runs.
func check(spec *v1alpha1.Check, record *v1alpha1.BatchStatus) store.Check {
	view := store.Check{
		Name:             spec.Name,
		HTTP:             (*store.HTTPCheck)(spec.HTTP),
		Prometheus:       (*store.PrometheusCheck)(spec.Prometheus),
		IntervalSeconds:  spec.IntervalSeconds,
		TimeoutSeconds:   spec.TimeoutSeconds,
		FailureThreshold: spec.FailureThreshold,
	}
	for _, run := range record.Checks {
		if run.Name == spec.Name {
			view.Verdict = store.Verdict(run.Verdict)
			view.Message = run.Message
			view.At = new(run.At.UTC())
			view.Failures = run.Failures
		}
	}
	var results []store.CheckResult
	for _, result := range record.CheckResults {
		if result.Check == spec.Name {
			verdict := store.Verdict(result.Verdict)
			results = append(results, store.CheckResult{At: result.At.UTC(), Verdict: verdict, Value: result.Value})
		}
	}
	if len(results) > 0 {
		view.Results = &results
	}
	return view
}

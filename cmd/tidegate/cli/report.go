package cli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"tidegate.dev/tidegate/store"
)

const (
	barWidth = 20
	// maxNotedEntries keeps a report within a terminal, where a watch must be able to redraw it.
	maxNotedEntries = 8
)

func rolloutTable(w io.Writer, views []*store.Rollout) {
	row(w, "NAMESPACE", "NAME", "TARGET", "PHASE", "REASON", "READY", "AGE")
	for _, r := range views {
		row(w, r.Namespace, r.Name, targetText(r.Target), r.Phase, r.Reason, readyPods(r),
			duration.HumanDuration(time.Since(r.CreatedAt)))
	}
}

func rolloutReport(w io.Writer, r *store.Rollout) {
	row(w, fmt.Sprintf("Rollout %s/%s of %s", r.Namespace, r.Name, targetText(r.Target)))
	if origin := originOf(r); origin != "" {
		row(w, "  "+origin)
	}
	for _, change := range imageChanges(r.PreviousImages, r.Images) {
		row(w, "  "+change)
	}
	if r.Traffic != nil {
		row(w, fmt.Sprintf("  Traffic: %s; %s", routeText(r.Traffic), weightText(r)))
	}
	for _, batch := range r.Batches {
		step := formatBatch(batch.Replicas, batch.BakeSeconds, batch.Pause)
		step += formatRequests(batch.Weight, batch.Match)
		batchRow(w, r, &batch, step+formatNodeSelector(batch.NodeSelector))
	}
	statusReport(w, r)
	if r.Changes != nil {
		changeReport(w, r.Changes)
	}
}

// imageChanges has a text such as "app: web:v1 -> web:v2" for each new image.
func imageChanges(previous, next map[string]string) (changes []string) {
	for _, container := range slices.Sorted(maps.Keys(next)) {
		from := cmp.Or(previous[container], "none")
		changes = append(changes, fmt.Sprintf("%s: %s -> %s", container, from, next[container]))
	}
	return changes
}

// batchRow shows a batch's progress beside the text of its plan.
func batchRow(w io.Writer, r *store.Rollout, batch *store.Batch, plan string) {
	var ready int32
	if batch.State != store.BatchPending {
		ready = min(r.UpdatedReadyReplicas, batch.TargetReplicas)
	}
	row(w, fmt.Sprint("  batch ", batch.Index), plan,
		progressBar(ready, batch.TargetReplicas), fraction(ready, batch.TargetReplicas), batchState(batch))
}

// statusReport is the end of the report of a rollout or a group.
func statusReport(w io.Writer, r *store.Rollout) {
	recordReport(w, r)
	for _, pod := range r.Failing {
		row(w, strings.TrimSpace(fmt.Sprintf("Failing: %s: %s %s", pod.Name, pod.Cause, pod.Message)))
	}
	if more := int(r.FailingReplicas) - len(r.Failing); more > 0 {
		row(w, fmt.Sprintf("Failing: %d more", more))
	}
	row(w, fmt.Sprintf("%s: %s", r.Phase, r.Message))
}

// batchState adds who has approved a batch, and how many more must.
func batchState(batch *store.Batch) string {
	var actors []string
	for _, approval := range batch.Approvals {
		actors = append(actors, approval.Actor)
	}
	text := string(batch.State)
	if len(actors) > 0 {
		text += ", approved by " + strings.Join(actors, " and ")
	}
	if batch.ApprovalsNeeded > 1 || (batch.ApprovalsNeeded > 0 && len(actors) > 0) {
		text += ", needs " + approvalCount(batch.ApprovalsNeeded)
	}
	return text
}

// recordReport shows the labels and the rules, the latest reasons and overrides, and a freeze.
func recordReport(w io.Writer, r *store.Rollout) {
	for _, key := range slices.Sorted(maps.Keys(r.Labels)) {
		row(w, fmt.Sprintf("Label: %s=%s", key, r.Labels[key]))
	}
	for _, applied := range r.Rules {
		row(w, fmt.Sprintf("Rules of %s: %s", applied.Policy, rulesText(&applied.Rules)))
	}
	noted := slices.DeleteFunc(slices.Clone(r.History), func(entry store.HistoryEntry) bool {
		return entry.Reason == "" && entry.Override == nil
	})
	if earlier := len(noted) - maxNotedEntries; earlier > 0 {
		row(w, fmt.Sprintf("History: %d earlier; see `tidegate history`", earlier))
		noted = noted[earlier:]
	}
	for _, entry := range noted {
		if entry.Approval {
			entry.Action = "approve"
		}
		row(w, fmt.Sprintf("History: %s by %s: %s", entry.Action, entry.Actor, entryDetails(&entry)))
	}
	if freeze := r.Freeze; freeze != nil {
		row(w, fmt.Sprintf("Freeze: %s of %s, until %s", freeze.Name, freeze.Policy, freeze.Until.Format(time.RFC3339)))
	}
}

// originOf says what a rollout's images do not: where its template and its plan come from. It may be empty.
func originOf(r *store.Rollout) string {
	var sentences []string
	switch {
	case r.Source == store.SourceTemplateChange:
		sentences = append(sentences, "A change of the pod template started it.")
	case r.Restart:
		sentences = append(sentences, "It restarts the pods.")
	case r.ToRevision != nil:
		sentences = append(sentences, fmt.Sprintf("It moves to revision %d.", *r.ToRevision))
	case r.RetryOf != "":
		sentences = append(sentences, "It tries the template of "+r.RetryOf+" again.")
	}
	if r.Group != "" {
		sentences = append(sentences, "It is a member of group "+r.Group+", which steers it.")
	}
	if r.Policy != "" {
		sentences = append(sentences, "Its plan is from policy "+r.PolicyNamespace+"/"+r.Policy+".")
	}
	return strings.Join(sentences, " ")
}

// changeReport lists the fields that a dry run would change. Only an admin is sent their values.
func changeReport(w io.Writer, changes []store.FieldChange) {
	if len(changes) == 0 {
		row(w, "No field would change.")
		return
	}
	row(w, "These fields would change:")
	for _, change := range changes {
		var values []string
		for _, value := range []*string{change.From, change.To} {
			if value != nil {
				values = append(values, strconv.Quote(*value))
			}
		}
		line := fmt.Sprintf("  %-7s %s", strings.ToLower(string(change.Action)), change.Path)
		if len(values) > 0 {
			line += ": " + strings.Join(values, " -> ")
		}
		row(w, line)
	}
}

func progressBar(part, whole int32) string {
	filled := int(part * barWidth / max(whole, 1))
	return "[" + strings.Repeat("#", filled) + strings.Repeat(".", barWidth-filled) + "]"
}

// readyPods counts the new pods while a rollout is heading for them, and otherwise all of the target's.
func readyPods(r *store.Rollout) string {
	switch {
	case r.Phase != store.PhaseRollingBack && r.Phase != store.PhaseRolledBack && r.Phase != store.PhaseFailed:
		return fraction(r.UpdatedReadyReplicas, r.Replicas)
	case r.ReadyReplicas == nil:
		return fmt.Sprintf("?/%d", r.Replicas)
	default:
		return fraction(*r.ReadyReplicas, r.Replicas)
	}
}

// progressLine is for a log, where nothing can be redrawn.
func progressLine(r *store.Rollout) string {
	progress := readyPods(r) + " ready"
	if r.Traffic != nil {
		progress += ", " + weightText(r)
	}
	return Plain(fmt.Sprintf("%s %s, %s: %s", r.Name, r.Phase, progress, r.Message))
}

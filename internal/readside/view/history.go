package view

import (
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
)

// ActionApprove is the action of a record whose entry is an approval. A rollout's own history calls it resume.
const ActionApprove = "approve"

// HistoryRecords shows a rollout's history as a part of the history of all rollouts, oldest first.
func HistoryRecords(r *store.Rollout) []store.HistoryRecord {
	records := make([]store.HistoryRecord, len(r.History))
	for i, entry := range r.History {
		records[i] = store.HistoryRecord{
			Namespace:    r.Namespace,
			Rollout:      r.Name,
			Target:       r.Target,
			Images:       r.Images,
			Labels:       r.Labels,
			HistoryEntry: asRecorded(entry),
		}
	}
	return records
}

// GroupRecord shows an entry of a group's history as a part of the history of all rollouts, with one of its members.
func GroupRecord(g *store.RolloutGroup, member *store.GroupMember, entry store.HistoryEntry) store.HistoryRecord {
	return store.HistoryRecord{
		Namespace:    g.Namespace,
		Group:        g.Name,
		Rollout:      member.Rollout,
		Target:       member.Target,
		Images:       member.Images,
		Labels:       g.Labels,
		HistoryEntry: asRecorded(entry),
	}
}

func asRecorded(entry store.HistoryEntry) store.HistoryEntry {
	if entry.Approval {
		entry.Action = ActionApprove
	}
	return entry
}

func history(stored []v1alpha1.HistoryEntry) []store.HistoryEntry {
	views := make([]store.HistoryEntry, len(stored))
	for i, entry := range stored {
		views[i] = store.HistoryEntry{
			At:       entry.At.UTC(),
			Actor:    entry.Actor,
			Action:   entry.Action,
			Batch:    entry.Batch,
			Message:  entry.Message,
			Reason:   entry.Reason,
			Approval: isApproval(&entry),
			Override: override(entry.Override),
		}
		if resize := entry.Resize; resize != nil {
			views[i].Resize = &store.PlanChange{Before: summaries(resize.Before), After: summaries(resize.After)}
		}
	}
	return views
}

// isApproval also knows the entries of releases that had no field for it. There, only a resume that approved a gate
// has a batch and no message.
func isApproval(entry *v1alpha1.HistoryEntry) bool {
	isPlainResume := entry.Action == string(v1alpha1.ActionResume) && entry.Message == "" && entry.Override == nil
	return entry.Approval || (isPlainResume && entry.Batch != nil)
}

func summaries(stored []v1alpha1.BatchSummary) []store.BatchSummary {
	views := make([]store.BatchSummary, len(stored))
	for i, batch := range stored {
		views[i] = store.BatchSummary{
			Replicas:     *intOrPercent(&batch.Replicas),
			NodeSelector: batch.NodeSelector,
			Weight:       batch.Weight,
			MatchHeaders: batch.MatchHeaders,
			Pause:        batch.Pause,
			BakeSeconds:  batch.BakeSeconds,
			Checks:       append([]string{}, batch.Checks...),
			Members:      shares(v1alpha1.DecodeShares(batch.Replicas)),
		}
	}
	return views
}

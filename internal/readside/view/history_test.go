package view

import (
	"testing"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
)

func TestApprovalsAreToldFromOtherResumes(t *testing.T) {
	batch := new(int32(1))
	for name, c := range map[string]struct {
		entry v1alpha1.HistoryEntry
		want  string
	}{
		"an approval":             {v1alpha1.HistoryEntry{Action: "resume", Batch: batch, Approval: true}, "approve"},
		"one of an older release": {v1alpha1.HistoryEntry{Action: "resume", Batch: batch}, "approve"},
		"the end of a pause":      {v1alpha1.HistoryEntry{Action: "resume"}, "resume"},
		"one that was ignored": {
			v1alpha1.HistoryEntry{Action: "resume", Batch: batch, Message: "Ignored."}, "resume",
		},
		"another action's batches": {v1alpha1.HistoryEntry{Action: "start", Batch: batch}, "start"},
		"the override of a freeze": {
			v1alpha1.HistoryEntry{Action: "resume", Batch: batch, Override: &v1alpha1.RuleOverride{}}, "resume",
		},
	} {
		rollout := &store.Rollout{History: history([]v1alpha1.HistoryEntry{c.entry})}
		if got := HistoryRecords(rollout)[0].Action; got != c.want || rollout.History[0].Action != c.entry.Action {
			t.Errorf("%s is %s in the history of all, and %s in its own", name, got, rollout.History[0].Action)
		}
	}
}

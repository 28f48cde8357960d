package rollout

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

const (
	maxHistory = 200
	maxResizes = 16

	actorController = "tidegate"
	// actorUnknown stands for a write straight to Kubernetes, whose audit log knows the author.
	actorUnknown = "kubernetes"
)

// The actions in a history, besides the commands.
const (
	actionCreate   = "create"
	actionResize   = "resize"
	actionDelete   = "delete"
	actionStart    = "start"
	actionWait     = "wait"
	actionFail     = "fail"
	actionRollBack = "rollback"
	actionFinish   = "finish"
)

// record appends to the history. When it is full, the oldest entry after the creation goes.
func record(status *v1alpha1.RolloutStatus, entry v1alpha1.HistoryEntry) {
	if len(status.History) >= maxHistory {
		status.History = slices.Delete(status.History, 1, 2)
	}
	status.History = append(status.History, entry)
}

func recordCreation(rollout *v1alpha1.Rollout, status *v1alpha1.RolloutStatus) {
	if len(status.History) > 0 {
		return
	}
	entry := v1alpha1.HistoryEntry{At: rollout.CreationTimestamp, Action: actionCreate,
		Actor: cmp.Or(rollout.Annotations[v1alpha1.AnnotationCreatedBy], actorUnknown)}
	if rollout.Spec.UndoOf != "" {
		entry.Message = "Undoes " + rollout.Spec.UndoOf + "."
	}
	if rollout.Spec.RetryOf != "" {
		entry.Message = "Tries the template again that " + rollout.Spec.RetryOf + " rejected."
	}
	if rollout.Spec.TemplateChange != "" {
		entry.Message = "Changed the pod template."
	}
	record(status, entry)
}

func commandEntry(command v1alpha1.Command, now time.Time) v1alpha1.HistoryEntry {
	return v1alpha1.HistoryEntry{At: *cmp.Or(command.At, stamp(now)), Actor: cmp.Or(command.Actor, actorUnknown),
		Action: string(command.Action), Batch: command.Batch}
}

// A resize is signed in an annotation, not in spec.commands, so that resizing can never fill the
// list that a later resume needs.
type resize struct {
	Generation int64       `json:"generation"`
	Actor      string      `json:"actor"`
	At         metav1.Time `json:"at"`
}

// unrecordedResizes returns the signatures that the history does not hold yet.
func unrecordedResizes(rollout *v1alpha1.Rollout) []resize {
	var resizes []resize
	text := rollout.Annotations[v1alpha1.AnnotationResizes]
	if rollout.Generation == rollout.Status.ObservedGeneration || json.Unmarshal([]byte(text), &resizes) != nil {
		return nil
	}
	isRecorded := func(r resize) bool { return r.Generation <= rollout.Status.ObservedGeneration || r.At.IsZero() }
	return slices.DeleteFunc(resizes, isRecorded)
}

func signResize(rollout *v1alpha1.Rollout, actor string, now time.Time) {
	latest := resize{Generation: rollout.Generation + 1, Actor: actor, At: *stamp(now)}
	resizes := append(unrecordedResizes(rollout), latest)
	text, _ := json.Marshal(resizes[max(0, len(resizes)-maxResizes):]) // Numbers, strings and times always marshal.
	metav1.SetMetaDataAnnotation(&rollout.ObjectMeta, v1alpha1.AnnotationResizes, string(text))
}

func recordResizes(rollout *v1alpha1.Rollout, status *v1alpha1.RolloutStatus, planChanged bool, now time.Time) {
	resizes := unrecordedResizes(rollout)
	if planChanged && len(resizes) == 0 {
		resizes = []resize{{Actor: actorUnknown, At: *stamp(now)}}
	}
	for _, r := range resizes {
		record(status, v1alpha1.HistoryEntry{At: r.At, Actor: r.Actor, Action: actionResize})
	}
}

package rollout

import (
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// SignDeletion asks the controller to delete a rollout that is under rules. If people deleted it themselves, their
// override would reach no history, and so no notification.
func SignDeletion(rollout *v1alpha1.Rollout, signature v1alpha1.Signature) {
	text, _ := json.Marshal(signature) // Strings and times always marshal.
	metav1.SetMetaDataAnnotation(&rollout.ObjectMeta, v1alpha1.AnnotationDeletion, string(text))
}

// Deletion returns the signature of a rollout that is to be deleted once it has ended, or nil.
func Deletion(rollout *v1alpha1.Rollout) *v1alpha1.Signature {
	var signature v1alpha1.Signature
	text := rollout.Annotations[v1alpha1.AnnotationDeletion]
	if text == "" || json.Unmarshal([]byte(text), &signature) != nil || signature.At.IsZero() {
		return nil
	}
	return &signature
}

// RecordDeletion adds a deletion to a history, unless that has it. It reports whether it has added it.
func RecordDeletion(status *v1alpha1.RolloutStatus, signature *v1alpha1.Signature) bool {
	isDeletion := func(entry v1alpha1.HistoryEntry) bool {
		return entry.Action == actionDelete && entry.Actor == signature.Actor
	}
	if slices.ContainsFunc(status.History, isDeletion) {
		return false
	}
	record(status, v1alpha1.HistoryEntry{
		At:       signature.At,
		Actor:    signature.Actor,
		Action:   actionDelete,
		Reason:   signature.Reason,
		Override: signature.Override,
	})
	return true
}

package rollout

import (
	"encoding/json"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

const (
	maxResizes = 16
	// maxResizesBytes leaves most of Kubernetes' 256 KiB for annotations to others.
	maxResizesBytes = 64 << 10
	// maxRecordedBatches bounds the batches in all the resizes of a history. It fits two of the longest plans.
	maxRecordedBatches = 4 * v1alpha1.MaxBatches
	bytesOfABatch      = 256
)

// A resize is signed in an annotation, not in spec.commands, so that resizing can never fill the
// list that a later resume needs.
type resize struct {
	Generation int64 `json:"generation"`
	v1alpha1.Signature
	// PlanHash ties an override to the plan that it was given for.
	PlanHash string `json:"planHash,omitempty"`
	// Batches are the new ones. They are kept only while there is room.
	Batches []v1alpha1.BatchSummary `json:"batches,omitempty"`
}

// SignResize records who has given a stored rollout the plan that it has now, for its history.
func SignResize(rollout *v1alpha1.Rollout, signature v1alpha1.Signature) {
	latest := resize{Generation: rollout.Generation + 1, Signature: signature}
	latest.Batches = batchSummaries(rollout.Spec.Batches)
	if signature.Override != nil {
		latest.PlanHash = planHash(&rollout.Spec)
	}
	resizes := append(unrecordedResizes(rollout), latest)
	for len(resizes) > maxResizes {
		// As in a history, overrides go last.
		oldest := max(0, slices.IndexFunc(resizes[:len(resizes)-1], func(r resize) bool { return r.Override == nil }))
		resizes = slices.Delete(resizes, oldest, oldest+1)
	}
	text, _ := json.Marshal(resizes) // Numbers, strings and times always marshal.
	for i := 0; i < len(resizes) && len(text) > maxResizesBytes; i++ {
		resizes[i].Batches = nil
		text, _ = json.Marshal(resizes)
	}
	metav1.SetMetaDataAnnotation(&rollout.ObjectMeta, v1alpha1.AnnotationResizes, string(text))
}

func planHash(spec *v1alpha1.RolloutSpec) string { return hashOf(spec.Plan()) }

func signedResizes(rollout *v1alpha1.Rollout) (resizes []resize) {
	text := rollout.Annotations[v1alpha1.AnnotationResizes]
	if text == "" || json.Unmarshal([]byte(text), &resizes) != nil {
		return nil
	}
	return resizes
}

// unrecordedResizes returns the signatures that the history does not hold yet.
func unrecordedResizes(rollout *v1alpha1.Rollout) []resize {
	if rollout.Generation == rollout.Status.ObservedGeneration {
		return nil
	}
	isRecorded := func(r resize) bool { return r.Generation <= rollout.Status.ObservedGeneration || r.At.IsZero() }
	return slices.DeleteFunc(signedResizes(rollout), isRecorded)
}

// recordResizes adds an entry for each resize since the last status, with the batches before and after it.
func recordResizes(rollout *v1alpha1.Rollout, status *v1alpha1.RolloutStatus, planChanged bool, now time.Time) {
	resizes := unrecordedResizes(rollout)
	before := status.ObservedBatches
	status.ObservedBatches = batchSummaries(rollout.Spec.Batches)
	endsUnsigned := planChanged
	if len(resizes) > 0 {
		signed := resizes[len(resizes)-1].Batches
		endsUnsigned = signed != nil && !equality.Semantic.DeepEqual(signed, status.ObservedBatches)
	}
	if endsUnsigned {
		resizes = append(resizes, resize{Signature: v1alpha1.Signature{Actor: actorUnknown, At: *stamp(now)}})
	}
	for i, r := range resizes {
		after := r.Batches
		if i == len(resizes)-1 {
			after = status.ObservedBatches
		}
		entry := signedEntry(status, actionResize, r.Signature)
		entry.Resize = &v1alpha1.PlanChange{Before: before, After: after}
		record(status, entry)
		before = after
	}
	if len(resizes) > 0 {
		dropOldPlans(status.History)
	}
}

func dropOldPlans(history []v1alpha1.HistoryEntry) {
	kept := 0
	for i, entry := range slices.Backward(history) {
		if entry.Resize == nil {
			continue
		}
		for _, b := range slices.Concat(entry.Resize.Before, entry.Resize.After) {
			kept += 1 + len(b.Replicas.StrVal)/bytesOfABatch // A group's batch lists its members there.
		}
		if kept > maxRecordedBatches {
			history[i].Resize = nil
		}
	}
}

func batchSummaries(batches []v1alpha1.Batch) []v1alpha1.BatchSummary {
	summaries := make([]v1alpha1.BatchSummary, len(batches))
	for i := range batches {
		summaries[i] = batches[i].Summary()
	}
	return summaries
}

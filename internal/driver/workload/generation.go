package workload

import (
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// HoldBackGeneration keeps a status from saying that it describes the workload's latest spec. That is the one sign
// which Helm, kstatus and kubectl all wait on. An annotation gets the true value.
func HoldBackGeneration(workload metav1.Object, observed *int64) {
	if *observed < workload.GetGeneration() {
		return
	}
	truth := labels.Set{v1alpha1.AnnotationObservedGeneration: strconv.FormatInt(*observed, 10)}
	workload.SetAnnotations(labels.Merge(workload.GetAnnotations(), truth))
	*observed = workload.GetGeneration() - 1
}

// ObservedGeneration returns the true value of a workload's status.observedGeneration.
func ObservedGeneration(workload metav1.Object, inStatus int64) int64 {
	noted, err := strconv.ParseInt(workload.GetAnnotations()[v1alpha1.AnnotationObservedGeneration], 10, 64)
	// HoldBackGeneration leaves the status one behind. Any other note is outdated, or a copy from a ReplicaSet.
	if err != nil || noted != inStatus+1 || workload.GetLabels()[v1alpha1.LabelIntercept] == "" {
		return inStatus
	}
	return noted
}

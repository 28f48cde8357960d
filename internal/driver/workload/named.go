package workload

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// NamedSpec returns what the manifest behind a write to a held workload says, as far as the write shows that: all of
// the spec for a replace, and the new record of a client-side apply. A value there may equal ours by chance.
func NamedSpec[Spec any](sent, stored metav1.Object, sentSpec *Spec) *Spec {
	if sent.GetLabels()[v1alpha1.LabelIntercept] == "" && sent.GetAnnotations()[v1alpha1.AnnotationHold] == "" {
		return sentSpec
	}
	var manifest struct {
		Spec Spec `json:"spec"`
	}
	const key = corev1.LastAppliedConfigAnnotation
	if record := sent.GetAnnotations()[key]; record != stored.GetAnnotations()[key] {
		_ = json.Unmarshal([]byte(record), &manifest) // A record that cannot be read names nothing.
	}
	return &manifest.Spec
}

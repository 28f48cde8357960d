package target

import (
	"encoding/json"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/internal/ownership"
)

// borrowed is the fields of a workload's spec that a rollout steers, under their own names.
type borrowed struct {
	Paused                  bool                              `json:"paused,omitempty"`
	MinReadySeconds         int32                             `json:"minReadySeconds,omitempty"`
	ProgressDeadlineSeconds *int32                            `json:"progressDeadlineSeconds,omitempty"`
	Strategy                *appsv1.DeploymentStrategy        `json:"strategy,omitempty"`
	UpdateStrategy          *appsv1.StatefulSetUpdateStrategy `json:"updateStrategy,omitempty"`
	// NoHistory is true for a Deployment whose revisionHistoryLimit is 0.
	NoHistory bool `json:"noHistory,omitempty"`
}

// hold is the record on a held workload. It is enough to hand the workload back without its Rollout.
type hold struct {
	Rollout types.UID `json:"rollout"`
	// Previous is the template to go back to. Once it has been put back, it is as kube-apiserver stored it then.
	Previous corev1.PodTemplateSpec `json:"previous"`
	// PreviousRevision is a StatefulSet's name for Previous.
	PreviousRevision string   `json:"previousRevision,omitempty"`
	Original         borrowed `json:"original"`
	// Applied is what we last wrote, so a difference is someone else's change. It is nil if the
	// record was lost and rebuilt.
	Applied  *borrowed `json:"applied,omitempty"`
	Reverted bool      `json:"reverted,omitempty"`
	Unready  int32     `json:"unready,omitempty"`
	// Generation is the one that our last write gave the workload. Any annotation raises a
	// Deployment's own, so on a busy one status.observedGeneration may never be seen to catch up.
	Generation int64 `json:"generation,omitempty"`
	// Owners is who managed the fields that the rollout writes. The first format has none.
	Owners ownership.Entries `json:"owners,omitempty"`
	// Rewritten is true once admission has changed the template in one of our writes after the claim.
	Rewritten bool `json:"rewritten,omitempty"`
	// HandedBack is true once the spec is the workload's own again, and only its ownership is left to restore.
	HandedBack bool `json:"handedBack,omitempty"`
}

var (
	holds     parsed[hold]
	templates parsed[corev1.PodTemplateSpec]
	originals parsed[borrowed]
)

// readHold returns nil unless the object has a whole record of that rollout. The record must not be changed.
func readHold(object metav1.Object, rollout types.UID) *hold {
	if h, err := holds.of(
		[]byte(object.GetAnnotations()[v1alpha1.AnnotationHold]),
	); err == nil &&
		h.Rollout == rollout {
		return h
	}
	return nil
}

// holdFromClaim rebuilds a record from the Rollout's own copy, and returns the new template too. Neither must be changed.
func holdFromClaim(r *v1alpha1.Rollout) (*hold, *corev1.PodTemplateSpec, error) {
	claim := r.Status.Claim
	previous, previousErr := templates.of(claim.Previous.Raw)
	next, nextErr := templates.of(claim.Next.Raw)
	original, err := originals.of(claim.Borrowed.Raw)
	if err = errors.Join(previousErr, nextErr, err); err != nil {
		err = fmt.Errorf("status.claim: %w", err)
	}
	return &hold{Rollout: r.UID, Unready: claim.Unready, Previous: *previous, Original: *original}, next, err
}

// claimedTemplates returns nil for both if the rollout has no claim.
func claimedTemplates(r *v1alpha1.Rollout) (previous, next *corev1.PodTemplateSpec, err error) {
	if r.Status.Claim == nil {
		return nil, nil, nil
	}
	h, next, err := holdFromClaim(r)
	return &h.Previous, next, err
}

func (h *hold) claim(target types.UID, next *corev1.PodTemplateSpec) *v1alpha1.Claim {
	return &v1alpha1.Claim{
		TargetUID: string(target),
		Previous:  raw(&h.Previous),
		Next:      raw(next),
		Borrowed:  raw(&h.Original),
		Unready:   h.Unready,
	}
}

func mark(object metav1.Object, by *v1alpha1.Rollout, record []byte) {
	object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{v1alpha1.LabelHold: string(by.UID)}))
	object.SetAnnotations(
		labels.Merge(
			object.GetAnnotations(),
			labels.Set{v1alpha1.AnnotationHeldBy: by.Name, v1alpha1.AnnotationHold: string(record)},
		),
	)
}

// setHold returns the write that puts a rollout's record on a sidecar set or a placement, or nil if it is there.
func setHold(object client.Object, by *v1alpha1.Rollout, record any) Write {
	text := raw(record).Raw
	if string(text) == object.GetAnnotations()[v1alpha1.AnnotationHold] &&
		object.GetLabels()[v1alpha1.LabelHold] == string(by.UID) {
		return nil
	}
	edited := object.DeepCopyObject().(client.Object)
	mark(edited, by, text)
	return patchUnchanged(object, edited)
}

func unmark(meta *metav1.ObjectMeta) {
	delete(meta.Labels, v1alpha1.LabelHold)
	delete(meta.Annotations, v1alpha1.AnnotationHeldBy)
	delete(meta.Annotations, v1alpha1.AnnotationHold)
}

func raw(value any) runtime.RawExtension {
	text, _ := json.Marshal(value) // Kubernetes' types always marshal.
	return runtime.RawExtension{Raw: text}
}

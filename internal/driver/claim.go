package driver

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// Templates is the two ends of a rollout. Either is nil where it cannot be known, and neither must be changed.
//
// A kind that has no pod template puts its images into that form, so that a claim looks the same for every kind.
type Templates struct{ Previous, Next *corev1.PodTemplateSpec }

// ClaimedTemplates returns the templates in a rollout's status.claim, which are nil if it has none.
func ClaimedTemplates(r *v1alpha1.Rollout) (Templates, error) {
	claim := r.Status.Claim
	if claim == nil {
		return Templates{}, nil
	}
	previous, err := Decode[corev1.PodTemplateSpec](string(claim.Previous.Raw))
	if err != nil {
		return Templates{}, fmt.Errorf("status.claim: %w", err)
	}
	next, err := Decode[corev1.PodTemplateSpec](string(claim.Next.Raw))
	if err != nil {
		return Templates{}, fmt.Errorf("status.claim: %w", err)
	}
	return Templates{Previous: previous, Next: next}, nil
}

// Claim returns the record for a rollout's status, with nothing borrowed. Unready is how many pods were not ready
// when the rollout began: a rollback does not wait for those.
func (t Templates) Claim(target types.UID, unready int32) *v1alpha1.Claim {
	return &v1alpha1.Claim{
		TargetUID: string(target),
		Previous:  Encode(t.Previous),
		Next:      Encode(t.Next),
		Borrowed:  Encode(struct{}{}),
		Unready:   unready,
	}
}

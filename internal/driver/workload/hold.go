package workload

import (
	"fmt"
	"math"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/kube/ownership"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// unknownGeneration stands in a hold whose write could not know which generation it would make. No status counts as
// current until noteGeneration has replaced it.
const unknownGeneration = math.MaxInt64

// Borrowed is the fields of a workload's spec that a rollout steers, under their own names. Each kind uses some.
// It is stored, in holds and in claims.
type Borrowed struct {
	Paused                  bool                              `json:"paused,omitempty"`
	MinReadySeconds         int32                             `json:"minReadySeconds,omitempty"`
	ProgressDeadlineSeconds *int32                            `json:"progressDeadlineSeconds,omitempty"`
	Strategy                *appsv1.DeploymentStrategy        `json:"strategy,omitempty"`
	UpdateStrategy          *appsv1.StatefulSetUpdateStrategy `json:"updateStrategy,omitempty"`
	// NoHistory is true for a Deployment whose revisionHistoryLimit is 0.
	NoHistory bool `json:"noHistory,omitempty"`
}

// Hold is the record in a held workload's annotation. It is enough to hand the workload back without its Rollout.
type Hold struct {
	Rollout types.UID `json:"rollout"`
	// Previous is the template to go back to. Once it has been put back, it is as kube-apiserver stored it then.
	Previous corev1.PodTemplateSpec `json:"previous"`
	// PreviousRevision is a StatefulSet's name for Previous.
	PreviousRevision string `json:"previousRevision,omitempty"`
	// Original is the values to hand back.
	Original Borrowed `json:"original"`
	// Applied is the values that we last wrote, so a difference is someone else's change. It is nil if the
	// annotation was lost, and the hold has been rebuilt from the rollout's claim.
	Applied *Borrowed `json:"applied,omitempty"`
	// Reverted is true while Previous is the template in place.
	Reverted bool `json:"reverted,omitempty"`
	// Unready is how many pods were not ready when the rollout began.
	Unready int32 `json:"unready,omitempty"`
	// Generation is the one that our last write gave the workload, which its status must have observed. The latest
	// generation would not do: any annotation raises a Deployment's, so a busy one may never be seen to catch up.
	Generation int64 `json:"generation,omitempty"`
	// Owners is who managed the fields that the rollout writes. Holds of the first format have none.
	Owners ownership.Entries `json:"owners,omitempty"`
	// Rewritten is true once admission has changed the template in one of our writes after the claim.
	Rewritten bool `json:"rewritten,omitempty"`
	// HandedBack is true once the spec is the workload's own again, and only its ownership is left to restore.
	HandedBack bool `json:"handedBack,omitempty"`
}

// ReadHold returns a workload's hold, or nil unless that is whole and of the given rollout. It must not be changed.
func ReadHold(workload metav1.Object, rollout types.UID) *Hold {
	hold, err := driver.Decode[Hold](workload.GetAnnotations()[v1alpha1.AnnotationHold])
	if err != nil || hold.Rollout != rollout {
		return nil
	}
	return hold
}

// holdFromClaim rebuilds a hold from the copy in the rollout's status. It returns nil if there is no claim.
func holdFromClaim(r *v1alpha1.Rollout, claimed driver.Templates) (*Hold, error) {
	claim := r.Status.Claim
	if claim == nil {
		return nil, nil
	}
	original, err := driver.Decode[Borrowed](string(claim.Borrowed.Raw))
	if err != nil {
		return nil, fmt.Errorf("status.claim: %w", err)
	}
	return &Hold{Rollout: r.UID, Previous: *claimed.Previous, Original: *original, Unready: claim.Unready}, nil
}

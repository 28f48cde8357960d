package workload

import (
	"fmt"
	"math"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/kruise"
	"tidegate.dev/tidegate/internal/kube/ownership"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// unknownGeneration stands in a hold whose write could not know which generation it would make. No status counts as
// current until noteGeneration has replaced it.
const unknownGeneration = math.MaxInt64

// maxSuperseded bounds Hold.Superseded. A rollout that looks later than that still ends, as TargetChanged.
const maxSuperseded = 16

// Borrowed is the fields of a workload's spec that a rollout steers, under their own names. Each kind uses some.
// It is stored, in holds and in claims.
type Borrowed struct {
	Paused                  bool                              `json:"paused,omitempty"`
	MinReadySeconds         int32                             `json:"minReadySeconds,omitempty"`
	ProgressDeadlineSeconds *int32                            `json:"progressDeadlineSeconds,omitempty"`
	Strategy                *appsv1.DeploymentStrategy        `json:"strategy,omitempty"`
	UpdateStrategy          *appsv1.StatefulSetUpdateStrategy `json:"updateStrategy,omitempty"`
	// DaemonSetStrategy is a DaemonSet's updateStrategy.
	DaemonSetStrategy *appsv1.DaemonSetUpdateStrategy `json:"daemonSetStrategy,omitempty"`
	// Pace and UpdatePolicy are parts of a CloneSet's updateStrategy.
	Pace         *kruise.Pace `json:"pace,omitempty"`
	UpdatePolicy string       `json:"updatePolicy,omitempty"`
	// NoHistory is true for a Deployment whose revisionHistoryLimit is 0.
	NoHistory bool `json:"noHistory,omitempty"`
}

// Hold is the record in a held workload's annotation. It is enough to hand the workload back without its Rollout.
type Hold struct {
	Rollout types.UID `json:"rollout"`
	// Previous is the template to go back to. Once it has been put back, it is as kube-apiserver stored it then.
	Previous corev1.PodTemplateSpec `json:"previous"`
	// PreviousRevision is the value of the revision label on the pods of Previous.
	PreviousRevision string `json:"previousRevision,omitempty"`
	// NextRevision is that of the new template's pods. Only a kind that cannot otherwise tell those from strays while
	// Previous is in place notes it.
	NextRevision string `json:"nextRevision,omitempty"`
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
	// IdleAt is the generation before a write that gave Kubernetes no pod to start or stop. See AwaitedGeneration.
	IdleAt int64 `json:"idleAt,omitempty"`
	// Owners is who managed the fields that the rollout writes. Holds of the first format have none.
	Owners ownership.Entries `json:"owners,omitempty"`
	// Rewritten is true once admission has changed the template in one of our writes after the claim.
	Rewritten bool `json:"rewritten,omitempty"`
	// HandedBack is true once the spec is the workload's own again, and only its ownership is left to restore.
	HandedBack bool `json:"handedBack,omitempty"`

	// Superseded has the IDs of the latest holds that this one has replaced.
	Superseded []types.UID `json:"superseded,omitempty"`
	// Mixed is true if the rollout may have found strays: pods of neither its template nor the previous one.
	Mixed bool `json:"mixed,omitempty"`
	// StableBroken is true if it found that the previous template cannot run, so that no stray is sent back to it.
	StableBroken bool `json:"stableBroken,omitempty"`
	// Traffic names the route that may have a split for the workload.
	Traffic *v1alpha1.Traffic `json:"traffic,omitempty"`

	Interception
}

// Interception is the part of a hold for a workload whose template belongs to whoever applies it.
//
// Such a hold is pending, then live, and then either rejected or handed back. A rejected one is later handed back or
// replaced. Withdrawn turns a pending or live one towards the hand-back. Reverted is apart from all that: it only says
// which template is in the spec just now.
type Interception struct {
	// Plan is set for every such hold. A newer template goes out by it if the workload has lost its policy.
	Plan *v1alpha1.RolloutPlan `json:"plan,omitempty"`
	// Wanted is the template that was last applied, unless that is Previous.
	Wanted *corev1.PodTemplateSpec `json:"wanted,omitempty"`
	// Change is set if the webhook made the hold. A controller then makes the Rollout from it.
	Change *Change `json:"change,omitempty"`
	// Pending is true until that Rollout has completed the hold with what the webhook could not know.
	Pending bool `json:"pending,omitempty"`
	// Inherited is true if Previous comes from a hold that was complete.
	Inherited bool `json:"inherited,omitempty"`
	// Withdrawn is true once Previous has been applied again.
	Withdrawn bool `json:"withdrawn,omitempty"`
	// Rejected is true once the rollout has been rolled back. The hold then outlasts it, to keep Wanted from starting.
	Rejected bool `json:"rejected,omitempty"`
	// RejectedRevision is the number that Kubernetes gave Wanted, if it gave it one.
	RejectedRevision int64 `json:"rejectedRevision,omitempty"`
	// Interrupted is set for a rollout of another template that has taken over from Wanted.
	Interrupted *Interrupted `json:"interrupted,omitempty"`
	// Admitted is the resourceVersion that the webhook last changed the hold at. By it the webhook knows its own work
	// when kube-apiserver calls it twice for one write.
	Admitted string `json:"admitted,omitempty"`
	// LastCall is set if the webhook needs to see that write once more, after all other webhooks.
	LastCall LastCall `json:"lastCall,omitempty"`
}

// LastCall is how far the webhook has got with being called again. kube-apiserver does that only if a later webhook has
// changed the object, so a later entry of ours turns the first value into the second.
type LastCall string

// The values of LastCall.
const (
	LastCallWanted LastCall = "wanted"
	LastCallMade   LastCall = "made"
)

// Change says where an intercepted template came from.
type Change struct {
	// User is the Kubernetes user who wrote it.
	User string `json:"user"`
	// Policy is the namespace and name of the policy whose plan it takes. It is empty for the plan of an earlier hold.
	Policy string `json:"policy,omitempty"`
	// Frozen is true if it came in a freeze, so that not even one pod may start.
	Frozen bool `json:"frozen,omitempty"`
	// AtRest is true if the workload's status showed that all its pods were available, and of the previous template.
	AtRest bool `json:"atRest,omitempty"`
}

// AwaitedGeneration returns the one that the workload's status must have observed before the next move. After a write
// that gave Kubernetes nothing to do, that is the one before, which spares a trip through its queue. Every later write
// changes Generation, and so ends that.
func (h *Hold) AwaitedGeneration() int64 {
	if h.IdleAt != 0 && h.IdleAt == h.Generation-1 {
		return h.IdleAt
	}
	return h.Generation
}

// IsIntercepted reports whether others may write the held workload, through the webhook.
func (h *Hold) IsIntercepted() bool { return h.Plan != nil }

// Rejects reports whether a rollback leaves Wanted in the spec.
func (h *Hold) Rejects() bool { return h.Wanted != nil && !h.Withdrawn }

// Successor returns the hold of a rollout that takes the workload over, with all that describes the stable state.
func (h *Hold) Successor(id types.UID) Hold {
	superseded := append(slices.Clone(h.Superseded), h.Rollout)
	return Hold{
		Rollout:          id,
		Previous:         h.Previous,
		PreviousRevision: h.PreviousRevision,
		Original:         h.Original,
		Unready:          h.Unready,
		Owners:           h.Owners,
		Superseded:       superseded[max(0, len(superseded)-maxSuperseded):],
		Mixed:            true,
		StableBroken:     h.StableBroken,
		Traffic:          h.Traffic,
		Interception:     Interception{Inherited: h.Inherited || !h.Pending},
	}
}

// Mark puts a hold on a workload, in the name of a rollout.
func Mark(workload metav1.Object, rollout string, hold *Hold) {
	driver.Mark(workload, &v1alpha1.Rollout{ObjectMeta: metav1.ObjectMeta{Name: rollout, UID: hold.Rollout}}, hold)
	switch {
	case hold.Rejected:
		workload.GetLabels()[v1alpha1.LabelIntercept] = v1alpha1.InterceptRejected
	case hold.IsIntercepted():
		workload.GetLabels()[v1alpha1.LabelIntercept] = v1alpha1.InterceptLive
	}
}

// HoldOf returns the hold that a workload's label names, or nil. It must not be changed.
func HoldOf(workload metav1.Object) *Hold {
	holder := workload.GetLabels()[v1alpha1.LabelHold]
	if holder == "" {
		return nil
	}
	return ReadHold(workload, types.UID(holder))
}

// ReadHold returns a workload's hold, or nil unless that is whole and of the given rollout. It must not be changed.
func ReadHold(workload metav1.Object, rollout types.UID) *Hold {
	hold, err := driver.Decode[Hold](workload.GetAnnotations()[v1alpha1.AnnotationHold])
	if err != nil || hold.Rollout != rollout || !hold.isWhole() {
		return nil
	}
	return hold
}

// isWhole is false for an intercepted hold that lacks a part. Whoever creates a workload can write any annotation.
func (h *Hold) isWhole() bool {
	if (h.Rejected || h.Change != nil) && h.Wanted == nil {
		return false
	}
	if h.Interrupted != nil && h.Interrupted.Plan == nil {
		return false
	}
	return h.IsIntercepted() || (h.Wanted == nil && !h.Pending)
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
	return &Hold{Rollout: r.HoldID(), Previous: *claimed.Previous, Original: *original, Unready: claim.Unready}, nil
}

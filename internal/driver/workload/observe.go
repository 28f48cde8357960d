package workload

import (
	"cmp"

	"k8s.io/apimachinery/pkg/types"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/podstatus"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// Snapshot is a workload as one rollout sees it: before, while or after it holds it.
type Snapshot struct {
	driver.Query
	driver.Templates
	// Object is nil if the workload is gone.
	Object Object
	// Hold is nil unless this rollout holds the workload.
	Hold *Hold
	Seen rollout.Observation

	objectType Type
	mechanism  Mechanism
	// claimed is the hold as the rollout's status records it, or nil before the claim.
	claimed *Hold
	pods    []podstatus.Pod
	// predecessor is the hold that the rollout may take over, if it has yet to take the workload.
	predecessor *Hold
	// predecessorRollsBack is read only for a restart.
	predecessorRollsBack bool
	// stable is set only while the rollout is about to take the workload.
	stable Stable
	// undone is the rollout that an undo takes back.
	undone *v1alpha1.Rollout
	// revisions are read only where they are needed, and hasRevisions says whether they were.
	revisions    []Revision
	hasRevisions bool
	// routeIsUnfit is true while an intercepted change waits for its route.
	routeIsUnfit bool
	// freesAll is true where a hand-back must leave no rejected template behind.
	freesAll bool
	// admitted is what dry runs have shown during this step.
	admitted admitted
	// hasReturnedRoute is true once this step has gone on from the route's hand-back to the workload's.
	hasReturnedRoute bool
	// tidied is how many of the mechanism's Tidy writes have been tried during this step.
	tidied int
}

func newSnapshot(objectType Type, query driver.Query) (*Snapshot, error) {
	templates, err := driver.ClaimedTemplates(query.Rollout)
	if err != nil {
		return nil, err
	}
	claimed, err := holdFromClaim(query.Rollout, templates)
	if err != nil {
		return nil, err
	}
	s := &Snapshot{Query: query, Templates: templates, objectType: objectType, claimed: claimed}
	s.mechanism = objectType.NewMechanism(s)
	return s, nil
}

// Observe implements driver.Snapshot.
func (s *Snapshot) Observe() *rollout.Observation { return &s.Seen }

// Change implements driver.Snapshot.
func (s *Snapshot) Change() driver.Change { return s.Templates.Change(s.Rollout) }

// Pods implements driver.Snapshot.
func (s *Snapshot) Pods() []podstatus.View {
	views := make([]podstatus.View, len(s.pods))
	for i, pod := range s.pods {
		views[i] = pod.View()
	}
	return views
}

// ListPod adds a pod, in whatever state, to those that users are shown.
func (s *Snapshot) ListPod(pod podstatus.Pod) {
	if !s.CountOnly {
		s.pods = append(s.pods, pod)
	} else if s.EachPod != nil {
		s.EachPod(pod.View())
	}
	podstatus.CountEviction(&s.Seen, pod)
}

// setObject takes in the workload, and works out the hold and the two templates.
func (s *Snapshot) setObject(object Object) {
	s.Object = object
	if hold := s.findHold(); hold != nil {
		s.setHold(*hold)
	}
	if s.Next != nil || s.Rollout.Status.Phase.Ended() {
		return
	}
	s.Previous = s.Object.Template()
	if other := HoldOf(object); other != nil && (s.Rollout.Spec.Supersede || other.Rejected) {
		s.predecessor = other
		s.Previous = &other.Previous
	}
	s.Next, s.Seen.Obstacle = s.nextTemplate()
}

// IsAboutToTake reports whether the rollout's next write takes the workload, or completes the webhook's hold.
func (s *Snapshot) IsAboutToTake() bool {
	if s.Hold != nil {
		return s.Hold.Pending
	}
	return s.claimed == nil && !s.Rollout.Status.Phase.Ended()
}

// HoldInPlace returns the hold that has the workload's own settings: this rollout's, or the one that it takes over.
func (s *Snapshot) HoldInPlace() *Hold { return cmp.Or(s.Hold, s.predecessor) }

// setStable takes in the last revision that was complete. Every change is made to that.
func (s *Snapshot) setStable(stable Stable) {
	s.stable = stable
	if stable.Template == nil {
		return
	}
	s.Previous = stable.Template
	if s.Hold == nil {
		s.Next, s.Seen.Obstacle = s.nextTemplate()
	}
}

// findHold returns this rollout's hold. If someone has removed or damaged the annotation, that is the claim's copy.
func (s *Snapshot) findHold() *Hold {
	ours := s.Rollout.HoldID()
	holder := types.UID(s.Object.GetLabels()[v1alpha1.LabelHold])
	if ours == "" || s.Rollout.Status.Phase.Ended() || (holder != "" && holder != ours) {
		return nil
	}
	hold := ReadHold(s.Object, ours)
	if isStandIn := s.Rollout.ResourceVersion == ""; hold != nil && hold.Rejected && !isStandIn {
		return nil // The rollout has done its part, and the hold stays without it.
	}
	if hold != nil {
		return hold
	}
	if holder == ours || s.lostOnlyItsMarks() {
		return s.claimed
	}
	return nil
}

// lostOnlyItsMarks reports whether someone has removed the label and the annotations, but left the borrowed values in
// place. Those must still be handed back.
func (s *Snapshot) lostOnlyItsMarks() bool {
	outcome := s.Rollout.Status.Outcome
	if s.claimed == nil || (outcome != nil && outcome.Reason != v1alpha1.ReasonTargetChanged) {
		return false
	}
	return s.mechanism.LooksSteered(&s.claimed.Original)
}

func (s *Snapshot) setHold(hold Hold) {
	s.Hold = &hold
	s.Previous = &hold.Previous
	s.Seen.Held = true
	s.Seen.TemplateReverted = hold.Withdrawn
	s.Seen.TakesOver = len(hold.Superseded) > 0
	s.Seen.Rejects = hold.Rejects()
	s.Seen.StableBroken = hold.StableBroken
	if s.claimed != nil {
		if !hold.IsIntercepted() {
			// The claim has the value that was settled on below, when the workload was taken.
			hold.Original.MinReadySeconds = s.claimed.Original.MinReadySeconds
		}
		return
	}
	// The workload has just been taken. The claim records what kube-apiserver stored then, with the defaults that it
	// or a policy has added.
	s.Next = s.Object.Template()
	if hold.Rejected || (hold.Change != nil && hold.Reverted) {
		s.Next = hold.Wanted
	}
	if hold.Pending {
		return
	}
	if hold.Applied != nil && hold.Applied.MinReadySeconds == 0 {
		// We left the field unset, so whatever it has now is a policy's default, and the value to judge pods by.
		hold.Original.MinReadySeconds = s.Object.Borrowed().MinReadySeconds
	}
	s.Seen.Claim = s.Claim(s.Object.GetUID(), hold.Unready)
	s.Seen.Claim.Borrowed = driver.Encode(&hold.Original)
	s.Seen.Claim.StableRevision = hold.PreviousRevision
}

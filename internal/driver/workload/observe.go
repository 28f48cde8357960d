package workload

import (
	"cmp"
	"fmt"
	"slices"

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

// judge finds what keeps the rollout from taking the workload, or from going on with it.
func (s *Snapshot) judge() {
	seen := &s.Seen
	target := s.Rollout.Spec.Target
	if s.isSuperseded() {
		seen.SupersededBy = driver.HolderOf(s.Object)
		seen.Obstacle = driver.Obstacle(v1alpha1.ReasonSuperseded,
			"Rollout %s has taken %s over.", seen.SupersededBy, target)
		return
	}
	claimed := seen.Held || s.claimed != nil
	if occupied := driver.Occupied(s.Object, target, claimed || s.predecessor != nil); occupied != nil {
		seen.Obstacle = occupied
		return
	}
	switch {
	case claimed:
		s.judgeHeld()
	case seen.Obstacle != nil:
		// The rollout's change does not fit the template.
	case s.whyNoBatches() != "":
		seen.Obstacle = driver.Unsupported(target, s.whyNoBatches())
	case s.predecessor != nil && s.predecessor.HandedBack:
		seen.Current = false
		seen.Blocked = fmt.Sprintf("%s is still being handed back", target)
	case !seen.Current:
		seen.Blocked = fmt.Sprintf("Kubernetes has not acted on the latest spec of %s", target)
	default:
		seen.NoChange = s.predecessor == nil && !s.stable.Mixed && driver.Equal(s.Previous, s.Next)
	}
}

func (s *Snapshot) judgeHeld() {
	seen := &s.Seen
	seen.Obstacle = s.interference()
	switch {
	case s.Hold == nil || s.Hold.Pending:
	case s.Hold.Mixed:
		seen.BackToStable = driver.Equal(s.Previous, s.Next)
	default:
		// kube-apiserver's defaults may have undone the whole change.
		seen.NoChange = seen.Claim != nil && driver.Equal(s.Previous, s.Next)
	}
}

// isSuperseded reports whether the workload has a hold that has replaced this rollout's.
func (s *Snapshot) isSuperseded() bool {
	ours := s.Rollout.HoldID()
	other := HoldOf(s.Object)
	return other != nil && other.Rollout != ours && slices.Contains(other.Superseded, ours)
}

// whyNoBatches judges the workload's own settings, also while another rollout has borrowed them, and the change.
func (s *Snapshot) whyNoBatches() string {
	own := s.Object
	if s.predecessor != nil {
		own = s.Copy()
		own.SetBorrowed(s.predecessor.Original)
	}
	if judge, judges := s.mechanism.(ChangeJudge); judges {
		return cmp.Or(own.WhyNoBatches(), judge.WhyNotThisChange())
	}
	return own.WhyNoBatches()
}

// interference returns an obstacle if a claimed workload is not as the rollout left it.
func (s *Snapshot) interference() *v1alpha1.Cause {
	isLifted := s.Hold == nil || s.Hold.HandedBack
	switch {
	case isLifted && s.Rollout.Spec.Group != "" && s.hasOnlyNewTemplate():
		return driver.Obstacle(v1alpha1.ReasonNewTemplateKept,
			"Someone else lifted the hold on %s, and left the new template in place.", s.Rollout.Spec.Target)
	case isLifted:
		return s.changedByOthers("lifted the hold on")
	case s.Hold.Rewritten || !s.hasOurTemplate():
		return s.changedByOthersOrAdmission("changed the template of")
	case s.Hold.Applied == nil || s.Object.GetLabels()[v1alpha1.LabelHold] == "":
		return s.changedByOthers("lifted the hold on")
	case !s.Object.IsSteeredBy(s.Hold):
		return s.changedByOthersOrAdmission("changed the update strategy of")
	}
	return nil
}

func (s *Snapshot) changedByOthers(what string) *v1alpha1.Cause {
	return driver.Obstacle(v1alpha1.ReasonTargetChanged,
		"Someone else %s %s during the rollout, and their change stands.", what, s.Rollout.Spec.Target)
}

func (s *Snapshot) changedByOthersOrAdmission(what string) *v1alpha1.Cause {
	if !s.Hold.Rewritten && !s.isAsWeWroteIt() {
		return s.changedByOthers(what)
	}
	return driver.Obstacle(v1alpha1.ReasonTargetChanged,
		"An admission policy %s %s as Tidegate wrote it, so the rollout cannot go on.", what, s.Rollout.Spec.Target)
}

// isAsWeWroteIt reports whether nobody has changed the spec of a held workload since our last write.
func (s *Snapshot) isAsWeWroteIt() bool { return s.Hold.Generation == s.Object.GetGeneration() }

func (s *Snapshot) hasOurTemplate() bool {
	if s.Hold.Reverted {
		return driver.Equal(s.Object.Template(), s.Previous)
	}
	return driver.Equal(s.Object.Template(), s.Next)
}

func (s *Snapshot) hasOnlyNewTemplate() bool {
	return driver.Equal(s.Object.Template(), s.Next) && !driver.Equal(s.Previous, s.Next)
}

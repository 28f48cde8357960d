package workload

import (
	"fmt"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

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

	kind      Type
	mechanism Mechanism
	// claimed is the hold as the rollout's status records it, or nil before the claim.
	claimed *Hold
	pods    []podstatus.Pod
	// admitted is what dry runs have shown during this step.
	admitted admitted
	// tidied is how many of the mechanism's Tidy writes have been tried during this step.
	tidied int
}

func newSnapshot(kind Type, query driver.Query) (*Snapshot, error) {
	templates, err := driver.ClaimedTemplates(query.Rollout)
	if err != nil {
		return nil, err
	}
	claimed, err := holdFromClaim(query.Rollout, templates)
	if err != nil {
		return nil, err
	}
	s := &Snapshot{Query: query, Templates: templates, kind: kind, claimed: claimed}
	s.mechanism = kind.NewMechanism(s)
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
func (s *Snapshot) setObject(object client.Object, undone *v1alpha1.Rollout) {
	s.Object = s.kind.Wrap(object)
	if hold := s.findHold(); hold != nil {
		s.setHold(*hold)
	}
	if s.Next == nil && !s.Rollout.Status.Phase.Ended() {
		s.Previous = s.Object.Template()
		s.Next, s.Seen.Obstacle = driver.NextTemplate(s.Rollout, undone, s.Previous, s.Object.Selector())
	}
}

// findHold returns this rollout's hold. If someone has removed or damaged the annotation, that is the claim's copy.
func (s *Snapshot) findHold() *Hold {
	ours := s.Rollout.UID
	holder := types.UID(s.Object.GetLabels()[v1alpha1.LabelHold])
	if ours == "" || s.Rollout.Status.Phase.Ended() || (holder != "" && holder != ours) {
		return nil
	}
	if hold := ReadHold(s.Object, ours); hold != nil {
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
	if s.claimed != nil {
		// The claim has the value that was settled on below, when the workload was taken.
		hold.Original.MinReadySeconds = s.claimed.Original.MinReadySeconds
		return
	}
	// The workload has just been taken. The claim records what kube-apiserver stored then, with the defaults that it
	// or a policy has added.
	s.Next = s.Object.Template()
	if hold.Applied != nil && hold.Applied.MinReadySeconds == 0 {
		// We left the field unset, so whatever it has now is a policy's default, and the value to judge pods by.
		hold.Original.MinReadySeconds = s.Object.Borrowed().MinReadySeconds
	}
	s.Seen.Claim = s.Claim(s.Object.GetUID(), hold.Unready)
	s.Seen.Claim.Borrowed = driver.Encode(&hold.Original)
}

// judge finds what keeps the rollout from taking the workload, or from going on with it.
func (s *Snapshot) judge() {
	seen := &s.Seen
	target := s.Rollout.Spec.Target
	claimed := seen.Held || s.claimed != nil
	if occupied := driver.Occupied(s.Object, target, claimed); occupied != nil {
		seen.Obstacle = occupied
		return
	}
	switch {
	case claimed:
		seen.Obstacle = s.interference()
		// kube-apiserver's defaults may have undone the whole change.
		seen.NoChange = seen.Claim != nil && driver.Equal(s.Previous, s.Next)
	case seen.Obstacle != nil:
		// The rollout's change does not fit the template.
	case s.mechanism.Unfit() != "":
		seen.Obstacle = driver.Unsupported(target, s.mechanism.Unfit())
	case !seen.Current:
		seen.Blocked = fmt.Sprintf("Kubernetes has not acted on the latest spec of %s", target)
	default:
		seen.NoChange = driver.Equal(s.Previous, s.Next)
	}
}

// interference returns an obstacle if a claimed workload is not as the rollout left it.
func (s *Snapshot) interference() *v1alpha1.Cause {
	switch {
	case s.Hold == nil || s.Hold.HandedBack:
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

package workload

import (
	"cmp"
	"fmt"
	"slices"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// judge finds what keeps the rollout from taking the workload, or from going on with it.
func (s *Snapshot) judge() {
	seen := &s.Seen
	target := s.Rollout.Spec.Target
	if s.isSuperseded() {
		s.NoteSuperseded(driver.HolderOf(s.Object))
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

// NoteSuperseded ends the rollout in favour of the one of that name.
func (s *Snapshot) NoteSuperseded(by string) {
	s.Seen.SupersededBy = by
	s.Seen.Obstacle = driver.Obstacle(v1alpha1.ReasonSuperseded,
		"Rollout %s has taken %s over.", by, s.Rollout.Spec.Target)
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

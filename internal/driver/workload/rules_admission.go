package workload

import (
	corev1 "k8s.io/api/core/v1"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/kube/write"
)

// admitted is what kube-apiserver would store if the workload were given one of the rollout's templates. An admission
// policy may rewrite a template, for example from tags to digests. Each is nil until a dry run has shown it.
type admitted struct {
	previous, next *corev1.PodTemplateSpec
	// nextRefused is true if the new template would not be accepted any more.
	nextRefused bool
}

// tryTemplate returns the dry run that shows what admission makes of a template.
func (s *Snapshot) tryTemplate(template *corev1.PodTemplateSpec) write.Write {
	trial := s.Copy()
	template.DeepCopyInto(trial.Template())
	return write.Patch{Before: s.Object.Unwrap(), After: trial.Unwrap(), If: write.Always, DryRun: true}
}

// learnAdmitted takes in the result of tryTemplate.
func (s *Snapshot) learnAdmitted(trial write.Result) error {
	sent := s.objectType.Wrap(trial.Write.(write.Patch).After).Template()
	isPrevious := driver.Equal(sent, s.Previous)
	switch {
	case !isPrevious && write.IsRefusal(trial.Err):
		s.admitted.nextRefused = true
	case trial.Err != nil:
		return trial.Err
	case isPrevious:
		s.admitted.previous = s.objectType.Wrap(trial.Stored).Template()
	default:
		s.admitted.next = s.objectType.Wrap(trial.Stored).Template()
	}
	return nil
}

// noteIfRewritten follows a write from Steer. If admission has changed the template in it, the hold must say that
// this template is ours all the same. Otherwise, once anything has raised the generation, it would pass for someone
// else's change, and the hand-back would leave it to roll out unapproved.
func (s *Snapshot) noteIfRewritten(last write.Result) write.Write {
	patch, ok := s.isPatchOfWorkload(last.Write)
	// Before the hand-back, only those patches of a workload that come from Steer have this precondition.
	cameFromSteer := ok && patch.If == write.SameGeneration
	if !cameFromSteer {
		return nil
	}
	stored := s.objectType.Wrap(last.Stored)
	if driver.Equal(stored.Template(), s.objectType.Wrap(patch.After).Template()) {
		return nil
	}
	storedHold := ReadHold(stored, s.Rollout.HoldID())
	if storedHold == nil {
		return nil
	}
	note := func(edited Object, required write.Precondition) write.Patch {
		hold := *storedHold
		hold.Rewritten = true
		hold.Applied = new(edited.Borrowed())
		hold.Generation = unknownGeneration
		setHoldAnnotation(edited, &hold)
		return write.Patch{Before: stored.Unwrap(), After: edited.Unwrap(), If: required}
	}
	onlyNote := note(DeepCopy(s.objectType, stored), write.SameHoldAnnotation)
	if storedHold.Reverted {
		return onlyNote
	}
	// Admission may make yet another new template of this write, for which Kubernetes would start further pods.
	borrowed := stored.Borrowed()
	borrowed.Paused = true
	paused := DeepCopy(s.objectType, stored)
	paused.SetBorrowed(borrowed)
	noteAndPause := note(paused, write.SameSpecAndHold)
	noteAndPause.Otherwise = &onlyNote
	return noteAndPause
}

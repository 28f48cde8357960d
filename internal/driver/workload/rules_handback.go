package workload

import (
	"cmp"
	"errors"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/kube/ownership"
	"tidegate.dev/tidegate/internal/kube/write"
)

// handBack returns the next write of a hand-back, which has three stages:
//
//  1. Restore the spec.
//  2. Tidy what the borrowed fields have left in other objects.
//  3. Lift the hold, and restore managedFields. This cannot be part of the first write, because kube-apiserver gives
//     a writer every field that it changes.
//
// The hold goes last, so a crash between them loses nothing. With keep, the new template stays in place.
// Where an applied template must stay in the spec, one write takes the place of all three.
func (s *Snapshot) handBack(keep bool) write.Write {
	if s.rejects(keep) {
		return s.reject()
	}
	if s.resumes(keep) {
		return s.resume()
	}
	if s.Hold.HandedBack {
		return s.tidyOrLift()
	}
	if clearer, clears := s.mechanism.(StatusClearer); clears {
		if clearing := clearer.ClearStatus(); clearing != nil {
			return clearing
		}
	}
	return s.restoreSpec(keep && !s.Hold.Withdrawn)
}

func (s *Snapshot) tidyOrLift() write.Write {
	if tidy := s.mechanism.Tidy(); s.tidied < len(tidy) {
		return tidy[s.tidied]
	}
	return s.liftHold()
}

// continueHandBack returns the write that follows one of a hand-back's.
func (s *Snapshot) continueHandBack(last write.Result) (write.Write, error) {
	if _, lifted := last.Write.(write.LiftHold); lifted {
		return nil, last.Err
	}
	if patch, restoredSpec := s.isPatchOfWorkload(last.Write); restoredSpec {
		if last.Err != nil {
			return nil, last.Err
		}
		s.Object = s.objectType.Wrap(last.Stored)
		s.Hold = HoldOf(patch.After)
		if !s.Hold.HandedBack {
			return nil, nil // The workload stays held, for an applied template.
		}
		return s.tidyOrLift(), nil
	}
	if !s.Hold.HandedBack {
		// Its status has been cleared, and the rest is planned from a new look at it.
		return nil, cmp.Or(last.Err, write.ErrStale)
	}
	// A workload must not stay held because something else cannot be tidied.
	if last.Err != nil && !errors.Is(last.Err, write.ErrStale) && !write.IsRefusal(last.Err) {
		return nil, last.Err
	}
	s.tidied++
	return s.tidyOrLift(), nil
}

// restoreSpec never leaves an unapproved template behind: with its own strategy back, the workload would roll it out.
// It may return a dry run first.
func (s *Snapshot) restoreSpec(keep bool) write.Write {
	edited := s.Copy()
	hold := *s.Hold
	if keep && hold.Reverted && s.hasOurTemplate() {
		// The success was read from a cache that had yet to show our own write of the previous template.
		s.Next.DeepCopyInto(edited.Template())
		hold.Reverted = false
	}
	if !keep {
		unapproved, known := s.hasNewTemplate()
		switch {
		case !known:
			return s.tryTemplate(s.Next)
		case unapproved && s.admitted.previous == nil:
			return s.tryTemplate(s.Previous)
		case unapproved:
			s.admitted.previous.DeepCopyInto(edited.Template())
			hold.Previous = *s.admitted.previous
			hold.Reverted = true
		}
	}
	if s.isAsWeWroteIt() {
		hold.Applied = nil // Whatever admission has made of our values is ours too.
	}
	if hold.IsIntercepted() && (hold.Applied == nil || s.Object.IsSteeredBy(&hold)) {
		// Whatever others have asked for meanwhile is in the hold.
		edited.SetBorrowed(hold.Original)
	} else {
		edited.HandBack(&hold)
	}
	hold.HandedBack = true
	Mark(edited, s.Rollout.Name, &hold)

	required := write.SameVersion
	if HoldOf(s.Object) != nil {
		required = write.SameGeneration // Which tests that hold too, and lets the status change.
	}
	before, after := s.Object.Unwrap(), edited.Unwrap()
	return write.Patch{
		Before:    before,
		After:     after,
		If:        required,
		Otherwise: &write.Patch{Before: before, After: after, If: write.SameSpecAndHold},
	}
}

// hasNewTemplate reports whether the template in place is the rollout's new one, also in a form that admission has
// given it since the claim. Where it is neither of the two that we know, that may take a dry run.
func (s *Snapshot) hasNewTemplate() (isNew, known bool) {
	inPlace := s.Object.Template()
	switch {
	case driver.Equal(inPlace, s.Next):
		return true, true
	case driver.Equal(inPlace, s.Previous):
		return false, true
	case s.Hold.Rewritten || s.isAsWeWroteIt():
		return !s.Hold.Reverted, true
	case s.admitted.nextRefused, driver.Equal(s.Next, s.Previous):
		// The template in place is someone else's.
		return false, true
	case s.admitted.next != nil:
		return driver.Equal(inPlace, s.admitted.next), true
	}
	// A crash may have kept us from recording a rewrite.
	return false, false
}

func (s *Snapshot) liftHold() write.Write {
	return write.LiftHold{
		Object: s.Object.Unwrap(),
		Owners: ownership.HandBack{
			Writer:       s.writer(),
			Record:       s.Hold.Owners,
			Previous:     &s.Hold.Previous,
			Current:      s.Object.Template(),
			KeepsNothing: s.Hold.IsIntercepted(),
		},
	}
}

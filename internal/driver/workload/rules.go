package workload

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/kube/ownership"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// Plan implements driver.Planner.
func (s *Snapshot) Plan(action rollout.Action) write.Write {
	switch {
	case action.Verb == rollout.Release && action.Traffic != nil:
		return s.releaseWithRoute(action)
	case action.Verb == rollout.Release:
		return s.handBack(action.Keep)
	case s.lacksGeneration():
		return s.noteGeneration()
	case action.Verb == rollout.Wait:
		return nil
	case action.Verb == rollout.Claim:
		return s.take()
	}
	return s.mechanism.Move(action)
}

// FollowUp implements driver.FollowUpper.
func (s *Snapshot) FollowUp(action rollout.Action, last write.Result) (write.Write, error) {
	switch {
	case write.IsDryRun(last.Write):
		if err := s.learnAdmitted(last); err != nil {
			return nil, err
		}
		return s.Plan(action), nil
	case action.Verb == rollout.Release && action.Traffic != nil && !s.hasReturnedRoute:
		return nil, last.Err
	case action.Verb == rollout.Release:
		return s.continueHandBack(last)
	case last.Err != nil:
		return nil, last.Err
	}
	return s.noteIfRewritten(last), nil
}

// Copy returns a copy of the workload, to be edited.
func (s *Snapshot) Copy() Object { return DeepCopy(s.objectType, s.Object) }

// Steer returns the write that stores a copy of the workload whose borrowed fields have been edited, with the hold.
// The hold's Reverted picks the template.
func (s *Snapshot) Steer(edited Object, hold Hold) write.Write {
	if hold.Reverted && !s.Hold.Reverted {
		// The previous template may be older than a policy that rewrites it. If the hold had it as we send it, what
		// is stored would then pass for someone else's change.
		if s.admitted.previous == nil {
			return s.tryTemplate(s.Previous)
		}
		hold.Previous = *s.admitted.previous
	}
	return s.store(edited, hold, write.SameGeneration)
}

// store returns the patch that gives the workload the edited fields, the hold, and the template that the hold names.
//
// If only someone's annotation has come between, a second patch does the same. Each annotation gives a Deployment a
// new generation, so a controller that annotates it often enough would otherwise stall its rollout.
func (s *Snapshot) store(edited Object, hold Hold, required write.Precondition) write.Write {
	return s.storeFor(s.Rollout.Name, edited, hold, required)
}

// storeFor is store in the name of any rollout.
func (s *Snapshot) storeFor(rollout string, edited Object, hold Hold, required write.Precondition) write.Write {
	template := s.Next
	if hold.Rejected || hold.Pending {
		template = hold.Wanted
	}
	if hold.Reverted {
		template = &hold.Previous
	}
	template.DeepCopyInto(edited.Template())
	hold.Applied = new(edited.Borrowed())

	withGeneration := func(generation int64) client.Object {
		marked := DeepCopy(s.objectType, edited)
		hold.Generation = generation
		Mark(marked, rollout, &hold)
		return marked.Unwrap()
	}
	before := s.Object.Unwrap()
	return write.Patch{
		Before:    before,
		After:     withGeneration(before.GetGeneration() + 1),
		If:        required,
		Otherwise: &write.Patch{Before: before, After: withGeneration(unknownGeneration), If: write.SameSpecAndHold},
	}
}

func (s *Snapshot) lacksGeneration() bool {
	return s.Hold != nil && s.Hold.Generation == unknownGeneration
}

// noteGeneration records the generation that has been read. That is at least the one of our last write, since it
// shows that write's hold.
func (s *Snapshot) noteGeneration() write.Write {
	hold := *s.Hold
	hold.Generation = s.Object.GetGeneration()
	edited := s.Copy()
	setHoldAnnotation(edited, &hold)
	return write.Patch{Before: s.Object.Unwrap(), After: edited.Unwrap(), If: write.SameHold}
}

// setHoldAnnotation replaces the annotation, which the object must have, and none of the hold's other marks.
func setHoldAnnotation(object Object, hold *Hold) {
	object.GetAnnotations()[v1alpha1.AnnotationHold] = string(driver.Encode(hold).Raw)
}

// isPatchOfWorkload tells a patch of the workload itself from a write to a ReplicaSet or a pod.
func (s *Snapshot) isPatchOfWorkload(w write.Write) (_ write.Patch, ok bool) {
	patch, isPatch := w.(write.Patch)
	return patch, isPatch && patch.Before.GetUID() == s.Object.GetUID()
}

// writer is Tidegate among a workload's field managers.
func (s *Snapshot) writer() ownership.Writer {
	return ownership.Writer{Manager: write.FieldManager, Borrowed: s.Object.BorrowedFields()}
}

package workload

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/kube/ownership"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// take puts the new template and the hold in place with one write, in a state that starts no pod. Of two rollouts
// that race for a workload, one therefore loses having touched nothing.
func (s *Snapshot) take() write.Write {
	if router, canRoute := s.mechanism.(Router); canRoute && s.Hold != nil && !s.Seen.Current {
		return router.KeepLastPods()
	}
	if !s.Seen.Current || s.routeIsUnfit {
		// Until Kubernetes has acted on the spec, a second revision may be about to start.
		return nil
	}
	if s.Hold != nil {
		return s.completeHold()
	}
	hold := s.newHold()
	s.noteStable(&hold)
	edited := s.mechanism.Take(&hold)
	return s.store(edited, hold, write.SameVersion)
}

// completeHold adds what the pods show to a hold that the webhook has made. The workload is steered already.
func (s *Snapshot) completeHold() write.Write {
	if tidy := s.mechanism.Tidy(); len(tidy) > 0 {
		// Once the hold is complete, the webhook counts on nothing being left of the superseded rollout's steering.
		return tidy[0]
	}
	hold := *s.Hold
	hold.Pending = false
	if !hold.Reverted {
		hold.IdleAt = s.Object.GetGeneration() // Only the annotation changes.
	}
	// A webhook after ours may have rewritten the template.
	hold.Wanted = s.Next
	s.noteStable(&hold)
	// The webhook took another template for the stable one, so it could not see that this is a rollback.
	hold.Withdrawn = hold.Withdrawn || driver.Equal(hold.Wanted, &hold.Previous)
	return s.store(s.Copy(), hold, write.SameVersion)
}

func (s *Snapshot) newHold() Hold {
	hold := Hold{
		Rollout:  s.Rollout.HoldID(),
		Original: s.Object.Borrowed(),
		Unready:  max(0, s.Seen.Size-s.Seen.Ready),
	}
	last := s.predecessor
	if last != nil {
		hold = last.Successor(s.Rollout.HoldID())
		if last.Rejects() {
			hold.Wanted = last.Wanted
		}
		if last.Rejects() && s.Rollout.Spec.RetryOf == "" {
			hold.Interrupted = s.interrupt(last)
		}
	}
	hold.Superseded = append(hold.Superseded, Predecessors(s.Rollout)...)
	if s.Intercepted || (last != nil && last.IsIntercepted()) {
		hold.Plan = s.Rollout.Spec.Plan()
	}
	hold.Owners = s.recordOwners(&hold)
	return hold
}

// recordOwners returns who is to get fields back at the hand-back, or while the webhook lets others write.
func (s *Snapshot) recordOwners(hold *Hold) ownership.Entries {
	entries := s.Object.GetManagedFields()
	switch {
	case hold.IsIntercepted() && s.predecessor == nil:
		return ownership.TemplateAppliers(entries)
	case s.predecessor == nil:
		return s.writer().Record(entries, s.Previous, s.Next)
	case hold.IsIntercepted() || hold.Owners == nil:
		return hold.Owners
	}
	// What Tidegate owns now comes from the superseded rollout, whose record has who owned it before.
	others := s.writer().Without(entries)
	return slices.Concat(hold.Owners, s.writer().Record(others, s.Previous, s.Next))
}

// noteStable records the stable revision, what the rollout found beside it, and the route.
func (s *Snapshot) noteStable(hold *Hold) {
	stable := s.stable
	hold.Traffic = s.Traffic()
	hold.Previous = *s.Previous
	hold.PreviousRevision = cmp.Or(stable.Label, hold.PreviousRevision)
	hold.Mixed = hold.Mixed || stable.Mixed
	// A stable pod that is not ready may only be starting, so it counts if it was like that before, or if all are.
	hasBrokenPods := stable.Ready < stable.Pods && (stable.Ready == 0 || hold.Unready > 0)
	hadOnlyBrokenPods := stable.Pods == 0 && hold.Unready > 0 && hold.Unready >= s.Seen.Size
	wasBroken := stable.Pods == 0 && hold.StableBroken
	hold.StableBroken = (hold.Mixed || hold.IsIntercepted()) && (hasBrokenPods || hadOnlyBrokenPods || wasBroken)
}

// Predecessors returns the HoldID of each rollout that the API found live when it created one that supersedes.
func Predecessors(r *v1alpha1.Rollout) (ids []types.UID) {
	if !r.Spec.Supersede {
		return nil
	}
	for id := range strings.FieldsFuncSeq(r.Annotations[v1alpha1.AnnotationSupersedes], isComma) {
		ids = append(ids, types.UID(id))
	}
	return ids
}

func isComma(r rune) bool { return r == ',' }

package route

import (
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"tidegate.dev/tidegate/internal/gateway"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/internal/traffic"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// Shift returns the write that brings the route to its next split, or nil.
func (s *Snapshot) Shift(step traffic.Step) write.Write {
	isOthers := s.anyLoan() != nil && s.loan() == nil
	split, differs := s.State.NextSplit(step)
	if !differs || s.route == nil || isOthers {
		return nil
	}
	loan := ptr.Deref(s.loan(), gateway.Loan{WasUnresolved: s.State.Unresolved != ""})
	loan.Deployment = s.rollout.Spec.Target.Name
	loan.Rollout = s.rollout.Name
	loan.DrainSeconds = s.State.DrainSeconds
	loan.Split = split
	loan.Shift = max(split.Shift, s.route.GetGeneration()+1)
	return s.store(&loan)
}

// Prepare returns the next write to what a split rests on, or nil.
func (s *Snapshot) Prepare(step traffic.Step) write.Write {
	for i, revision := range s.State.Revisions {
		set := s.sets[i]
		if needed := s.State.NeedsGuard(revision, step); needed != revision.Guarded {
			return s.guard(set, needed)
		}
		// While the route is not pinned, a rollback needs no Service, and must not depend on a quota for one.
		isIdle := !s.State.Split.IsPinned() && (step.Back || step.Still)
		if *set.Spec.Replicas == 0 || s.State.Fault != "" || isIdle || (step.Back && revision.Role != traffic.Stable) {
			continue
		}
		if w := s.keepService(set); w != nil {
			return w
		}
	}
	return s.returnOwnership()
}

// Restore returns the next write that hands the route back, or nil.
func (s *Snapshot) Restore() write.Write {
	switch {
	case s.loan() != nil:
		return s.store(nil)
	case s.hasOnlyMarks():
		return write.LiftHold{Object: s.route, Owners: handBackOf(s.route)}
	}
	return s.returnOwnership()
}

// Unguard returns the next write that lets Kubernetes take a revision's last pod again, or nil.
func (s *Snapshot) Unguard() write.Write {
	for i, revision := range s.State.Revisions {
		if revision.Guarded {
			return s.guard(s.sets[i], false)
		}
	}
	return nil
}

// DeleteService returns the write that deletes one of the revisions' Services, or nil if none is left.
func (s *Snapshot) DeleteService() write.Write {
	for i := range s.added {
		if service := &s.added[i]; service.DeletionTimestamp == nil {
			return write.Delete{Object: service}
		}
	}
	return nil
}

// store returns the patch that gives the route a loan, or with nil its own rules for the Service.
func (s *Snapshot) store(loan *gateway.Loan) write.Write {
	after := s.hold.With(s.State.Service, loan)
	if entries := s.route.GetManagedFields(); !writer.HasEntry(entries) {
		after.Owners = writer.Record(entries, noTemplate, noTemplate)
	}
	edited, err := gateway.Rewrite(s.route, s.hold, after)
	if err != nil {
		return nil // Observe has made that a fault.
	}
	after.Mark(edited)
	return write.Patch{Before: s.route, After: edited, If: write.SameVersion}
}

// returnOwnership mends a write that the webhook has missed. Whoever applies the route would meet a conflict.
func (s *Snapshot) returnOwnership() write.Write {
	if !s.isHeld {
		return nil
	}
	entries := s.route.GetManagedFields()
	if !writer.HasEntry(entries) {
		return nil
	}
	restored := handBackOf(s.route).Entries(entries)
	if len(restored) == 0 {
		return nil // kube-apiserver would take an empty list for no change.
	}
	edited := s.route.DeepCopyObject().(gateway.Route)
	edited.SetManagedFields(restored)
	return write.Patch{Before: s.route, After: edited, If: write.SameVersion}
}

func (s *Snapshot) guard(set *appsv1.ReplicaSet, isOn bool) write.Write {
	edited := set.DeepCopy()
	delete(edited.Labels, v1alpha1.LabelTraffic)
	if isOn {
		edited.Labels = labels.Merge(edited.Labels, s.labels())
	}
	return write.Patch{Before: set, After: edited, If: write.SameGeneration}
}

func (s *Snapshot) labels() labels.Set {
	return labels.Set{v1alpha1.LabelTraffic: s.rollout.Spec.Target.Digest()}
}

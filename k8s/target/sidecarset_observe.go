package target

import (
	"cmp"
	"context"
	"slices"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
)

func (s *sidecarSetTarget) count(ctx context.Context, source Source) error {
	seen, fleet := &s.seen, s.fleet
	hold := &sidecar.Hold{}
	if seen.Held && fleet.Hold != nil {
		hold, seen.Blocked = fleet.Hold, s.set.Status.Blocked
	}
	seen.Current = s.set.Status.ObservedGeneration == s.set.Generation
	seen.Parked, seen.Reverting, seen.Restored = !hold.Reverted, hold.Reverted, hold.Reverted
	err := source.readFleet(ctx, fleet, func(m *sidecar.Member) {
		updated := m.Runs(s.revision)
		if (updated && m.Fits(fleet.Stable)) || (m.Updating() && fleet.Counted(m)) || m.Draining() {
			seen.Restored = false
		}
		if fleet.Counted(m) {
			s.countPod(m, updated)
		} else {
			s.leaveOut(m)
		}
		if source.see != nil {
			source.see(s.view(m))
		}
	})
	if seen.Size = fleet.Size(); !hold.Whole {
		// A Deployment's surge is outside the size, and must not keep a share from being reached.
		seen.Outdated = max(0, min(seen.Outdated, seen.Size-seen.Updated))
	}
	return err
}

// leaveOut notes a pod that gets the rollout's revision only when it is recreated. A standby pod serves nobody.
func (s *sidecarSetTarget) leaveOut(m *sidecar.Member) {
	if s.revision == nil || m.Labels[v1alpha1.LabelStandbyPool] != "" {
		return
	}
	cause := s.fleet.RecreateCause(m, s.revision)
	if cause == "" {
		return
	}
	left := cmp.Or(s.seen.LeftOut, &v1alpha1.LeftOut{})
	left.Replicas++
	if i, listed := slices.BinarySearch(left.Causes, cause); !listed {
		left.Causes = slices.Insert(left.Causes, i, cause)
	}
	s.seen.LeftOut = left
}

// countPod does not hold an application's own troubles against a sidecar that has not touched it.
func (s *sidecarSetTarget) countPod(m *sidecar.Member, updated bool) {
	seen, record := &s.seen, m.Record
	ready, restarts := m.Healthy() || (!updated && !m.Updating()), int32(0)
	if updated && !m.Updating() && !record.WasUnready {
		restarts = max(0, sidecar.Crashes(m.Pod)-record.Restarts)
	}
	if updated {
		seen.Updated, seen.Restarts = seen.Updated+1, seen.Restarts+restarts
	} else {
		seen.Outdated++
	}
	if ready {
		if seen.Ready++; updated {
			seen.UpdatedReady++
		}
	}
	if at := record.UpdateTimestamp.Time; at.After(seen.LastChangeAt) && (updated || m.WasUpgraded()) {
		seen.LastChangeAt = at
	}
	if ready && restarts == 0 {
		return
	}
	pod := member{Pod: m.Pod, updated: updated}
	trouble := rollout.Trouble{
		Pod:     m.Name,
		Updated: updated,
		Cause:   m.Fault,
		Detail:  shorten(m.Detail),
		Lapsed:  m.Fault == causeCrash,
	}
	switch since, _ := pod.readySince(); {
	case m.Updating():
	case restarts > 0 || record.Restarts == 0:
		trouble = pod.trouble()
	default:
		// The pod's restarts are from before its upgrade ended.
		lapsed := !since.Before(record.UpdateTimestamp.Time) && !sidecar.UnreadyByUpgrade(m.Pod)
		trouble.Lapsed = trouble.Lapsed || lapsed
	}
	seen.Troubles = append(seen.Troubles, trouble)
}

func (s *sidecarSetTarget) Pods() (pods []Pod) {
	if s.fleet == nil {
		return nil
	}
	for i := range s.fleet.Members {
		pods = append(pods, s.view(&s.fleet.Members[i]))
	}
	return pods
}

func (s *sidecarSetTarget) view(m *sidecar.Member) Pod {
	pod := member{Pod: m.Pod, updated: m.Runs(s.revision)}
	if m.Record != nil {
		pod.revision = m.Record.Hash
	}
	view := pod.view()
	if m.Updating() {
		view.Reason = m.Fault
	}
	return view
}

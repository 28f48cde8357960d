package sidecarset

import (
	"slices"

	"tidegate.dev/tidegate/internal/podstatus"
	"tidegate.dev/tidegate/internal/restarts"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
)

// observeMember takes in one pod that the set selects.
func (s *snapshot) observeMember(m *sidecar.Member) {
	updated := m.Runs(s.revision)
	counted := s.fleet.Counted(m)
	mustGoBack := updated && m.Fits(s.fleet.Stable)
	if mustGoBack || (counted && m.Updating()) || m.Draining() {
		s.seen.Restored = false
	}
	if counted {
		s.count(m, updated)
	} else {
		s.leaveOut(m)
	}
	if s.EachPod != nil {
		s.EachPod(s.view(m))
	}
}

// leaveOut notes a pod that gets the rollout's revision only when it is recreated. A standby pod serves nobody, so it
// is not worth a mention.
func (s *snapshot) leaveOut(m *sidecar.Member) {
	if s.revision == nil || m.Labels[v1alpha1.LabelStandbyPool] != "" {
		return
	}
	cause := s.fleet.RecreateCause(m, s.revision)
	if cause == "" {
		return
	}
	if s.seen.LeftOut == nil {
		s.seen.LeftOut = &v1alpha1.LeftOut{}
	}
	leftOut := s.seen.LeftOut
	leftOut.Replicas++
	if i, listed := slices.BinarySearch(leftOut.Causes, cause); !listed {
		leftOut.Causes = slices.Insert(leftOut.Causes, i, cause)
	}
}

// count adds a pod to the observation. An application's own troubles are not held against the rollout: a pod that the
// rollout has not touched counts as ready, and only restarts since a pod's upgrade count.
func (s *snapshot) count(m *sidecar.Member, updated bool) {
	seen := &s.seen
	untouched := !updated && !m.Updating()
	ready := untouched || m.Healthy()
	var crashes int32
	if updated && !m.Updating() && !m.Record.WasUnready {
		crashes = max(0, restarts.Crashes(m.Pod)-m.Record.Restarts)
	}

	seen.Restarts += crashes
	if updated {
		seen.Updated++
	} else {
		seen.Outdated++
	}
	if ready {
		seen.Ready++
	}
	if ready && updated {
		seen.UpdatedReady++
	}
	if at := m.Record.UpdateTimestamp.Time; at.After(seen.LastChangeAt) && (updated || m.WasUpgraded()) {
		seen.LastChangeAt = at
	}
	if !ready || crashes > 0 {
		seen.Troubles = append(seen.Troubles, troubleOf(m, updated, crashes))
	}
}

// troubleOf says what is wrong with a pod that has had the given restarts since its upgrade.
func troubleOf(m *sidecar.Member, updated bool, crashes int32) rollout.Trouble {
	ofSidecar := rollout.Trouble{
		Pod:     m.Name,
		Updated: updated,
		Cause:   m.Fault,
		Detail:  podstatus.Shorten(m.Detail),
		Lapsed:  m.Fault == podstatus.CauseCrash,
	}
	if m.Updating() {
		return ofSidecar
	}
	pod := podstatus.Pod{Pod: m.Pod, Updated: updated}
	if crashes > 0 || m.Record.Restarts == 0 {
		return pod.Trouble()
	}
	// All of the pod's restarts are from before its upgrade ended, and must not be named as the cause.
	unreadySince, _ := pod.ReadySince()
	if !unreadySince.Before(m.Record.UpdateTimestamp.Time) && !sidecar.UnreadyByUpgrade(m.Pod) {
		ofSidecar.Lapsed = true
	}
	return ofSidecar
}

func (s *snapshot) Pods() (views []podstatus.View) {
	if s.fleet == nil {
		return nil
	}
	for i := range s.fleet.Members {
		views = append(views, s.view(&s.fleet.Members[i]))
	}
	return views
}

func (s *snapshot) view(m *sidecar.Member) podstatus.View {
	pod := podstatus.Pod{Pod: m.Pod, Updated: m.Runs(s.revision)}
	if m.Record != nil {
		pod.Revision = m.Record.Hash
	}
	view := pod.View()
	if m.Updating() {
		view.Reason = m.Fault
	}
	return view
}

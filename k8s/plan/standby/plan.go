package standby

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tidegate.dev/tidegate/internal/kube/podinfo"
	"tidegate.dev/tidegate/internal/wake"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
)

// unusableGrace is the age up to which an unusable pod keeps its place, so that a lasting fault makes no stream of
// pods.
const unusableGrace = 10 * time.Second

// missingRecheck is how long Site.WhyMissing stands. No event tells when it has ceased to be true.
const missingRecheck = 30 * time.Second

// Step is the writes that are due, in the order of the fields.
type Step struct {
	Promote, Refresh []Change
	Delete, Create   []*corev1.Pod
	Open             []Opening
	// WakeAt is zero unless time alone will change something.
	WakeAt time.Time

	groups []*Group
	// starved is the kind and name of the owner of pods to which the standby pods give way.
	starved string
}

// Change is one pod before and after a write.
type Change struct{ Before, After *corev1.Pod }

// Idle reports whether there is nothing to write.
func (s *Step) Idle() bool {
	return len(s.Promote)+len(s.Refresh)+len(s.Delete)+len(s.Create)+len(s.Open) == 0
}

// HoldsPodsBack reports whether a pod keeps its place although it cannot be promoted. The dry runs that show that may
// be older than the pod.
func (s *Step) HoldsPodsBack() bool {
	return slices.ContainsFunc(s.groups, func(g *Group) bool {
		return slices.ContainsFunc(g.members, func(m *member) bool { return m.unusable != "" })
	})
}

func (s *Step) wake(at time.Time) { s.WakeAt = wake.Earliest(s.WakeAt, at) }

// Plan returns the next step. It does no I/O.
func (s *Site) Plan() *Step {
	w := s.workload()
	step := &Step{groups: s.groups(w)}
	for _, pod := range s.Standby {
		if pod.DeletionTimestamp == nil {
			s.assign(step, pod)
		}
	}

	if s.WhyMissing != "" {
		step.wake(s.Now.Add(missingRecheck))
	}
	if w == nil {
		return step
	}

	promoted := map[*PodSet]int32{}
	for _, g := range step.groups {
		slices.SortFunc(g.members, promotionOrder)
		if g.upTo > 0 {
			g.size = g.upTo
		}
		for i := range w.Sets {
			if set := &w.Sets[i]; set.Size > 0 && !set.Closed && set.runs(g.template) {
				promoted[set] = g.promote(step, set, promoted[set])
			}
		}
	}

	step.starved = s.starved(w, promoted)
	if step.starved != "" {
		step.wake(s.Now.Add(unusableGrace))
	}
	for _, g := range step.groups {
		if step.starved != "" || len(g.admission.Differences) > 0 {
			g.size = 0
		}
		s.resize(step, g)
	}
	return step
}

// promotionOrder puts ready pods first and unusable ones last, and among equals the oldest first. Pods are promoted
// from the front, and deleted from the back.
func promotionOrder(a, b *member) int {
	const (
		ready = iota
		starting
		unusable
	)
	rank := func(m *member) int {
		switch {
		case m.ready:
			return ready
		case m.unusable == "":
			return starting
		}
		return unusable
	}
	return cmp.Or(
		cmp.Compare(rank(a), rank(b)),
		a.CreationTimestamp.Compare(b.CreationTimestamp.Time),
		cmp.Compare(a.Name, b.Name),
	)
}

// starved names the owner of pods that a quota keeps short, also after the promotions.
func (s *Site) starved(w *Workload, promoted map[*PodSet]int32) string {
	for i := range w.Sets {
		if set := &w.Sets[i]; set.OutOfQuota && set.missing() > promoted[set] {
			return set.Owner.Kind + " " + set.Owner.Name
		}
	}
	if s.StarvedNeighbour != "" {
		return "ReplicaSet " + s.StarvedNeighbour
	}
	return ""
}

// IsQuotaRefusal reports whether a controller's message is about a full quota. Only the text tells that from other
// refusals.
func IsQuotaRefusal(message string) bool { return strings.Contains(message, "exceeded quota") }

// assign makes a standby pod a member of its group, or has the step delete it.
func (s *Site) assign(step *Step, pod *corev1.Pod) {
	i := slices.IndexFunc(step.groups, func(g *Group) bool { return g.owns(pod) })
	if i < 0 {
		step.Delete = append(step.Delete, pod)
		return
	}
	g := step.groups[i]
	m := &member{Pod: pod, record: RecordOf(pod)}
	if m.record.Shape != g.template.shape || len(g.admission.Differences) > 0 || g.needsNewPod(m) {
		step.Delete = append(step.Delete, pod)
		return
	}

	var keptFor time.Duration
	m.unusable, keptFor = s.whyUnusable(g, m)
	if m.unusable != "" {
		expiry := pod.CreationTimestamp.Add(keptFor)
		if s.Now.After(expiry) {
			step.Delete = append(step.Delete, pod)
			return
		}
		step.wake(expiry)
	}

	settled, settlesAt := m.settled(s.Now)
	step.wake(settlesAt)
	started := isWarm(pod) && g.workload.hasOpenGates(pod)
	m.ready = m.unusable == "" && m.record.Hash == g.template.hash && started && settled
	g.members = append(g.members, m)
}

// settled reports whether every change of images in the pod has ended, that of its template and those of its sidecars.
// If only time is missing for one, wakeAt says when.
func (m *member) settled(now time.Time) (settled bool, wakeAt time.Time) {
	changes := slices.Collect(maps.Values(sidecar.Records(m.Pod)))
	if m.record.Update != nil {
		changes = append(changes, *m.record.Update)
	}
	settled = true
	for i := range changes {
		ended, endsAt := changes[i].Settled(m.Pod, now)
		settled = settled && ended
		wakeAt = wake.Earliest(wakeAt, endsAt)
	}
	return settled, wakeAt
}

// whyUnusable says why a pod can never be promoted, if so, and up to which age it keeps its place all the same.
func (s *Site) whyUnusable(g *Group, m *member) (reason string, kept time.Duration) {
	if !podinfo.Active(m.Pod) {
		return cmp.Or(m.Status.Reason, string(m.Status.Phase)), unusableGrace
	}
	if !sidecar.AsIfNew(m.Pod, s.Sidecars) {
		return "SidecarsDiffer", unusableGrace
	}
	difference := s.unlikeNewPod(g, m)
	switch {
	case difference == "":
		return "", 0
	case m.record.Admission == g.admission.fingerprint():
		return difference, mismatchGrace
	}
	return difference, unusableGrace
}

// promote fills the places of a set that are empty or have a cold pod. Taken is how many an
// earlier group has filled, and it returns the new number.
//
// A set of 5 with 2 ready pods and 2 cold ones has 3 such places. Going by those, and not by
// scaling events, makes a promotion safe to repeat after a crash or from a stale read.
func (g *Group) promote(step *Step, set *PodSet, taken int32) int32 {
	var warm int32
	// starting has the creation times of the cold pods.
	var starting []time.Time
	for _, pod := range set.Pods {
		switch {
		case !podinfo.Active(pod):
		case isCold(pod):
			starting = append(starting, pod.CreationTimestamp.Time)
		default:
			warm++
		}
	}
	// Its controller deletes the youngest cold pods first.
	slices.SortFunc(starting, func(a, b time.Time) int { return b.Compare(a) })
	places := set.Size - warm
	empty := places - int32(len(starting))
	for ; taken < places && len(g.members) > 0 && g.members[0].ready; taken++ {
		m := g.members[0]
		// A cold pod that began as early is about to be ready itself.
		if taken >= empty && !m.CreationTimestamp.Time.Before(starting[taken-empty]) {
			break
		}
		g.promotions++
		step.Promote = append(step.Promote, Change{Before: m.Pod, After: g.promoted(m, set, g.promotions)})
		g.members = g.members[1:]
	}
	if g.upTo > 0 {
		g.size = max(0, g.upTo-warm-taken)
	}
	return taken
}

// resize deletes a group's surplus pods, brings the rest up to date, and creates those that it lacks.
func (s *Site) resize(step *Step, g *Group) {
	for len(g.members) > int(g.size) {
		last := len(g.members) - 1
		step.Delete = append(step.Delete, g.members[last].Pod)
		g.members = g.members[:last]
	}
	for _, m := range g.members {
		if after := g.refreshed(m, s.Now); after != nil && m.unusable == "" {
			step.Refresh = append(step.Refresh, Change{Before: m.Pod, After: after})
		} else if opening := g.workload.opening(m.Pod, s.Now); len(opening.Conditions) > 0 {
			step.Open = append(step.Open, opening)
		}
	}
	if !g.refill || !g.admission.allowsCreation() || g.workload.lacksOwnPods() {
		return
	}
	for n := len(g.members); n < int(g.size); n++ {
		step.Create = append(step.Create, g.newPod())
	}
}

package daemonset

import (
	"cmp"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/podstatus"
)

// labelTemplateGeneration is what Kubernetes copies to a pod from its DaemonSet's appsv1.DeprecatedTemplateGeneration.
const labelTemplateGeneration = "pod-template-generation"

// sidesOfRevisions goes by each revision's template. A revision that is missing counts as a stray.
func (m *mechanism) sidesOfRevisions() map[string]side {
	s := m.snapshot
	// A rollout that asks for the stable template has no new pods.
	asksForStable := s.Hold != nil && (s.Hold.Mixed || s.Hold.Withdrawn) && driver.Equal(s.Next, s.Previous)
	sides := map[string]side{}
	if s.Hold != nil && s.Hold.PreviousRevision != "" {
		// The previous template has two revisions if admission rewrote it when it was put back.
		sides[s.Hold.PreviousRevision] = stable
	}
	for _, revision := range m.revisions {
		switch {
		case !asksForStable && driver.Equal(revision.Template, s.Next):
			sides[revision.Label] = updated
		case driver.Equal(revision.Template, s.Previous):
			sides[revision.Label] = stable
		}
	}
	return sides
}

func (m *mechanism) countRunning(pod podstatus.Pod, ready bool) {
	hold := m.snapshot.Hold
	inPlace := m.set().Annotations[appsv1.DeprecatedTemplateGeneration]
	if hold != nil && !hold.Reverted && pod.Updated && pod.Labels[labelTemplateGeneration] == inPlace {
		return // It was made after the intercepted change.
	}
	m.running.Count(pod.Revision, pod.CreationTimestamp.Time, ready)
}

// stable finds the last revision that was complete. With isKnown, it is the one that the hold in place names.
func (m *mechanism) stable(isKnown bool) workload.Stable {
	assumed := m.labelOf(m.snapshot.Previous)
	if hold := m.snapshot.HoldInPlace(); hold != nil {
		assumed = cmp.Or(hold.PreviousRevision, assumed)
	}
	found := workload.Stable{Label: assumed}
	labels := slices.Sorted(maps.Keys(m.running))
	if !isKnown && len(labels) > 0 && !m.servesMostNodes(assumed) {
		oldest := slices.MinFunc(labels, func(a, b string) int {
			// Pods' times are in whole seconds. Among equals, the template in place is the later one.
			return cmp.Or(m.running[a].OldestPod.Compare(m.running[b].OldestPod), trueFirst(a != assumed, b != assumed))
		})
		// If its template is lost, there is only the assumed one to go back to.
		if template := m.templateOf(oldest); template != nil && oldest != assumed {
			found = workload.Stable{Label: oldest, Template: template}
		}
	}
	found.Mixed = slices.ContainsFunc(labels, func(label string) bool { return label != assumed })
	found.Pods = m.running[found.Label].Pods
	found.Ready = m.running[found.Label].Ready
	return found
}

// servesMostNodes keeps a revision stable although a node that was left out has come back with an older one.
func (m *mechanism) servesMostNodes(label string) bool {
	running := m.running[label]
	return running.Ready == running.Pods && 2*running.Ready > m.snapshot.Seen.Size
}

// labelOf returns the label of a template's latest revision, or "" if it has none.
func (m *mechanism) labelOf(template *corev1.PodTemplateSpec) string {
	var latest workload.Revision
	for _, revision := range m.revisions {
		if revision.Number > latest.Number && driver.Equal(revision.Template, template) {
			latest = revision
		}
	}
	return latest.Label
}

func (m *mechanism) templateOf(label string) *corev1.PodTemplateSpec {
	if i := slices.IndexFunc(m.revisions, func(r workload.Revision) bool { return r.Label == label }); i >= 0 {
		return m.revisions[i].Template
	}
	return nil
}

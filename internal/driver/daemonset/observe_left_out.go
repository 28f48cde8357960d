package daemonset

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"tidegate.dev/tidegate/internal/podstatus"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// causeNodeDown is the trouble of a new pod whose node is not Ready.
const causeNodeDown = "NodeDown"

// goesForward is true from the take until a rollback, which must end whatever has become of the nodes.
func (m *mechanism) goesForward() bool {
	s := m.snapshot
	isStored := !s.Rollout.CreationTimestamp.IsZero()
	return isStored && s.Hold != nil && !s.Hold.Pending && !s.Hold.Rejected && s.Rollout.Status.Rollback == nil
}

// mayBeOurDoing reports whether a node that is unfit may be so because of the rollout. Such a node still counts.
// Otherwise an image that takes its node down would free its place in the batch and the budget, and go on to the next.
func (m *mechanism) mayBeOurDoing(s *slot) bool {
	began := &m.snapshot.Rollout.CreationTimestamp
	switch {
	case !m.goesForward() || slices.Contains(m.givenUp, s.node.Name):
		return false
	case s.unfit != v1alpha1.NodeDown:
		return s.is(updated)
	case readiness(s.node).LastTransitionTime.Time.Before(began.Time):
		return false
	case s.hasPod:
		return s.side == updated
	}
	// It may have gone down with the old pod that we deleted, unless it is only joining, or is being taken away.
	isJoining := s.node.CreationTimestamp.After(began.Time) && !s.hadPod
	return !isJoining && !s.wentDownFirst && !placementOf(m.set().Template()).isKeptOff(s.node)
}

func wasDeletedSinceDown(pod *corev1.Pod, node *corev1.Node) bool {
	if pod.DeletionTimestamp == nil || isUp(node) {
		return false
	}
	grace := time.Duration(ptr.Deref(pod.DeletionGracePeriodSeconds, 0)) * time.Second
	return pod.DeletionTimestamp.Add(-grace).After(readiness(node).LastTransitionTime.Time)
}

// nodesGivenUp returns those that a person has told the rollout to go on without.
func nodesGivenUp(r *v1alpha1.Rollout) []string {
	return strings.Fields(strings.ReplaceAll(r.Annotations[v1alpha1.AnnotationLeaveOut], ",", " "))
}

// leaveOut names a node in the observation.
func (m *mechanism) leaveOut(left *slot) {
	seen := &m.snapshot.Seen
	seen.LeftOut = cmp.Or(seen.LeftOut, &v1alpha1.LeftOut{})
	seen.LeftOut.AddNode(v1alpha1.LeftOutNode{Name: left.node.Name, Reason: left.unfit})
}

// countOnDownNode counts a new pod as failing, whatever its status says: no kubelet keeps that up to date.
func (m *mechanism) countOnDownNode(place *slot, pod podstatus.Pod) {
	s := m.snapshot
	trouble := pod.Trouble()
	trouble.Ready = false
	trouble.Cause = causeNodeDown
	trouble.Detail = "node " + place.node.Name + " is not Ready"
	// A node that joins is not Ready at first, which must not fail a bake.
	trouble.Lapsed = trouble.Lapsed || !place.node.CreationTimestamp.After(s.Rollout.CreationTimestamp.Time)
	s.Seen.Updated++
	s.Seen.Troubles = append(s.Seen.Troubles, trouble)
	place.serving = false
	place.failing = true
}

// describeUnfit says how to go on past the first unfit node that holds the rollout up. It is empty if none does.
func (m *mechanism) describeUnfit() string {
	holdsUp := func(s *slot) bool { return s.unfit != "" && (s.failing || !s.hasPod) }
	i := slices.IndexFunc(m.counted, holdsUp)
	if i < 0 {
		return ""
	}
	first := m.counted[i]
	const format = "node %s is %s, perhaps because of this rollout; to go on without it, annotate Rollout %s with %s=%s"
	return fmt.Sprintf(format, first.node.Name, strings.ToLower(string(first.unfit)), m.snapshot.Rollout.Name,
		v1alpha1.AnnotationLeaveOut, strings.Join(append(slices.Clone(m.givenUp), first.node.Name), ","))
}

// isKeptOff reports whether a node is cordoned, or has a taint against the pod that does not come from its health.
func (p placement) isKeptOff(node *corev1.Node) bool {
	isOfHealth := func(taint corev1.Taint) bool { return strings.HasPrefix(taint.Key, "node.kubernetes.io/") }
	healthy := &corev1.Node{}
	healthy.Spec.Taints = slices.DeleteFunc(slices.Clone(node.Spec.Taints), isOfHealth)
	return node.Spec.Unschedulable || p.isRepelled(healthy, corev1.TaintEffectNoSchedule)
}

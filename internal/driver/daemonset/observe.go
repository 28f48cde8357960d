package daemonset

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/kube/podinfo"
	"tidegate.dev/tidegate/internal/podstatus"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/batch"
)

// mechanism implements workload.Mechanism.
type mechanism struct {
	snapshot  *workload.Snapshot
	nodes     []*corev1.Node
	revisions []workload.Revision

	// slots has each node on which the template in place keeps a pod, by the node's name.
	slots map[string]*slot
	// counted are those that the rollout counts, in the order in which its batches take them.
	counted []*slot
	// givenUp has the names of the nodes that a person has told the rollout to go on without.
	givenUp []string
	// bothPlacements are those of the two templates, if they may differ.
	bothPlacements []placement
	// movedNodes is how many nodes Kubernetes treats differently under the two templates.
	movedNodes int
	// sides tells which template a revision label stands for.
	sides map[string]side
	// running has each revision that had pods before the rollout, by its label.
	running workload.Running
}

// side is a pod's place in a rollout.
type side int

const (
	stray side = iota
	stable
	updated
)

// slot is a node with its pod, if it has one that is neither terminating nor finished.
type slot struct {
	node *corev1.Node
	// rank is the first batch whose nodeSelector matches the node.
	rank int
	fit  fit
	// unfit is why its pod cannot be replaced. The node is then left out, unless that may be the rollout's doing.
	unfit v1alpha1.NodeReason

	// hadPod is true also for a pod that is terminating or finished.
	hasPod, hadPod bool
	// wentDownFirst is true if its old pod was deleted only after it had gone down.
	wentDownFirst bool
	// hasTwoPods is true until Kubernetes has removed the one that a surge has left.
	hasTwoPods bool
	// pod is nil if the query keeps none.
	pod       *corev1.Pod
	side      side
	createdAt time.Time
	// ready is serving for minReadySeconds. A pod that is not serving is either failing or may only be starting.
	serving, ready, failing bool
}

func (s *slot) is(side side) bool { return s.hasPod && s.side == side }

func (m *mechanism) set() object { return m.snapshot.Object.(object) }

func (m *mechanism) observeNodes() {
	s := m.snapshot
	m.slots = map[string]*slot{}
	m.running = workload.Running{}
	m.sides = m.sidesOfRevisions()
	m.givenUp = nodesGivenUp(s.Rollout)

	inPlace := placementOf(m.set().Template())
	for _, node := range m.nodes {
		if fit := inPlace.fit(node); fit != removesPod {
			rank := rankOf(node, s.Rollout.Spec.Batches)
			m.slots[node.Name] = &slot{node: node, rank: rank, fit: fit, unfit: whyUnfit(node, fit)}
		}
	}
	if m.goesForward() && maySelectOtherNodes(s.Previous, s.Next) {
		m.bothPlacements = []placement{placementOf(s.Previous), placementOf(s.Next)}
	}
	s.Seen.Size = int32(len(m.slots)) // An estimate, until Tally.
	s.Seen.MinReady = time.Duration(m.set().Spec.MinReadySeconds) * time.Second
}

// Tally counts the nodes. It comes after the pods, on which it depends whether a node counts.
func (m *mechanism) Tally() {
	s := m.snapshot
	s.Seen.Picks = make([]batch.Pick, len(s.Rollout.Spec.Batches))
	for _, place := range m.slots {
		switch {
		case m.counts(place):
			m.counted = append(m.counted, place)
			m.notePick(place, true)
		case place.fit == startsPod || place.hadPod || slices.Contains(m.givenUp, place.node.Name):
			m.leaveOut(place)
			m.notePick(place, false)
		}
	}
	slices.SortFunc(m.counted, func(a, b *slot) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), strings.Compare(a.node.Name, b.node.Name))
	})
	s.Seen.Size = int32(len(m.counted))
	m.movedNodes = m.countMovedNodes()
}

func (m *mechanism) counts(s *slot) bool { return s.unfit == "" || m.mayBeOurDoing(s) }

func (m *mechanism) countMovedNodes() (moved int) {
	s := m.snapshot
	if s.Previous == nil || s.Next == nil || !maySelectOtherNodes(s.Previous, s.Next) {
		return 0
	}
	previous, next := placementOf(s.Previous), placementOf(s.Next)
	for _, node := range m.nodes {
		before, after := previous.fit(node), next.fit(node)
		place := m.slots[node.Name]
		// Whether a pod would be made again is all the same where there is one, or where none can start.
		isSame := before != removesPod && after != removesPod && (!isUp(node) || (place != nil && place.hasPod))
		if before != after && !isSame {
			moved++
		}
	}
	return moved
}

// notePick counts a node for each batch with a nodeSelector that would have it among its nodes.
func (m *mechanism) notePick(picked *slot, counts bool) {
	s := m.snapshot
	for i := picked.rank; i < len(s.Seen.Picks); i++ {
		switch {
		case len(s.Rollout.Spec.Batches[i].NodeSelector) == 0:
		case counts:
			s.Seen.Picks[i].Matched++
		default:
			s.Seen.Picks[i].LeftOut++
		}
	}
}

func (m *mechanism) AddPod(object *corev1.Pod) {
	s := m.snapshot
	revision := object.Labels[appsv1.DefaultDaemonSetUniqueLabelKey]
	pod := podstatus.Pod{Pod: object, Updated: m.sides[revision] == updated, Revision: revision}
	s.ListPod(pod)
	place := m.slots[nodeNameOf(object)]
	if place == nil {
		return // Kubernetes removes this pod.
	}
	place.hadPod = true
	if !podinfo.Active(object) {
		place.wentDownFirst = place.wentDownFirst || (!pod.Updated && wasDeletedSinceDown(object, place.node))
		return
	}
	if place.hasPod {
		place.hasTwoPods = true
		return
	}
	place.hasPod = true
	place.side = m.sides[revision]
	place.createdAt = object.CreationTimestamp.Time
	_, place.serving = pod.ReadySince()
	if !place.serving {
		trouble := pod.Trouble()
		place.failing = trouble.Cause != "" || trouble.Lapsed
	}
	if !s.CountOnly {
		place.pod = object
	}
	// Either template may be in place by the time that a deleted pod is to be made again.
	wouldNotReturn := func(p placement) bool { return p.fit(place.node) == keepsPod }
	if slices.ContainsFunc(m.bothPlacements, wouldNotReturn) {
		place.unfit = whyUnfit(place.node, keepsPod)
	}
	switch {
	case !m.counts(place):
	case place.unfit == v1alpha1.NodeDown:
		m.countOnDownNode(place, pod)
	default:
		place.ready = podstatus.Count(&s.Seen, pod, s.Now)
		m.countRunning(pod, place.ready)
	}
}

func (m *mechanism) lacksPods() bool {
	return slices.ContainsFunc(m.counted, func(s *slot) bool { return !s.hasPod })
}

// count returns how many of the counted nodes have a pod of one side.
func (m *mechanism) count(side side) (pods int32) {
	for _, s := range m.counted {
		if s.is(side) {
			pods++
		}
	}
	return pods
}

func (m *mechanism) IsObserved() bool { return m.set().isObserved() }

// isCurrent is true once the counts can be believed.
func (m *mechanism) isCurrent() bool {
	return m.IsObserved() && !slices.ContainsFunc(m.counted, func(s *slot) bool { return s.hasTwoPods })
}

func (m *mechanism) Describe() {
	s := m.snapshot
	seen := &s.Seen
	hold := s.Hold
	seen.Current = m.isCurrent()
	seen.Strays = m.count(stray)
	// The previous template is in place at every gate too, which is no going back.
	seen.Reverting = hold.Reverted && s.Rollout.Status.Rollback != nil
	seen.Restored = hold.Reverted && seen.Updated+seen.Strays == 0 && len(m.cordonedToRestore()) == 0
	isStill := hold.Reverted || seen.Updated >= seen.Size || m.isCommitted()
	seen.Parked = seen.Current && isStill && (hold.StableBroken || seen.Strays == 0)
	seen.EmptiedByChange = m.isCommitted() && !hold.Reverted && seen.Size == 0 && seen.LeftOut == nil
	seen.Blocked = cmp.Or(m.describeUnfit(), seen.Blocked)
	if s.Rollout.Status.Rollback == nil && !hold.Rejected && m.movedNodes > 0 && !m.isCommitted() {
		seen.Blocked = m.describeMove() + "; promote the rollout to let it"
	}
}

func (m *mechanism) describeMove() string {
	return fmt.Sprintf("the new template selects other nodes (%d), where Kubernetes would start or remove pods at once",
		m.movedNodes)
}

// isCommitted reports whether a template that selects other nodes may be in place. It then stays until the end: each
// return of the previous one would start and remove pods again.
func (m *mechanism) isCommitted() bool {
	status := &m.snapshot.Rollout.Status
	if m.movedNodes == 0 || status.Rollback != nil || int(status.CurrentBatch) >= len(status.Batches) {
		return false
	}
	current := &status.Batches[status.CurrentBatch]
	return current.State != v1alpha1.BatchPending && (status.Promoted || current.Replicas == batch.Percent(100))
}

// WhyNotThisChange implements workload.ChangeJudge. The write that takes the DaemonSet puts the new template in place,
// so one that selects other nodes must be allowed on all of them from the start.
func (m *mechanism) WhyNotThisChange() string {
	spec := &m.snapshot.Rollout.Spec
	// The stable template may have turned out to be another since the nodes were counted.
	m.movedNodes = m.countMovedNodes()
	if m.movedNodes == 0 || (spec.Group == "" && len(spec.Batches) <= 1) {
		return ""
	}
	return "cannot take this change in batches: " + m.describeMove() + "; give it a rollout of its own, with one batch"
}

// WaitsOnPrevious implements workload.Reverter.
func (*mechanism) WaitsOnPrevious() {}

// LooksSteered is true for OnDelete with either of the rollout's templates.
func (m *mechanism) LooksSteered(*workload.Borrowed) bool {
	s := m.snapshot
	inPlace := m.set().Template()
	return m.set().isOnDelete() && (driver.Equal(inPlace, s.Previous) || driver.Equal(inPlace, s.Next))
}

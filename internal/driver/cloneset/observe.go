package cloneset

import (
	"cmp"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/kruise"
	"tidegate.dev/tidegate/internal/kube/podinfo"
	"tidegate.dev/tidegate/internal/podstatus"
	"tidegate.dev/tidegate/k8s/plan/batch"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// mechanism implements workload.Mechanism. It knows a revision by its hash.
type mechanism struct {
	snapshot *workload.Snapshot
	state    state
	// stable and next are the revisions of the two templates. Either is empty until OpenKruise has named it.
	stable, next string
	running      workload.Running
	// isInGrace is true if a pod has yet to get the images of the revision that its label names.
	isInGrace bool
}

func (m *mechanism) set() object { return m.snapshot.Object.(object) }

func (m *mechanism) observeCloneSet() {
	s, set := m.snapshot, m.set()
	m.findRevisions()
	m.running = workload.Running{}
	m.state = state{
		size:            set.Size(),
		observed:        set.IsObserved(),
		reverted:        s.Hold != nil && s.Hold.Reverted,
		keepStrays:      s.Hold != nil && s.Hold.StableBroken,
		adopted:         set.Status.CurrentRevision == set.Status.UpdateRevision,
		currentIsStable: m.stable == "" || kruise.Hash(set.Status.CurrentRevision) == m.stable,
	}
	s.Seen.Size = set.Size()
	s.Seen.MinReady = time.Duration(set.Spec.MinReadySeconds) * time.Second
}

// findRevisions goes by status.updateRevision, which names the template in place but lags behind a change of it.
// Until it has caught up, and for the other template, our own record decides.
func (m *mechanism) findRevisions() {
	s, set := m.snapshot, m.set()
	inPlace := kruise.Hash(set.Status.UpdateRevision)
	if s.Hold == nil {
		if driver.Equal(set.Template(), s.Next) {
			m.next = inPlace
		} else if s.Rollout.Status.Claim != nil && driver.Equal(set.Template(), s.Previous) {
			m.stable = inPlace
		}
		return
	}
	m.stable, m.next = s.Hold.PreviousRevision, s.Hold.NextRevision
	switch {
	case !set.IsObserved():
	case s.Hold.Reverted:
		m.stable = inPlace // It is another if admission rewrote the template when it was put back.
	case driver.Equal(set.Template(), s.Next):
		m.next = inPlace
	}
}

func (m *mechanism) isNew(revision string) bool {
	hold := m.snapshot.Hold
	switch {
	case revision == m.stable && m.state.reverted:
		return false
	case m.next != "":
		return revision == m.next
	}
	return m.stable != "" && revision != m.stable && (hold == nil || !hold.Mixed)
}

func (m *mechanism) AddPod(object *corev1.Pod) {
	revision := kruise.RevisionOf(object)
	pod := podstatus.Pod{Pod: kruise.SinceUpdate(object), Updated: m.isNew(revision), Revision: revision}
	m.snapshot.ListPod(pod)
	if !podinfo.Active(object) {
		return
	}
	ready := podstatus.Count(&m.snapshot.Seen, pod, m.snapshot.Now)
	if ready {
		m.noteProgress(pod)
	}
	m.running.Count(revision, hasRevisionSince(object), ready)
	m.isInGrace = m.isInGrace || object.Annotations[kruise.AnnotationGrace] != ""
	switch {
	case pod.Updated:
		m.state.updated.add(ready)
	case revision == m.stable || m.stable == "":
		m.state.stable.add(ready)
	default:
		m.state.strays.add(ready)
	}
}

// hasRevisionSince goes by the last update in place, after which a pod's age says nothing of its revision's.
func hasRevisionSince(pod *corev1.Pod) time.Time {
	if at := kruise.UpdatedAt(pod); at.After(pod.CreationTimestamp.Time) {
		return at
	}
	return pod.CreationTimestamp.Time
}

// noteProgress lets an update in place move the deadline as a pod's creation does. After a scale-in nothing else would.
func (m *mechanism) noteProgress(pod podstatus.Pod) {
	newest := &m.snapshot.Seen.NewestOutdated
	if pod.Updated {
		newest = &m.snapshot.Seen.NewestUpdated
	}
	if at := kruise.UpdatedAt(pod.Pod); at.After(*newest) {
		*newest = at
	}
}

func (m *mechanism) strayRevisions() []string {
	isNoStray := func(revision string) bool { return revision == m.stable || m.isNew(revision) }
	return slices.DeleteFunc(slices.Sorted(maps.Keys(m.running)), isNoStray)
}

func (m *mechanism) IsObserved() bool { return m.state.observed }

func (m *mechanism) Describe() {
	seen, s, status := &m.snapshot.Seen, &m.state, &m.set().Status
	seen.Current = s.observed
	seen.Strays = s.strays.pods
	seen.Reverting = s.reverted
	// A CloneSet that counts fewer new pods than we do may be a cache's, from before the write that set it moving.
	isUpToDate := s.observed && status.UpdatedReplicas >= s.updated.pods
	seen.Parked = isUpToDate && !s.reverted && m.isParked() && !s.hasStraysToReturn()
	// Our cache may lack a pod that OpenKruise updated just before the template went back. Its own count has that.
	seen.Restored = s.reverted && s.updated.pods+s.strays.pods == 0 && status.UpdatedReplicas == status.Replicas &&
		!m.isInGrace
	m.describeRefill()
}

func (m *mechanism) describeRefill() {
	seen, s, status := &m.snapshot.Seen, &m.state, &m.snapshot.Rollout.Status
	s.refills = isRefill(status, s.size)
	if !s.refills {
		return
	}
	isFailing := func(t rollout.Trouble) bool { return t.Updated && !t.Ready && (t.Cause != "" || t.Lapsed) }
	s.hasFailingPods = slices.ContainsFunc(seen.Troubles, isFailing)
	surge, unavailable := m.budgets(strategyOf(&m.snapshot.Hold.Original))
	s.mayBeDown = batch.NewBudget(surge, unavailable, s.size).Unavailable
	if goal := min(s.size, status.Batches[status.CurrentBatch].TargetReplicas); s.updated.pods < goal {
		seen.Blocked = cmp.Or(seen.Blocked, s.whyNoRefill(goal))
	}
}

func (m *mechanism) isParked() bool {
	pace := m.set().Pace()
	return pace.Paused && pace.Partition != nil && *pace.Partition == everyPod
}

// LooksSteered is true for a parked CloneSet, and for a partition that is not its own.
func (m *mechanism) LooksSteered(original *workload.Borrowed) bool {
	s, set := m.snapshot, m.set()
	hasOurTemplate := driver.Equal(set.Template(), s.Next) ||
		(s.Rollout.Status.Rollback != nil && driver.Equal(set.Template(), s.Previous))
	return hasOurTemplate && (m.isParked() || !driver.Equal(set.Pace().Partition, strategyOf(original).Partition))
}

// blocked returns why OpenKruise could not make or update a pod. It never takes those conditions away, not even one of
// a mere conflict. So they count only if they are younger than the rollout, and the set stands still short of its pace.
func (m *mechanism) blocked() (why string) {
	s, seen := &m.state, &m.snapshot.Seen
	if m.snapshot.Hold == nil || (s.all() >= s.size && (m.isParked() || seen.Ready < s.all())) {
		return ""
	}
	since := m.snapshot.Rollout.CreationTimestamp.Time
	for _, condition := range m.set().Status.Conditions {
		isFailure := condition.Type == "FailedScale" || condition.Type == "FailedUpdate"
		if isFailure && condition.Status == corev1.ConditionTrue && !condition.LastTransitionTime.Time.Before(since) {
			why = cmp.Or(why, podstatus.Shorten(condition.Message))
		}
	}
	return why
}

// WhyNotThisChange implements workload.ChangeJudge.
func (m *mechanism) WhyNotThisChange() string {
	spec := &m.snapshot.Rollout.Spec
	policy := m.set().UpdatePolicy()
	if hold := m.snapshot.HoldInPlace(); hold != nil {
		policy = hold.Original.UpdatePolicy
	}
	switch {
	case policy == kruise.InPlaceOnly && spec.MaxUnavailable != nil && batch.IsZero(*spec.MaxUnavailable):
		return "is InPlaceOnly and cannot surge, so maxUnavailable must be at least 1"
	case spec.Restart && policy == kruise.InPlaceOnly:
		return "is InPlaceOnly, and a restart has to make its pods again"
	case policy == kruise.InPlaceOnly && !differInImagesOnly(&m.snapshot.Previous.Spec, &m.snapshot.Next.Spec):
		return "is InPlaceOnly, so of its pods' spec only the containers' images can change"
	case spec.Restart && policy == kruise.InPlaceIfPossible && len(m.set().Spec.VolumeClaimTemplates) > 0:
		return "has volumeClaimTemplates, and a restart would make its pods again, which deletes their claims"
	}
	return ""
}

func differInImagesOnly(previous, next *corev1.PodSpec) bool {
	withOldImages := next.DeepCopy()
	for i := range min(len(previous.Containers), len(next.Containers)) {
		withOldImages.Containers[i].Image = previous.Containers[i].Image
	}
	return driver.Equal(previous, withOldImages)
}

// KeptByPartition implements workload.Partitioned. OpenKruise leaves that many pods on other revisions.
func (m *mechanism) KeptByPartition(_ *corev1.PodTemplateSpec, outdated int32) int32 {
	partition := strategyOf(&m.snapshot.Hold.Original).Partition
	switch {
	case partition == nil:
		return 0
	case partition.Type == intstr.String:
		return min(outdated, m.state.keptBy(int(batch.RoundUp(*partition, 100))))
	}
	return min(outdated, partition.IntVal)
}

package standby

import (
	"cmp"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/internal/wake"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
)

// grace is how long a useless pod keeps its place, so that a lasting fault makes no stream of pods.
const grace = 10 * time.Second

// Step is the writes that are due, in the order of the fields.
type Step struct {
	Promote, Refresh []Change
	Delete, Create   []*corev1.Pod
	// WakeAt is zero unless time alone will change something.
	WakeAt time.Time

	wishes []*Wish
	// starved names a ReplicaSet to which the standby pods give way.
	starved string
}

// Change is one pod before and after a write.
type Change struct{ Before, After *corev1.Pod }

// Idle reports whether there is nothing to write.
func (s *Step) Idle() bool { return len(s.Promote)+len(s.Refresh)+len(s.Delete)+len(s.Create) == 0 }

// HoldsPodsBack reports whether a pod keeps its place although it cannot be promoted. The dry runs that show that may be
// older than the pod.
func (s *Step) HoldsPodsBack() bool {
	return slices.ContainsFunc(s.wishes, func(w *Wish) bool {
		return slices.ContainsFunc(w.members, func(m *member) bool { return m.useless != "" })
	})
}

func (s *Step) wake(at time.Time) { s.WakeAt = wake.Earliest(s.WakeAt, at) }

// member is a standby pod of a wish.
type member struct {
	*corev1.Pod
	record Record
	// ready means that it could be promoted now.
	ready bool
	// useless says why it never could. It is empty for a pod that may be starting.
	useless string
}

// Plan returns the next step. It does no I/O.
func (s *Site) Plan() *Step {
	step := &Step{wishes: s.wishes()}
	for _, pod := range s.Standby {
		if pod.DeletionTimestamp == nil {
			s.sort(step, pod)
		}
	}
	warmed := map[*ReplicaSet]int32{}
	for _, w := range step.wishes {
		// Ready pods come first, and of those the oldest: they are promoted first, and leave last.
		slices.SortFunc(w.members, func(a, b *member) int {
			return cmp.Or(compareBool(b.ready, a.ready), compareBool(a.useless != "", b.useless != ""),
				a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
		})
		if w.upTo > 0 {
			w.size = w.upTo
		}
		for i := range s.Sets {
			if set := &s.Sets[i]; *set.Spec.Replicas > 0 && set.DeletionTimestamp == nil &&
				newTemplate(&set.Spec.Template).hash == w.template.hash {
				warmed[set] = w.promote(step, set, warmed[set])
			}
		}
	}
	if step.starved = s.starved(warmed); step.starved != "" {
		step.wake(s.Now.Add(grace))
	}
	for _, w := range step.wishes {
		if step.starved != "" || len(w.admission.Differences) > 0 {
			w.size = 0
		}
		s.resize(step, w)
	}
	return step
}

// starved names a ReplicaSet that a quota keeps short, also after the promotions.
func (s *Site) starved(promoted map[*ReplicaSet]int32) string {
	for i := range s.Sets {
		if set := &s.Sets[i]; OutOfQuota(set.ReplicaSet) && set.missing() > promoted[set] {
			return set.Name
		}
	}
	return s.StarvedNeighbour
}

// OutOfQuota reports whether a quota has refused a ReplicaSet's last pod. Only the text tells that from other refusals.
func OutOfQuota(set *appsv1.ReplicaSet) bool {
	return set.Status.Replicas < *set.Spec.Replicas &&
		slices.ContainsFunc(set.Status.Conditions, func(c appsv1.ReplicaSetCondition) bool {
			return c.Type == appsv1.ReplicaSetReplicaFailure && strings.Contains(c.Message, "exceeded quota")
		})
}

// sort gives a pod to its wish, or to the step for deletion.
func (s *Site) sort(step *Step, pod *corev1.Pod) {
	m, owner := &member{
		Pod:    pod,
		record: RecordOf(pod),
	}, cmp.Or(
		metav1.GetControllerOfNoCopy(pod),
		&metav1.OwnerReference{},
	)
	i := slices.IndexFunc(
		step.wishes,
		func(w *Wish) bool { return w.Owner.UID == owner.UID && w.name == pod.Labels[v1alpha1.LabelStandbyPool] },
	)
	if i < 0 || m.record.Shape != step.wishes[i].template.shape {
		step.Delete = append(step.Delete, pod)
		return
	}
	w := step.wishes[i]
	if len(w.admission.Differences) > 0 || w.needsNewPod(m) {
		step.Delete = append(step.Delete, pod)
		return
	}
	var kept time.Duration
	m.useless, kept = s.whyUseless(w, m)
	if expiry := pod.CreationTimestamp.Add(kept); m.useless != "" && s.Now.After(expiry) {
		step.Delete = append(step.Delete, pod)
		return
	} else if m.useless != "" {
		step.wake(expiry)
	}
	m.ready = m.useless == "" && m.record.Hash == w.template.hash && started(pod)
	updates := []*sidecar.Record{m.record.Update}
	for _, record := range sidecar.Records(pod) {
		updates = append(updates, &record)
	}
	for _, update := range updates {
		if update != nil {
			settled, at := update.Settled(pod, s.Now)
			m.ready = m.ready && settled
			step.wake(at)
		}
	}
	w.members = append(w.members, m)
}

// whyUseless says why a pod can never be promoted, if so, and up to which age it keeps its place all the same.
func (s *Site) whyUseless(w *Wish, m *member) (reason string, kept time.Duration) {
	if !sidecar.Active(m.Pod) {
		return cmp.Or(m.Status.Reason, string(m.Status.Phase)), grace
	}
	if !sidecar.AsIfNew(m.Pod, s.Sidecars) {
		return "SidecarsDiffer", grace
	}
	difference := s.unlikeNewPod(w, m)
	switch {
	case difference == "":
		return "", 0
	case m.record.Admission == w.admission.fingerprint():
		return difference, incompleteGrace
	}
	return difference, grace
}

// promote fills the places of a ReplicaSet that are empty or have a cold pod. Taken is how many an
// earlier wish has filled, and it returns the new number.
//
// A ReplicaSet of 5 with 2 ready pods and 2 cold ones has 3 such places. Going by those, and not by
// scaling events, makes a promotion safe to repeat after a crash or from a stale read.
func (w *Wish) promote(step *Step, set *ReplicaSet, taken int32) int32 {
	var warm int32
	var starting []time.Time
	for _, pod := range set.Pods {
		if sidecar.Active(pod) && cold(pod) {
			starting = append(starting, pod.CreationTimestamp.Time)
		} else if sidecar.Active(pod) {
			warm++
		}
	}
	// The ReplicaSet deletes its youngest cold pods first.
	slices.SortFunc(starting, func(a, b time.Time) int { return b.Compare(a) })
	places := *set.Spec.Replicas - warm
	empty := places - int32(len(starting))
	for ; taken < places && len(w.members) > 0 && w.members[0].ready; taken++ {
		m := w.members[0]
		// A cold pod that began as early is about to be ready itself.
		if taken >= empty && !m.CreationTimestamp.Time.Before(starting[taken-empty]) {
			break
		}
		w.promotions++
		step.Promote, w.members = append(
			step.Promote,
			Change{m.Pod, w.promoted(m, set.ReplicaSet, w.promotions)},
		), w.members[1:]
	}
	if w.upTo > 0 {
		w.size = max(0, w.upTo-warm-taken)
	}
	return taken
}

func (s *Site) resize(step *Step, w *Wish) {
	for len(w.members) > int(w.size) {
		last := len(w.members) - 1
		step.Delete, w.members = append(step.Delete, w.members[last].Pod), w.members[:last]
	}
	for _, m := range w.members {
		if after := w.refreshed(m, s.Now); after != nil && m.useless == "" {
			step.Refresh = append(step.Refresh, Change{m.Pod, after})
		}
	}
	if !w.refill || !w.admission.allowsCreation() || s.short() {
		return
	}
	for n := len(w.members); n < int(w.size); n++ {
		step.Create = append(step.Create, s.newPod(w))
	}
}

// short is true while the Deployment lacks pods of its own. Those come first, also for a quota.
func (s *Site) short() bool {
	return slices.ContainsFunc(s.Sets, func(set ReplicaSet) bool { return set.missing() > 0 })
}

func (set ReplicaSet) missing() int32 {
	missing := *set.Spec.Replicas
	for _, pod := range set.Pods {
		if sidecar.Active(pod) {
			missing--
		}
	}
	return missing
}

func compareBool(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

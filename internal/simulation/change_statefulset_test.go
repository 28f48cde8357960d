package simulation

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// changingStatefulSet is the StatefulSet of a changeHistory, with the checks of its budgets.
type changingStatefulSet struct {
	*changeHistory
	manifest          *appsv1.StatefulSet
	countsUnavailable bool
	// syncing tells the writes of Kubernetes' controller from Tidegate's.
	syncing bool
	// currentWhenFree is status.currentRevision as the first of the latest holds found it.
	currentWhenFree string
}

func newChangingStatefulSet(h *changeHistory) changeTarget {
	s := &changingStatefulSet{changeHistory: h, manifest: h.randomStatefulSet(h.randomSize() * 2 / 3)}
	s.countsUnavailable = h.chance(50)
	h.tool.manifest = s.manifest
	h.tool.fields = `"f:updateStrategy":{"f:type":{},"f:rollingUpdate":{"f:partition":{}}}`
	return s
}

func (s *changingStatefulSet) kind() v1alpha1.TargetKind { return v1alpha1.KindStatefulSet }
func (s *changingStatefulSet) set() *appsv1.StatefulSet  { return s.object().(*appsv1.StatefulSet) }
func (s *changingStatefulSet) settle()                   { s.sync(false) }

func (s *changingStatefulSet) sync(lags bool) {
	s.syncing = true
	s.syncStatefulSet(s.set(), s.countsUnavailable, !lags || s.chance(80))
	s.syncing = false
}

func (s *changingStatefulSet) pods() []*corev1.Pod {
	size := int(s.size())
	return slices.DeleteFunc(all[*corev1.Pod](s.store), func(pod *corev1.Pod) bool { return ordinalOf(pod) >= size })
}

func (s *changingStatefulSet) asked() map[string]int32 {
	asked := map[string]int32{}
	for _, pod := range s.pods() {
		asked[revisionOfPod(pod)]++
	}
	return asked
}

func (s *changingStatefulSet) changeWishes() {
	s.manifest.Spec.UpdateStrategy.RollingUpdate.Partition = new(s.random.Int32N(3))
}

func (s *changingStatefulSet) copyWishes(into client.Object) {
	into.(*appsv1.StatefulSet).Spec.UpdateStrategy = *s.manifest.Spec.UpdateStrategy.DeepCopy()
}

// readsAs is complete wherever kubectl or kstatus says so. The latter does for any set with OnDelete.
func (s *changingStatefulSet) readsAs(object client.Object) (complete, failed bool) {
	set := object.(*appsv1.StatefulSet)
	status := &set.Status
	if status.ObservedGeneration < set.Generation {
		return false, false
	}
	size := *set.Spec.Replicas
	isOnDelete := set.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType
	complete = isOnDelete || (status.ReadyReplicas >= size && int(status.UpdatedReplicas) >= int(size)-partitionOf(set))
	isStalled := func(condition appsv1.StatefulSetCondition) bool { return condition.Type == "Stalled" }
	return complete, slices.ContainsFunc(status.Conditions, isStalled)
}

func (s *changingStatefulSet) checkWrite(before, after client.Object) {
	if set, isSet := before.(*appsv1.StatefulSet); isSet && steeringOf(set) == nil {
		s.currentWhenFree = set.Status.CurrentRevision
	}
	if steeringOf(s.object()) == nil {
		return
	}
	was, _ := before.(*corev1.Pod)
	pod, _ := after.(*corev1.Pod)
	switch {
	case was == nil && pod != nil:
		s.checkStarted(pod)
	case was != nil && pod == nil && ordinalOf(was) < int(s.size()):
		s.checkDeleted(was)
	}
	if set, isSet := after.(*appsv1.StatefulSet); isSet &&
		partitionOf(set) < partitionOf(before.(*appsv1.StatefulSet)) {
		s.scaled = false // A partition that we lower is ours again, whatever scaling came before.
	}
}

// checkStarted checks promise 1.
func (s *changingStatefulSet) checkStarted(pod *corev1.Pod) {
	hold := steeringOf(s.object())
	revision := revisionOfPod(pod)
	approved := s.approvedOf(hold, revision)
	// Added ordinals are above the partition, and at size 0 Kubernetes makes the template in place the current one.
	isSpread := s.everScaled && !hold.Rejected && revision == s.goals[hold.Rollout] && (approved > 0 || !s.restedAtZero)
	// Kubernetes' own record of the last complete revision stands until Tidegate has corrected it. Only the webhook can
	// keep it from naming a revision that is then superseded.
	isRecorded := revision == s.set().Status.CurrentRevision && revision != s.goals[hold.Rollout] &&
		(revision == s.currentWhenFree || !hold.IsIntercepted() || (hold.Pending && !hold.Inherited))
	// While a broken pod of an ordered set is replaced, Kubernetes may fill the empty places behind it.
	fillsBehind := hold.StableBroken && !hold.Reverted && revision == s.goals[hold.Rollout] &&
		s.set().Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType
	if revision != s.stable && !isRecorded && s.asked()[revision] > approved && !isSpread && !fillsBehind {
		s.fail("%d pods of %s exist, and %d are approved, by %s",
			s.asked()[revision], revision, approved, summaryOfHold(s.object()))
	}
}

// checkDeleted checks promise 2.
func (s *changingStatefulSet) checkDeleted(deleted *corev1.Pod) {
	size := s.size()
	ready := count(s.pods(), isReady) + 1
	var excused int32
	if s.syncing {
		excused = s.failures // A pod may have failed since the partition was lowered.
	}
	if isReady(deleted) && ready < size-excused && !s.scaled {
		s.fail("a ready pod was deleted with %d of %d ready, by %s", ready, size, summaryOfHold(s.object()))
	}
}

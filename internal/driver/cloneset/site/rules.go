package site

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"tidegate.dev/tidegate/internal/kruise"
	"tidegate.dev/tidegate/internal/kube/podinfo"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/batch"
	"tidegate.dev/tidegate/k8s/plan/standby"
)

// What OpenKruise puts on a CloneSet's pods.
const (
	labelInstance = "apps.kruise.io/cloneset-instance-id"
	// labelDelete marks a pod that is to go, whatever the size.
	labelDelete = "apps.kruise.io/specified-delete"
	// gatePodReady is closed by a lifecycle hook with markPodNotReady.
	gatePodReady corev1.PodConditionType = "KruisePodReady"

	// stateNew is every pod's first. OpenKruise makes it Normal, after any preNormal hook.
	stateNew          = "PreparingNormal"
	stateBeforeUpdate = "PreparingUpdate"
	stateBeforeDelete = "PreparingDelete"
)

const (
	whyMixed   = "the CloneSet is between revisions: OpenKruise might delete a ready pod to make room"
	whyLeaving = "a pod of the CloneSet waits to be deleted or updated"
)

// state is a CloneSet that has a pool.
type state struct {
	set  *kruise.CloneSet
	pods []*corev1.Pod
	// stable is the previous template while a rollout holds the CloneSet, and else nil.
	stable *corev1.PodTemplateSpec
	// current is the template of status.currentRevision. It is nil unless needsCurrent.
	current *corev1.PodTemplateSpec
}

// Describe returns what the CloneSet's spec alone tells.
func Describe(set *kruise.CloneSet) *standby.Workload {
	unfit := standby.UnfitSelector(set.Spec.Selector, &set.Spec.Template)
	if len(set.Spec.VolumeClaimTemplates) > 0 {
		unfit = "has volumeClaimTemplates, and a pod that is already running could not take over another's volumes"
	}
	return &standby.Workload{
		Target:    v1alpha1.Target{Kind: v1alpha1.KindCloneSet, Name: set.Name},
		Namespace: set.Namespace,
		Selector:  set.Spec.Selector,
		Unfit:     unfit,
		Gates:     []corev1.PodConditionType{kruise.GateUpdateReady, gatePodReady},
		// A lifecycle hook's controller lifts its finalizer only when OpenKruise deletes the pod.
		DefersFinalizers: true,
		InstanceLabel:    labelInstance,
	}
}

func (s *state) workload() *standby.Workload {
	w := Describe(s.set)
	w.PoolTemplate = s.poolTemplate()
	w.Sets = s.podSets()
	return w
}

// isStaged is true while a partition or a pause keeps the template from some pods.
func (s *state) isStaged() bool {
	pace := s.set.Pace()
	return pace.Paused || (pace.Partition != nil && batch.RoundUp(*pace.Partition, 100) > 0)
}

func (s *state) hasTwoRevisions() bool {
	return s.set.Status.CurrentRevision != s.set.Status.UpdateRevision
}

// needsCurrent is true if the current revision may matter, and may not be the template in the spec.
func (s *state) needsCurrent() bool {
	mayDiffer := s.hasTwoRevisions() || !s.set.IsObserved()
	return s.set.Status.CurrentRevision != "" && mayDiffer && s.isStaged()
}

// poolTemplate returns the stable template. What someone has staged must not start in the pool.
func (s *state) poolTemplate() *corev1.PodTemplateSpec {
	return cmp.Or(s.stable, s.current, &s.set.Spec.Template)
}

// partition returns how many pods are to stay on other revisions than the template's.
func (s *state) partition() int32 {
	wanted, size := s.set.Pace().Partition, s.set.Size()
	if wanted == nil {
		return 0
	}
	return min(kruise.KeptByPartition(*wanted, size), size)
}

// podSets returns the pods of the template's revision, and all the others.
//
// With a pod too many, OpenKruise deletes one of the others if they outnumber the partition, and else an updated one.
// Only within those does it prefer one that is not ready. So a side is open only if a pod too many in it is sure to
// cost that side. At size 10, with a promotion into the side that has the cold pod:
//
//	partition   updated         others          OpenKruise deletes
//	0           9 and 1 cold    0               the cold pod
//	0           5 and 1 cold    4               a ready one of the others
//	8           2               7 and 1 cold    the cold pod
//	10          2               7 and 1 cold    a ready updated pod
func (s *state) podSets() []standby.PodSet {
	status := &s.set.Status
	updated, others := s.newSet(status.UpdateRevision), s.newSet(status.CurrentRevision)
	for _, pod := range s.pods {
		side := &others
		if kruise.RevisionOf(pod) == kruise.Hash(status.UpdateRevision) {
			side = &updated
		}
		side.Pods = append(side.Pods, pod)
		if podinfo.Active(pod) {
			side.Size++
		}
	}
	if s.set.IsObserved() {
		updated.Template = &s.set.Spec.Template
	}
	size, partition := s.set.Size(), s.partition()
	hasUpdated, hasOthers := updated.Size, others.Size

	// Pods that are missing within the partition are made from the current revision.
	missing := max(0, size-hasUpdated-hasOthers)
	updatedIsOpen, othersAreOpen := hasOthers <= partition, false
	if s.hasTwoRevisions() {
		others.Template = s.current
		others.Size += min(missing, max(0, partition-hasOthers))
		updatedIsOpen, othersAreOpen = hasOthers == partition, hasUpdated == size-partition
	}
	updated.Size += missing - (others.Size - hasOthers)

	s.decide(&updated, updatedIsOpen, hasOthers)
	s.decide(&others, othersAreOpen, hasUpdated)
	return []standby.PodSet{updated, others}
}

// decide opens a side or closes it. Opposite is how many pods the other side has.
func (s *state) decide(side *standby.PodSet, isSafe bool, opposite int32) {
	switch {
	case !s.set.IsObserved():
		side.Closed = true
	// A rollout may move the partition at any moment, also between a promotion and OpenKruise's answer to it.
	case !isSafe || (s.stable != nil && opposite > 0):
		side.Closed, side.WhyClosed = true, whyMixed
	case slices.ContainsFunc(s.pods, s.isLeaving):
		side.Closed, side.WhyClosed = true, whyLeaving
	default:
		side.Size = s.set.Size() - opposite
	}
}

// isLeaving is true for a pod that OpenKruise counts in other ways than by its revision.
func (s *state) isLeaving(pod *corev1.Pod) bool {
	_, isMarked := pod.Labels[labelDelete]
	isNamed := s.set.Spec.ScaleStrategy != nil && slices.Contains(s.set.Spec.ScaleStrategy.PodsToDelete, pod.Name)
	lifecycle := pod.Labels[kruise.LabelState]
	isHooked := lifecycle == stateBeforeDelete || lifecycle == stateBeforeUpdate
	return podinfo.Active(pod) && (isMarked || isNamed || isHooked)
}

// newSet makes the CloneSet itself the owner. OpenKruise lists its pods by their owner, and so adopts no orphan.
func (s *state) newSet(revision string) standby.PodSet {
	return standby.PodSet{
		Owner: *metav1.NewControllerRef(s.set, s.set.ReadAs().WithKind(string(v1alpha1.KindCloneSet))),
		Labels: map[string]string{
			appsv1.ControllerRevisionHashLabelKey:  s.revisionLabel(revision),
			appsv1.DefaultDeploymentUniqueLabelKey: kruise.Hash(revision),
			kruise.LabelState:                      stateNew,
		},
		OutOfQuota: s.isOutOfQuota(),
	}
}

// revisionLabel returns a revision's name or only its hash, whichever the CloneSet's pods have. A feature gate of
// OpenKruise's decides that, and it reads both.
func (s *state) revisionLabel(revision string) string {
	isShort := func(pod *corev1.Pod) bool {
		return pod.Labels[appsv1.ControllerRevisionHashLabelKey] == kruise.RevisionOf(pod)
	}
	if len(revision) > validation.LabelValueMaxLength || slices.ContainsFunc(s.pods, isShort) {
		return kruise.Hash(revision)
	}
	return revision
}

// isOutOfQuota also looks at the counts, because OpenKruise never takes the condition back.
func (s *state) isOutOfQuota() bool {
	isQuotaFailure := func(c kruise.Condition) bool {
		return c.Type == "FailedScale" && standby.IsQuotaRefusal(c.Message)
	}
	isShort := s.set.IsObserved() && s.set.Status.Replicas < s.set.Size()
	return isShort && slices.ContainsFunc(s.set.Status.Conditions, isQuotaFailure)
}

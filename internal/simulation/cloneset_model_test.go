package simulation

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"maps"
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/kruise"
)

// labelDoomed marks a pod that is to be made again, until the budget lets it go.
const labelDoomed = "apps.kruise.io/specified-delete"

// cloneSetSync is one run of a model of OpenKruise's CloneSet controller, with its default feature gates. It has no
// lifecycle hooks, no grace period and no claims. A run either scales or updates.
type cloneSetSync struct {
	*world
	set *kruise.CloneSet
	// pods are as the run found them, and split into those of the template in place and the others.
	pods, inPlace, others []*corev1.Pod

	size, partition, surge, unavailable int
}

func (w *world) syncCloneSet(set *kruise.CloneSet, writesStatus bool) {
	s := &cloneSetSync{world: w, set: set, pods: w.servingPods(), size: int(*set.Spec.Replicas)}
	s.recordRevision()
	for _, pod := range s.pods {
		if pod.Labels[appsv1.ControllerRevisionHashLabelKey] == s.updateRevision() {
			s.inPlace = append(s.inPlace, pod)
		} else {
			s.others = append(s.others, pod)
		}
	}
	s.resolvePace()
	if !s.scale() && !s.finishUpdates() && !set.Spec.UpdateStrategy.Paused {
		s.update()
	}
	if writesStatus {
		s.writeStatus()
	}
}

// servingPods leaves out those that stand by.
func (w *world) servingPods() []*corev1.Pod {
	return slices.DeleteFunc(all[*corev1.Pod](w.store), standsBy)
}

func (s *cloneSetSync) resolvePace() {
	pace := &s.set.Spec.UpdateStrategy.Pace
	resolve := func(amount *intstr.IntOrString, up bool) int {
		n, err := intstr.GetScaledValueFromIntOrPercent(amount, s.size, up)
		s.must(err)
		return n
	}
	s.partition = min(resolve(pace.Partition, true), s.size)
	if pace.Partition.Type == intstr.String && pace.Partition.StrVal != "100%" && s.size > 1 {
		s.partition = min(s.partition, s.size-1)
	}
	if !pace.Paused {
		s.surge = resolve(pace.MaxSurge, true)
	}
	s.unavailable = resolve(pace.MaxUnavailable, s.surge == 0)
}

func (s *cloneSetSync) updateRevision() string {
	hash := fnv.New32a()
	hash.Write([]byte(revisionOf(&s.set.Spec.Template)))
	return fmt.Sprint(s.set.Name, "-", hash.Sum32())
}

func (s *cloneSetSync) currentRevision() string {
	if get[*appsv1.ControllerRevision](s.store, s.set.Status.CurrentRevision) == nil {
		return s.updateRevision()
	}
	return s.set.Status.CurrentRevision
}

func (s *cloneSetSync) recordRevision() {
	if get[*appsv1.ControllerRevision](s.store, s.updateRevision()) != nil {
		return
	}
	s.store.create(&appsv1.ControllerRevision{
		ObjectMeta: metav1.ObjectMeta{
			Name:            s.updateRevision(),
			Labels:          s.set.Spec.Template.Labels,
			OwnerReferences: controlledBy(s.set, "CloneSet"),
		},
		Data:     driver.Encode(&kruise.CloneSet{Spec: kruise.CloneSetSpec{Template: s.set.Spec.Template}}),
		Revision: int64(len(all[*appsv1.ControllerRevision](s.store)) + 1),
	})
}

func isDoomed(pod *corev1.Pod) bool { return pod.Labels[labelDoomed] != "" }

func isServing(pod *corev1.Pod) bool {
	return isReady(pod) && pod.Labels[kruise.LabelState] == kruise.Normal
}

func isDown(pod *corev1.Pod) bool { return !isServing(pod) }

// toUpdate is how many more pods the partition gives the template in place.
func (s *cloneSetSync) toUpdate() int {
	return max(0, min(len(s.others)-s.partition, s.size-s.partition-len(s.inPlace)))
}

// scale reports whether it has made or deleted a pod.
func (s *cloneSetSync) scale() bool {
	doomed := int(count(s.pods, isDoomed))
	down := int(count(s.pods, func(pod *corev1.Pod) bool { return isDown(pod) && !isDoomed(pod) }))
	surge := min(s.surge, s.toUpdate())
	othersWanted := s.partition
	if forDoomed := min(doomed, max(0, down+doomed-s.unavailable)); forDoomed >= s.toUpdate() {
		surge = min(s.surge, forDoomed)
		othersWanted += min(surge, max(0, forDoomed-int(count(s.inPlace, isDoomed))))
	}
	if lacking := s.size + surge - len(s.pods); lacking > 0 {
		for i := range lacking {
			if i < othersWanted-len(s.others) {
				s.create(s.currentRevision())
			} else {
				s.create(s.updateRevision())
			}
		}
		return true
	}
	room := s.unavailable + len(s.pods) - s.size - down
	if doomed > 0 {
		return s.remove(
			slices.DeleteFunc(slices.Clone(s.pods), func(pod *corev1.Pod) bool { return !isDoomed(pod) }),
			room,
		)
	}
	surplus := max(0, len(s.pods)-s.size-surge)
	ofOthers := min(surplus, max(0, len(s.others)-othersWanted))
	ofInPlace := min(surplus-ofOthers, len(s.inPlace))
	return s.remove(slices.Concat(s.downFirst(s.others)[:ofOthers], s.downFirst(s.inPlace)[:ofInPlace]), room)
}

// downFirst puts the other pods in a random order, on which nothing may depend.
func (s *cloneSetSync) downFirst(pods []*corev1.Pod) []*corev1.Pod {
	pods = slices.Clone(pods)
	s.random.Shuffle(len(pods), func(i, j int) { pods[i], pods[j] = pods[j], pods[i] })
	isUnready := func(pod *corev1.Pod) bool { return !isReady(pod) }
	return putFirst(putFirst(pods, isDown), isUnready)
}

func putFirst(pods []*corev1.Pod, test func(*corev1.Pod) bool) []*corev1.Pod {
	rank := map[bool]int{true: 0, false: 1}
	slices.SortStableFunc(pods, func(a, b *corev1.Pod) int { return cmp.Compare(rank[test(a)], rank[test(b)]) })
	return pods
}

// remove deletes those of the pods that are down, and as many others as there is room for.
func (s *cloneSetSync) remove(pods []*corev1.Pod, room int) (removed bool) {
	for _, pod := range pods {
		if isServing(pod) {
			room--
		}
		if room >= 0 || isDown(pod) {
			s.store.delete(pod)
			removed = true
		}
	}
	return removed
}

func (s *cloneSetSync) create(revision string) {
	recorded, err := driver.Decode[kruise.CloneSet](string(get[*appsv1.ControllerRevision](s.store, revision).Data.Raw))
	s.must(err)
	meta := metav1.ObjectMeta{
		GenerateName:    s.set.Name + "-",
		Labels:          map[string]string{kruise.LabelState: kruise.Normal},
		OwnerReferences: controlledBy(s.set, "CloneSet"),
	}
	labelWithRevision(meta.Labels, revision)
	s.startPod(meta, &recorded.Spec.Template)
}

func labelWithRevision(labels map[string]string, revision string) {
	labels[appsv1.ControllerRevisionHashLabelKey] = revision
	labels[appsv1.DefaultDeploymentUniqueLabelKey] = revision[len(workloadName+"-"):]
}

// finishUpdates reports whether it has found a pod whose container has been replaced.
func (s *cloneSetSync) finishUpdates() (found bool) {
	for _, pod := range s.pods {
		if pod.Labels[kruise.LabelState] != kruise.Normal &&
			pod.Status.ContainerStatuses[0].Image == imageOf(&pod.Spec) {
			pod = pod.DeepCopy()
			pod.Labels[kruise.LabelState] = kruise.Normal
			s.store.update(pod)
			found = true
		}
	}
	return found
}

func (s *cloneSetSync) update() {
	waiting := s.downFirst(s.others)
	waiting = putFirst(waiting, func(pod *corev1.Pod) bool { return isDown(pod) || isDoomed(pod) })
	if priorities := s.set.Spec.UpdateStrategy.Priorities; priorities != nil {
		term := priorities.Weights[0].MatchSelector.MatchExpressions[0]
		waiting = putFirst(
			waiting,
			func(pod *corev1.Pod) bool { return slices.Contains(term.Values, pod.Labels[term.Key]) },
		)
	}
	limit := s.unavailable + len(s.pods) - s.size
	down, downInPlace := int(count(s.pods, isDown)), int(count(s.inPlace, isDown))
	for i, pod := range waiting[:s.toUpdate()] {
		if isServing(pod) {
			down++
		}
		if downInPlace+i >= limit || (isServing(pod) && down > limit) {
			return
		}
		s.updatePod(pod.DeepCopy())
	}
}

// updatePod leaves the pod's status as it is, so that it is ready on the old image until the kubelet has been there.
func (s *cloneSetSync) updatePod(pod *corev1.Pod) {
	template := &s.set.Spec.Template
	if s.set.Spec.UpdateStrategy.Type == kruise.ReCreate {
		if !isDoomed(pod) {
			pod.Labels[labelDoomed] = "true"
			s.store.update(pod)
		}
		return
	}
	labelWithRevision(pod.Labels, s.updateRevision())
	pod.Labels[kruise.LabelState] = kruise.Updating
	pod.Spec.Containers[0].Image = imageOf(&template.Spec)
	pod.Annotations = maps.Clone(template.Annotations)
	const state = `{"updateTimestamp":%s,"lastContainerStatuses":{"app":{}}}`
	noted := fmt.Sprintf(state, driver.Encode(s.store.now).Raw)
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, kruise.AnnotationUpdate, noted)
	s.store.update(pod)
}

// writeStatus describes the pods that the run found, and keeps the conditions.
func (s *cloneSetSync) writeStatus() {
	status := kruise.CloneSetStatus{
		ObservedGeneration: s.set.Generation,
		Replicas:           int32(len(s.pods)),
		ReadyReplicas:      count(s.pods, isServing),
		UpdatedReplicas:    int32(len(s.inPlace)),
		CurrentRevision:    s.currentRevision(),
		UpdateRevision:     s.updateRevision(),
		Conditions:         s.set.Status.Conditions,
	}
	if len(s.others) == 0 && len(s.pods) == s.size {
		status.CurrentRevision = status.UpdateRevision
	}
	if !reflect.DeepEqual(&s.set.Status, &status) {
		observed := shallow(s.set)
		observed.Status = status
		s.store.updateStatus(observed)
	}
}

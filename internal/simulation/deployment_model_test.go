package simulation

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/batch"
)

// This file models the Deployment and ReplicaSet controllers of Kubernetes 1.34.
// Templates differ only in their image, and in the time of their last restart.

const (
	annotationDesired = "deployment.kubernetes.io/desired-replicas"
	annotationMost    = "deployment.kubernetes.io/max-replicas"
	annotationNumber  = "deployment.kubernetes.io/revision"
	annotationRestart = "kubectl.kubernetes.io/restartedAt"
)

func newTemplate(name, image string) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": name, "tier": "front"}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: image}}},
	}
}

func imageOf(pod *corev1.PodSpec) string { return pod.Containers[0].Image }

// revisionOf names a template. The models use that in place of a hash.
func revisionOf(template *corev1.PodTemplateSpec) string {
	if at := template.Annotations[annotationRestart]; at != "" {
		return imageOf(&template.Spec) + "+" + at
	}
	return imageOf(&template.Spec)
}

func revisionOfPod(pod *corev1.Pod) string {
	return revisionOf(&corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec})
}

func newDeployment(name string, size int32, surge, unavailable intstr.IntOrString) *appsv1.Deployment {
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: appsv1.DeploymentSpec{
			Replicas:                &size,
			Selector:                &metav1.LabelSelector{MatchLabels: map[string]string{"app": name}},
			Template:                newTemplate(name, oldImage),
			ProgressDeadlineSeconds: new(int32(600)),
			Strategy: appsv1.DeploymentStrategy{
				Type:          appsv1.RollingUpdateDeploymentStrategyType,
				RollingUpdate: &appsv1.RollingUpdateDeployment{MaxSurge: &surge, MaxUnavailable: &unavailable},
			},
		},
	}
}

// startPod creates a pod of a template, and has the kubelet start it.
func (w *world) startPod(meta metav1.ObjectMeta, template *corev1.PodTemplateSpec) {
	pod := &corev1.Pod{ObjectMeta: meta, Spec: *template.Spec.DeepCopy()}
	pod.Labels = labels.Merge(template.Labels, meta.Labels)
	pod.Annotations = maps.Clone(template.Annotations)
	w.store.create(pod)
	w.kubelet.sync(pod)
}

func controlledBy(owner metav1.Object, kind string) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(owner, appsv1.SchemeGroupVersion.WithKind(kind))}
}

// syncReplicaSet runs the ReplicaSet controller once. Its status counts the pods as they were before.
func (w *world) syncReplicaSet(set *appsv1.ReplicaSet, writesStatus bool) {
	pods := ownedBy[*corev1.Pod](w.store, set)
	available := count(pods, func(pod *corev1.Pod) bool {
		return isAvailable(pod, set.Spec.MinReadySeconds, w.store.now)
	})
	want := int(*set.Spec.Replicas)
	if len(pods) > want {
		slices.SortStableFunc(pods, keptLonger)
		for _, pod := range pods[want:] {
			w.store.delete(pod)
		}
	}
	for range want - len(pods) {
		meta := metav1.ObjectMeta{GenerateName: set.Name + "-", OwnerReferences: controlledBy(set, "ReplicaSet")}
		w.startPod(meta, &set.Spec.Template)
	}
	status := appsv1.ReplicaSetStatus{
		Replicas:           int32(len(pods)),
		ReadyReplicas:      count(pods, isReady),
		AvailableReplicas:  available,
		ObservedGeneration: set.Generation,
	}
	if writesStatus && !reflect.DeepEqual(&set.Status, &status) {
		set = shallow(set)
		set.Status = status
		w.store.updateStatus(set)
	}
}

// keptLonger puts ready pods first, and among those the ones that have been ready for longest.
func keptLonger(a, b *corev1.Pod) int {
	switch {
	case isReady(a) == isReady(b):
		return readySince(a).Compare(readySince(b))
	case isReady(a):
		return -1
	}
	return 1
}

// deploymentSync is one run of the Deployment controller.
type deploymentSync struct {
	*world
	deployment *appsv1.Deployment
	size       int32
	budget     batch.Budget
	// current is the ReplicaSet of the template in place, if there is one. others are the rest, oldest first.
	current *appsv1.ReplicaSet
	others  []*appsv1.ReplicaSet
	// wasDenied is true once the guard has refused a write, which ends the run.
	wasDenied bool
}

func (w *world) syncDeployment(deployment *appsv1.Deployment, writesStatus bool) {
	spec := &deployment.Spec
	rolling := spec.Strategy.RollingUpdate
	d := &deploymentSync{world: w, deployment: deployment, size: *spec.Replicas}
	d.budget = batch.NewBudget(*rolling.MaxSurge, *rolling.MaxUnavailable, d.size)
	for _, set := range d.sets() {
		if revisionOf(&set.Spec.Template) == revisionOf(&spec.Template) {
			d.current = set
		} else {
			d.others = append(d.others, set)
		}
	}
	if d.current != nil {
		d.updateCurrent()
	}

	isScaledForAnotherSize := func(set *appsv1.ReplicaSet) bool { return annotated(set, annotationDesired) != d.size }
	if spec.Paused || slices.ContainsFunc(d.active(), isScaledForAnotherSize) {
		d.scale()
	} else {
		d.roll()
	}
	if d.wasDenied {
		return
	}
	if spec.Paused || isRolledOut(deployment) {
		d.deleteHistory()
	}
	if writesStatus {
		d.writeStatus()
	}
}

// updateCurrent gives the ReplicaSet of the template in place the Deployment's minReadySeconds, and the highest number.
func (d *deploymentSync) updateCurrent() {
	number := annotated(d.current, annotationNumber)
	minReady := d.deployment.Spec.MinReadySeconds
	if d.current.Spec.MinReadySeconds == minReady && number >= d.nextNumber() {
		return
	}
	d.current = shallow(d.current)
	d.current.Spec.MinReadySeconds = minReady
	numbered := labels.Set{annotationNumber: fmt.Sprint(max(number, d.nextNumber()))}
	d.current.Annotations = labels.Merge(d.current.Annotations, numbered)
	d.store.update(d.current)
}

func (d *deploymentSync) nextNumber() int32 {
	var highest int32
	for _, set := range d.others {
		highest = max(highest, annotated(set, annotationNumber))
	}
	return highest + 1
}

// deleteHistory deletes the empty ones among the ReplicaSets that are beyond revisionHistoryLimit.
func (d *deploymentSync) deleteHistory() {
	limit := d.deployment.Spec.RevisionHistoryLimit
	if limit == nil || len(d.others) <= int(*limit) {
		return
	}
	byNumber := func(a, b *appsv1.ReplicaSet) int {
		return cmp.Compare(annotated(a, annotationNumber), annotated(b, annotationNumber))
	}
	for _, set := range slices.SortedStableFunc(slices.Values(d.others), byNumber)[:len(d.others)-int(*limit)] {
		isEmpty := *set.Spec.Replicas == 0 && set.Status.Replicas == 0 &&
			set.Status.ObservedGeneration == set.Generation
		if isEmpty && d.store.find(set) == client.Object(set) {
			d.store.delete(set)
		}
	}
}

// writeStatus keeps the conditions, as the controller does for a paused Deployment.
func (d *deploymentSync) writeStatus() {
	observed := shallow(d.deployment)
	status := appsv1.DeploymentStatus{ObservedGeneration: observed.Generation, Conditions: observed.Status.Conditions}
	for _, set := range d.sets() {
		status.Replicas += set.Status.Replicas
		status.ReadyReplicas += set.Status.ReadyReplicas
		status.AvailableReplicas += set.Status.AvailableReplicas
	}
	if d.current != nil {
		status.UpdatedReplicas = d.current.Status.Replicas
	}
	if !reflect.DeepEqual(&observed.Status, &status) {
		observed.Status = status
		d.store.updateStatus(observed)
	}
}

// isRolledOut is the test of the controller and of `kubectl rollout status`. That of kstatus is stricter.
func isRolledOut(deployment *appsv1.Deployment) bool {
	status := &deployment.Status
	return status.ObservedGeneration >= deployment.Generation && status.UpdatedReplicas >= *deployment.Spec.Replicas &&
		status.Replicas <= status.UpdatedReplicas && status.AvailableReplicas >= status.UpdatedReplicas
}

// sets returns all ReplicaSets, oldest first.
func (d *deploymentSync) sets() []*appsv1.ReplicaSet {
	sets := ownedBy[*appsv1.ReplicaSet](d.store, d.deployment)
	slices.SortFunc(sets, byAge)
	return sets
}

func (d *deploymentSync) active() []*appsv1.ReplicaSet {
	return slices.DeleteFunc(d.sets(), func(set *appsv1.ReplicaSet) bool { return *set.Spec.Replicas == 0 })
}

// roll takes one step of a rolling update.
func (d *deploymentSync) roll() {
	if d.current == nil {
		d.createCurrent()
	}
	want := *d.current.Spec.Replicas
	room := d.size + d.budget.Surge - wantedBy(d.sets())
	switch {
	case want > d.size:
		d.resize(d.current, d.size)
	case want < d.size && room > 0:
		d.resize(d.current, min(d.size, want+room))
	default:
		d.shrinkOthers()
	}
}

func (d *deploymentSync) createCurrent() {
	spec := &d.deployment.Spec
	hash := fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(revisionOf(&spec.Template))))
	hashLabel := labels.Set{appsv1.DefaultDeploymentUniqueLabelKey: hash}
	d.current = &appsv1.ReplicaSet{Spec: appsv1.ReplicaSetSpec{
		Replicas:        new(int32(0)),
		MinReadySeconds: spec.MinReadySeconds,
		Selector:        &metav1.LabelSelector{MatchLabels: labels.Merge(spec.Selector.MatchLabels, hashLabel)},
		Template:        *spec.Template.DeepCopy(),
	}}
	d.current.Name = d.deployment.Name + "-" + hash
	d.current.Labels = labels.Merge(spec.Template.Labels, hashLabel)
	d.current.Annotations = map[string]string{annotationNumber: fmt.Sprint(d.nextNumber())}
	d.current.OwnerReferences = controlledBy(d.deployment, "Deployment")
	d.current.Spec.Template.Labels = d.current.Labels
	d.store.create(d.current)
}

// shrinkOthers removes pods that are not available, and then as many others as maxUnavailable allows.
func (d *deploymentSync) shrinkOthers() {
	least := max(0, d.size-d.budget.Unavailable)
	unhealthyToGo := wantedBy(d.others) + d.current.Status.AvailableReplicas - least
	if unhealthyToGo <= 0 || slices.ContainsFunc(d.others, isOvercounted) {
		return
	}
	healthyToGo := max(0, availableIn(d.active())-least)
	for _, set := range d.others {
		want := *set.Spec.Replicas
		if want == 0 {
			continue
		}
		unhealthy := min(unhealthyToGo, want-set.Status.AvailableReplicas)
		healthy := min(healthyToGo, want-unhealthy)
		unhealthyToGo -= unhealthy
		healthyToGo -= healthy
		d.resize(set, want-unhealthy-healthy)
	}
}

func isOvercounted(set *appsv1.ReplicaSet) bool {
	return *set.Spec.Replicas > 0 && set.Status.AvailableReplicas > *set.Spec.Replicas
}

// scale is all that the controller does for a Deployment that is paused or has just been scaled.
func (d *deploymentSync) scale() {
	active := d.active()
	current := d.current
	switch {
	case current == nil && len(d.others) == 0:
	case len(active) == 0 && current != nil:
		d.resize(current, d.size)
	case len(active) == 0:
		d.resize(d.others[len(d.others)-1], d.size)
	case len(active) == 1:
		d.resize(active[0], d.size)
	case current != nil && d.isSaturated(current):
		for _, set := range d.others {
			d.resize(set, 0)
		}
	default:
		d.scaleInProportion(active)
	}
}

func (d *deploymentSync) isSaturated(set *appsv1.ReplicaSet) bool {
	return annotated(set, annotationDesired) == d.size &&
		*set.Spec.Replicas == d.size && set.Status.AvailableReplicas == d.size
}

// scaleInProportion gives what rounding leaves over to the largest ReplicaSet. Among equals that is the newest when
// pods are added, and the oldest when they are removed.
func (d *deploymentSync) scaleInProportion(sets []*appsv1.ReplicaSet) {
	var allowed int32
	if d.size > 0 {
		allowed = d.size + d.budget.Surge
	}
	left := allowed - wantedBy(sets)
	if left > 0 {
		slices.Reverse(sets)
	}
	slices.SortStableFunc(sets, func(a, b *appsv1.ReplicaSet) int {
		return cmp.Compare(*b.Spec.Replicas, *a.Spec.Replicas)
	})
	sizes := make([]int32, len(sets))
	for i, set := range sets {
		want := *set.Spec.Replicas
		share := int32(math.Round(float64(want)*float64(allowed)/float64(annotated(set, annotationMost)))) - want
		switch {
		case left > 0:
			share = min(share, left)
		case left < 0:
			share = max(share, left)
		default:
			share = 0
		}
		sizes[i] = want + share
		left -= share
	}
	sizes[0] = max(0, sizes[0]+left)
	// Kubernetes writes the largest first, and stops at a refusal.
	written := 0
	for written < len(sets) && !d.isDenied(sets[written], sizes[written]) {
		written++
	}
	for i, set := range slices.Backward(sets[:written]) {
		d.resize(set, sizes[i])
	}
	d.wasDenied = written < len(sets)
}

// isDenied is the policy tidegate-last-pod.
func (d *deploymentSync) isDenied(set *appsv1.ReplicaSet, want int32) bool {
	return set.Labels[v1alpha1.LabelTraffic] != "" && *set.Spec.Replicas > 0 && want == 0 && d.size > 0
}

func (d *deploymentSync) resize(set *appsv1.ReplicaSet, want int32) {
	d.wasDenied = d.wasDenied || d.isDenied(set, want)
	if d.wasDenied {
		return
	}
	most := d.size + d.budget.Surge
	isAnnotated := annotated(set, annotationDesired) == d.size && annotated(set, annotationMost) == most
	if *set.Spec.Replicas == want && isAnnotated {
		return
	}
	set = shallow(set)
	set.Spec.Replicas = &want
	sizes := labels.Set{annotationDesired: fmt.Sprint(d.size), annotationMost: fmt.Sprint(most)}
	set.Annotations = labels.Merge(set.Annotations, sizes)
	d.store.update(set)
}

func annotated(set *appsv1.ReplicaSet, key string) int32 {
	n, _ := strconv.Atoi(set.Annotations[key]) // A new ReplicaSet has no sizes, and counts as 0.
	return int32(n)
}

func wantedBy(sets []*appsv1.ReplicaSet) (n int32) {
	for _, set := range sets {
		n += *set.Spec.Replicas
	}
	return n
}

func availableIn(sets []*appsv1.ReplicaSet) (n int32) {
	for _, set := range sets {
		n += set.Status.AvailableReplicas
	}
	return n
}

// settleDeployments runs both controllers on everything, often enough for a new Deployment to get its pods.
func (w *world) settleDeployments() {
	for range 3 {
		for _, deployment := range all[*appsv1.Deployment](w.store) {
			w.syncDeployment(deployment, true)
		}
		for _, set := range all[*appsv1.ReplicaSet](w.store) {
			w.syncReplicaSet(set, true)
		}
	}
}

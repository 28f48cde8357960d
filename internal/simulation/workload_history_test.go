package simulation

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

const (
	workloadName = "web"
	oldImage     = "web:1"
	newImage     = "web:2"
	// annotationNoise is written by some other controller.
	annotationNoise = "example.com/noise"
)

var digest = "@sha256:" + strings.Repeat("0", 64)

func isNewSpec(pod *corev1.PodSpec) bool { return withoutDigest(imageOf(pod)) == newImage }

func isNewPod(pod *corev1.Pod) bool { return isNewSpec(&pod.Spec) }

// workloadTarget is what differs between the kinds of workload.
type workloadTarget interface {
	kind() v1alpha1.TargetKind
	object() client.Object
	size() int32
	pods() []*corev1.Pod
	// sync runs one of Kubernetes' controllers once. If it lags, it may leave its status unwritten.
	sync(lags bool)
	// settle runs them until a new workload has its pods.
	settle()
	// checkWrite is told of every write. checkHandedBack is called when the rollout has ended.
	checkWrite(before, after client.Object)
	checkHandedBack()
}

// workloadHistory is one rollout of a workload, among Kubernetes' controllers, other people and accidents.
type workloadHistory struct {
	*world
	run    *rolloutRun
	target workloadTarget

	// A calm history has no scaling, no failures and no interference, so nothing is excused in it.
	calm bool
	// noisy is true if someone annotates the workload all the time.
	noisy bool
	// pinsImages is true while an admission policy adds a digest to the workload's images, and pinsImagesMidway if that
	// began after the claim.
	pinsImages, pinsImagesMidway bool
	// interfered is true once something has happened that may end the rollout with TargetChanged.
	interfered bool
	// scaled excuses what Kubernetes does about a new size, until it is done.
	scaled, everScaled bool
	// failures is how many pods have failed. Each may have done so just after we counted it.
	failures int32
	// startedInBetween has the pods that came after the controller's latest reads.
	startedInBetween []*corev1.Pod
	// sizes are the bounds from which that of a size is picked.
	sizes []int32
}

func newWorkloadHistory(seed uint64, newTarget func(*workloadHistory, int32) workloadTarget) *workloadHistory {
	h := &workloadHistory{world: newWorld(seed), sizes: []int32{3, 7, 12, 12}}
	switch {
	case seed%100 >= 98:
		h.sizes = append(h.sizes, 201, 201, 201)
	case seed%100 >= 85:
		h.sizes = append(h.sizes, 40, 40)
	}
	h.calm = h.chance(40)
	h.noisy = h.chance(30)
	h.store.admit = h.pinImages

	// The policy may be older or younger than the workload. If it is younger, it rewrites a rollback's template too.
	h.pinsImages = h.chance(10)
	h.target = newTarget(h, h.randomSize())
	h.pinsImages = h.pinsImages || h.chance(10)

	h.target.settle()
	h.store.now = h.store.now.Add(time.Hour)
	h.target.settle()
	h.kubelet.startup[oldImage] = pick(h.world, 0, time.Second, 4*time.Second)
	h.kubelet.startup[newImage] = pick(h.world, 0, 0, time.Second, time.Second, 3*time.Second, never)
	return h
}

func (h *workloadHistory) start(spec v1alpha1.RolloutSpec) {
	h.run = h.startRollout(spec, h.checkStatus)
	h.run.meanwhile = h.getInBetween
	h.store.watchers = append(h.store.watchers, h.target.checkWrite)
}

func (h *workloadHistory) randomRollout() v1alpha1.RolloutSpec {
	return h.randomSpec(v1alpha1.Target{Kind: h.target.kind(), Name: workloadName}, "app", newImage)
}

func (h *workloadHistory) randomSize() int32 { return h.random.Int32N(pick(h.world, h.sizes...)) }

func (h *workloadHistory) approved(size int32) int32 { return h.run.approved(size) }

func (h *workloadHistory) isHealthy() bool { return h.kubelet.startup[newImage] != never }

func (h *workloadHistory) isUndisturbed() bool { return !h.everScaled && h.failures == 0 }

// isSteered is true from the claim until the workload has its own strategy back.
func (h *workloadHistory) isSteered() bool {
	hold := workload.ReadHold(h.target.object(), h.run.stored().UID)
	return hold != nil && !hold.HandedBack
}

func templateOf(object client.Object) *corev1.PodTemplateSpec {
	return field(object, "Spec").FieldByName("Template").Addr().Interface().(*corev1.PodTemplateSpec)
}

func (h *workloadHistory) pinImages(object client.Object) {
	if h.pinsImages && object.GetName() == workloadName {
		container := &templateOf(object).Spec.Containers[0]
		container.Image = withoutDigest(container.Image) + digest
	}
}

// edit is someone else's change to the workload.
func (h *workloadHistory) edit(change func(client.Object)) {
	object := h.target.object().DeepCopyObject().(client.Object)
	change(object)
	h.store.update(object)
}

func (h *workloadHistory) annotate() {
	noise := labels.Set{annotationNoise: strconv.Itoa(h.store.version)}
	h.edit(func(object client.Object) { object.SetAnnotations(labels.Merge(object.GetAnnotations(), noise)) })
}

func (h *workloadHistory) scale() {
	h.scaled = true
	h.everScaled = true
	size := h.randomSize()
	h.edit(func(object client.Object) { field(object, "Spec").FieldByName("Replicas").Set(reflect.ValueOf(&size)) })
}

func (h *workloadHistory) failPod() {
	pods := h.target.pods()
	if len(pods) == 0 {
		return
	}
	h.failures++
	pod := pick(h.world, pods...)
	if h.chance(50) {
		h.store.lose(pod)
	} else if isReady(pod) {
		h.kubelet.blip(pod)
	}
}

// interfere ends a rollout that holds its workload: a policy begins to rewrite its writes, or its label is removed.
func (h *workloadHistory) interfere() {
	if h.run.status().Claim == nil {
		return
	}
	h.interfered = true
	if h.chance(50) {
		h.pinsImagesMidway = h.pinsImagesMidway || !h.pinsImages
		h.pinsImages = true
	} else {
		h.edit(func(object client.Object) { delete(object.GetLabels(), v1alpha1.LabelHold) })
	}
}

// getInBetween is what may happen just before one of the controller's writes.
func (h *workloadHistory) getInBetween() {
	h.startedInBetween = nil
	if h.chance(15) {
		before := all[*corev1.Pod](h.store)
		h.target.sync(true)
		wasThere := func(pod *corev1.Pod) bool { return slices.Contains(before, pod) }
		h.startedInBetween = slices.DeleteFunc(all[*corev1.Pod](h.store), wasThere)
	}
	if h.noisy && h.chance(30) {
		h.annotate()
	}
}

// step is one random event.
func (h *workloadHistory) step() {
	switch n := h.random.IntN(420); {
	case n < 150:
		h.run.reconcile(true)
	case n < 330:
		h.target.sync(true)
	case n < 370:
		h.tick()
	case n < 392:
		h.run.randomCommand()
	case n < 412:
		if h.noisy {
			h.annotate()
		}
	case h.calm:
	case n < 417:
		h.scale()
	case h.chance(85):
		h.failPod()
	default:
		h.interfere()
	}
}

// checkStatus requires that an end means what it says.
func (h *workloadHistory) checkStatus(status *v1alpha1.RolloutStatus) {
	if status.Outcome == nil {
		return
	}
	size := h.target.size()
	pods := h.target.pods()
	updated := count(pods, isNewPod)
	updatedReady := count(pods, func(pod *corev1.Pod) bool { return isNewPod(pod) && isReady(pod) })
	outdated := int32(len(pods)) - updated
	succeeded := hasSucceeded(status)
	switch {
	case succeeded && !h.isHealthy() && status.Outcome.Reason != v1alpha1.ReasonScaledToZero:
		h.fail("it succeeded with pods that are never ready")
	case succeeded && h.isUndisturbed() && !h.pinsImagesMidway && (updatedReady < size || outdated > 0):
		// A late policy may rewrite the hand-back itself, and Kubernetes then replaces the pods once more.
		h.fail("it succeeded with %d of %d new pods ready, and %d old", updatedReady, size, outdated)
	case status.Phase == v1alpha1.PhaseRolledBack && h.isUndisturbed() && !h.run.decidedFromMix && updated > 0:
		// A cache whose pods are behind its other kinds may miss a new one. Kubernetes removes it all the same.
		h.fail("it rolled back with %d new pods left", updated)
	}
	if !status.Phase.Ended() {
		return
	}
	object := h.target.object()
	if isNew := isNewSpec(&templateOf(object).Spec); isNew != succeeded {
		h.fail("it is %s, with the new template in place = %t", status.Phase, isNew)
	}
	h.run.checkUnmarked(object)
	h.target.checkHandedBack()
}

// finish lets everything run without faults, and answers each wait as a person would.
func (h *workloadHistory) finish(eachRound func()) {
	waited := 0
	for round := 0; !h.run.hasEnded() && h.isSound(); round++ {
		if round > 20_000 {
			h.fail("it never ends: %s", h.run.status().Message)
		}
		h.run.reconcile(false)
		for range 4 {
			h.target.sync(false)
		}
		eachRound()
		h.tick()
		if h.target.size() == 0 && h.everScaled && h.chance(10) {
			h.scale()
			continue
		}
		status := h.run.status()
		if status.Phase != v1alpha1.PhasePaused {
			continue
		}
		updated := count(h.target.pods(), isNewPod)
		approved := h.approved(h.target.size())
		inProportion := max(updated-approved, approved-updated) <= 1
		switch {
		case status.Failure != nil && (!h.isHealthy() || h.pinsImagesMidway):
			// A spread cannot be moved back to a template that a late policy rewrites.
			h.run.command(v1alpha1.ActionAbort)
		case status.Failure != nil:
			h.run.command(v1alpha1.ActionRetry)
		case inProportion || !h.isHealthy() || status.PausedAt != nil:
			waited = 0
			h.run.command(v1alpha1.ActionResume)
		case waited > 5000:
			h.fail("at the gate, %d pods stay new where %d are approved", updated, approved)
		default:
			waited++
		}
	}
	h.checkEnd()
}

func (h *workloadHistory) checkEnd() {
	status := h.run.status()
	switch {
	case !h.isHealthy() || (h.interfered && status.Reason == v1alpha1.ReasonTargetChanged):
	case !h.run.aborted && h.isUndisturbed() && status.Phase != v1alpha1.PhaseSucceeded:
		h.fail("a healthy rollout is %s: %s", status.Phase, status.Message)
	case status.Phase == v1alpha1.PhaseFailed:
		h.fail("it could not even roll back: %s", status.Message)
	}
}

// workloadHistories returns the histories of Deployments and StatefulSets under a decider.
func workloadHistories(decide decider) history {
	return func(seed uint64, ended ends) error {
		if seed%7 >= 4 {
			return historiesOf(newStatefulSetTarget, decide)(seed, ended)
		}
		return historiesOf(newDeploymentTarget, decide)(seed, ended)
	}
}

// historiesOf returns those of one kind.
func historiesOf(newTarget func(*workloadHistory, int32) workloadTarget, decide decider) history {
	return func(seed uint64, ended ends) error {
		h := newWorkloadHistory(seed, newTarget)
		h.start(h.randomRollout())
		h.run.decide = decide
		for range h.random.IntN(600) {
			if h.isSound() && !h.run.hasEnded() {
				h.step()
			}
		}
		h.finish(func() {})
		ended[h.run.status().Phase]++
		if err := h.firstBroken(); err != nil {
			return fmt.Errorf("%s: %w", h.target.kind(), err)
		}
		return nil
	}
}

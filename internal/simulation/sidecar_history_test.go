package simulation

import (
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/batch"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
)

const (
	oldSidecar = "agent:1"
	newSidecar = "agent:2"
)

// sidecarHistory is one rollout of a sidecar set over the pods of a few Deployments.
type sidecarHistory struct {
	sidecarController
	run *rolloutRun

	size           int32
	maxUnavailable intstr.IntOrString
	drain          time.Duration
	// A calm history has no accidents.
	calm      bool
	accidents int
	// upgraded has the pods that have not been in service since the set's controller last took them down.
	upgraded map[types.UID]bool
}

// The sidecar is each pod's second container.
func sidecarImage(pod *corev1.Pod) string { return pod.Spec.Containers[1].Image }

func hasNewSidecar(pod *corev1.Pod) bool { return sidecarImage(pod) == newSidecar }

// sidecarIsUp is false from the write that changes the image or closes the gate, whatever the status says yet.
func sidecarIsUp(pod *corev1.Pod) bool {
	status := &pod.Status.ContainerStatuses[1]
	return status.Image == sidecarImage(pod) && status.Ready && !hasClosedGate(pod)
}

func isInService(pod *corev1.Pod) bool { return isReady(pod) && sidecarIsUp(pod) }

func newSidecarHistory(seed uint64) *sidecarHistory {
	w := newWorld(seed)
	h := &sidecarHistory{
		sidecarController: sidecarController{world: w, plan: (*sidecar.Fleet).Plan},
		maxUnavailable:    pick(w, intstr.FromInt32(1), intstr.FromInt32(2), batch.Percent(25), batch.Percent(100)),
		drain:             pick(w, 0, 2*time.Second),
		calm:              w.chance(30),
		upgraded:          map[types.UID]bool{},
	}
	spec := w.randomSpec(v1alpha1.Target{Kind: v1alpha1.KindSidecarSet, Name: sidecarSetName}, "agent", newSidecar)
	if w.chance(30) {
		spec.MaxUnavailable = &h.maxUnavailable
		h.createSet(batch.Percent(50))
	} else {
		h.createSet(h.maxUnavailable)
	}
	w.store.admit = h.inject
	h.createDeployments()

	w.kubelet.startup[oldSidecar] = pick(w, 0, time.Second, 2*time.Second)
	w.kubelet.startup[newSidecar] = pick(w, 0, 0, time.Second, time.Second, 2*time.Second, never, unpullable)
	h.run = w.startRollout(spec, h.checkStatus)
	h.restart()
	w.store.watchers = append(w.store.watchers, h.checkWrite)
	return h
}

func (h *sidecarHistory) createSet(maxUnavailable intstr.IntOrString) {
	set := &v1alpha1.SidecarSet{ObjectMeta: metav1.ObjectMeta{Name: sidecarSetName}}
	set.Spec.Selector.MatchLabels = map[string]string{"tier": "front"}
	set.Spec.Containers = []v1alpha1.SidecarContainer{{Container: corev1.Container{Name: "agent", Image: oldSidecar}}}
	set.Spec.UpdateStrategy.MaxUnavailable = &maxUnavailable
	set.Spec.UpdateStrategy.DrainSeconds = int32(h.drain.Seconds())
	h.store.create(set)
	h.restart()
	h.reconcile(false)
}

func (h *sidecarHistory) createDeployments() {
	for i := range 1 + h.random.IntN(3) {
		size := 1 + h.random.Int32N(5)
		deployment := newDeployment(fmt.Sprint("app", i), size, intstr.FromInt32(1), intstr.FromInt32(0))
		h.store.create(deployment)
		h.size += size
		if h.chance(25) {
			// It allows one of the Deployment's pods to be down.
			budget := &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Name: deployment.Name}}
			budget.Spec.Selector = deployment.Spec.Selector
			budget.Status = policyv1.PodDisruptionBudgetStatus{ObservedGeneration: 1, DesiredHealthy: size - 1}
			h.store.create(budget)
		}
	}
	h.settleDeployments()
	h.passSecond()
	h.passSecond()
	h.store.now = h.store.now.Add(time.Hour)
}

func (h *sidecarHistory) pods() []*corev1.Pod { return all[*corev1.Pod](h.store) }

func (h *sidecarHistory) podsOf(deployment string) []*corev1.Pod {
	return slices.DeleteFunc(h.pods(), func(pod *corev1.Pod) bool { return pod.Labels["app"] != deployment })
}

func (h *sidecarHistory) isHealthy() bool { return h.kubelet.startup[newSidecar] < never }

// passSecond runs everything but the controllers of the set and the rollout.
func (h *sidecarHistory) passSecond() {
	for _, set := range all[*appsv1.ReplicaSet](h.store) {
		h.syncReplicaSet(set, true)
	}
	h.openGates()
	h.tick()
	for _, budget := range all[*policyv1.PodDisruptionBudget](h.store) {
		budget = shallow(budget)
		budget.Status.DisruptionsAllowed = max(0, count(h.podsOf(budget.Name), isReady)-budget.Status.DesiredHealthy)
		h.store.updateStatus(budget)
	}
}

// step is one random event.
func (h *sidecarHistory) step() {
	pods := h.pods()
	switch n := h.random.IntN(100); {
	case n < 30:
		h.run.reconcile(true)
	case n < 60:
		h.reconcile(true)
	case n < 76:
		h.passSecond()
	case n < 84:
		h.run.randomCommand()
	case len(pods) == 0:
	case n < 94:
		h.kubelet.sync(pick(h.world, pods...))
	case h.calm:
	case n < 99:
		// A blip often strikes several pods at once, as when something that they all need is away.
		h.accidents++
		for range pick(h.world, 1, 1, len(pods)) {
			h.kubelet.blip(pick(h.world, h.pods()...))
		}
	default:
		h.accidents++
		h.store.lose(pick(h.world, pods...))
	}
}

func (h *sidecarHistory) checkWrite(before, after client.Object) {
	was, wasPod := before.(*corev1.Pod)
	pod, isPod := after.(*corev1.Pod)
	if !wasPod || !isPod {
		return
	}
	changesImage := sidecarImage(was) != sidecarImage(pod)
	closesGate := !hasClosedGate(was) && hasClosedGate(pod)
	if !changesImage && !closesGate {
		return
	}
	if changesImage {
		h.checkDrained(was)
	}
	if changesImage && hasNewSidecar(pod) {
		h.checkHold()
	}
	for _, other := range h.pods() {
		if isInService(other) {
			delete(h.upgraded, other.UID)
		}
	}
	// A pod that the upgrade has brought down, or whose sidecar is down anyway, may take a fix outside the budgets.
	if isInService(was) || (sidecarIsUp(was) && !h.upgraded[pod.UID]) {
		h.upgraded[pod.UID] = true
		h.checkBudgets(was)
	}
	h.upgraded[pod.UID] = true
}

func (h *sidecarHistory) checkDrained(pod *corev1.Pod) {
	isDrained := hasClosedGate(pod) && !isReady(pod) && h.store.now.Sub(readySince(pod)) >= h.drain
	if h.drain > 0 && !isDrained {
		h.fail("the sidecar of %s was replaced before it was drained", pod.Name)
	}
}

// checkHold is called when a pod has been given the new image.
func (h *sidecarHistory) checkHold() {
	hold := sidecar.NewSet(h.set()).Hold
	updated := count(h.pods(), hasNewSidecar)
	switch {
	case hold == nil && hasSucceeded(h.run.status()):
	case hold == nil || hold.Frozen || hold.Reverted || (!hold.Whole && updated > hold.Replicas):
		h.fail("%d pods have the new sidecar under %+v", updated, hold)
	case updated > h.run.approved(h.size):
		h.fail("%d pods have the new sidecar, and %d are approved", updated, h.run.approved(h.size))
	}
}

// checkBudgets is called when the upgrade has taken a pod down, and is given the pod as it was.
func (h *sidecarHistory) checkBudgets(taken *corev1.Pod) {
	isKeptDown := func(pod *corev1.Pod) bool { return h.upgraded[pod.UID] && !sidecarIsUp(pod) }
	// Pods that are down for other reasons count if a serving pod is taken, and the controller can know of them.
	isDown := func(pod *corev1.Pod) bool {
		isKnown := h.cache.find(pod) == client.Object(pod)
		return isKeptDown(pod) || (isInService(taken) && isKnown && !isInService(pod))
	}
	hold := sidecar.NewSet(h.set()).Hold
	maxUnavailable := *h.set().Spec.UpdateStrategy.MaxUnavailable
	if hold != nil {
		maxUnavailable = h.maxUnavailable
	}

	down := count(h.pods(), isDown)
	if hold != nil && hold.Reverted {
		down = count(h.pods(), isKeptDown) // An abort does not wait for troubles that are none of its own.
	}
	if most := max(1, batch.RoundDown(maxUnavailable, h.size)); down > most {
		h.fail("%d of the set's %d pods are down, with a budget of %d", down, h.size, most)
	}

	name := taken.Labels["app"]
	size := *get[*appsv1.Deployment](h.store, name).Spec.Replicas
	most := max(1, min(batch.RoundDown(maxUnavailable, size), size-1))
	if get[*policyv1.PodDisruptionBudget](h.store, name) != nil {
		most = 1
	}
	if down := count(h.podsOf(name), isDown); down > most {
		h.fail("%d of the %d pods of %s are down, with a budget of %d", down, size, name, most)
	}
}

// checkStatus requires that an end means what it says.
func (h *sidecarHistory) checkStatus(status *v1alpha1.RolloutStatus) {
	succeeded := hasSucceeded(status)
	updated := count(h.pods(), hasNewSidecar)
	done := count(h.pods(), func(pod *corev1.Pod) bool { return hasNewSidecar(pod) && isInService(pod) })
	switch {
	case succeeded && !h.isHealthy() && status.Outcome.Reason != v1alpha1.ReasonScaledToZero:
		h.fail("it succeeded with a sidecar that is never ready")
	case succeeded && h.accidents == 0 && done < h.size:
		h.fail("it succeeded with %d of %d pods ready on the new sidecar", done, h.size)
	case status.Phase == v1alpha1.PhaseRolledBack && !h.run.decidedWithLag && updated > 0:
		// A cache may miss the last upgrade before an abort. The set's controller then takes it back all the same.
		h.fail("it rolled back with %d new sidecars left", updated)
	}
	if status.Phase.Ended() {
		h.run.checkUnmarked(h.set())
	}
}

// finish lets everything run without faults, and answers each wait as a person would.
func (h *sidecarHistory) finish() {
	for round := 0; !h.run.hasEnded() && h.isSound(); round++ {
		if round > 2000 {
			h.fail("it never ends: %s", h.run.status().Message)
		}
		h.run.reconcile(false)
		h.checkFrozen()
		h.reconcile(false)
		h.passSecond()
		switch status := h.run.status(); {
		case status.Phase != v1alpha1.PhasePaused:
		case status.Failure == nil:
			h.run.command(v1alpha1.ActionResume)
		case h.isHealthy():
			h.run.command(v1alpha1.ActionRetry)
		default:
			h.run.command(v1alpha1.ActionAbort)
		}
	}
	status := h.run.status()
	mustSucceed := h.isHealthy() && !h.run.aborted && h.accidents == 0
	if status.Phase == v1alpha1.PhaseFailed || (mustSucceed && status.Phase != v1alpha1.PhaseSucceeded) {
		h.fail("it is %s: %s", status.Phase, status.Message)
	}
	h.awaitRest()
}

// checkFrozen is called after a step of the rollout's controller that had no faults.
func (h *sidecarHistory) checkFrozen() {
	hold := sidecar.NewSet(h.set()).Hold
	if hold != nil && h.run.status().PausedAt != nil && !hold.Frozen {
		h.fail("the rollout is paused, and its hold lets upgrades start")
	}
}

// awaitRest requires that every pod ends in service, with the new sidecar after a success and else with the old one.
func (h *sidecarHistory) awaitRest() {
	image := oldSidecar
	if hasSucceeded(h.run.status()) {
		image = newSidecar
	}
	isAtRest := func(pod *corev1.Pod) bool {
		return sidecarImage(pod) == image && (isInService(pod) || h.kubelet.startup[image] >= never)
	}
	for round := 0; h.isSound() && count(h.pods(), isAtRest) < h.size; round++ {
		if round > 300 {
			h.fail("only %d of %d pods end in service with %s", count(h.pods(), isAtRest), h.size, image)
		}
		h.reconcile(false)
		h.passSecond()
	}
	if inSpec := h.set().Spec.Containers[0].Image; inSpec != image {
		h.fail("it is %s, and the set has %s", h.run.status().Phase, inSpec)
	}
}

// sidecarHistories returns the histories of sidecar sets under a plan.
func sidecarHistories(plan func(*sidecar.Fleet) sidecar.Step) history {
	return func(seed uint64, ended ends) error {
		h := newSidecarHistory(seed)
		h.plan = plan
		for range h.random.IntN(300) {
			if h.isSound() && !h.run.hasEnded() {
				h.step()
			}
		}
		h.finish()
		ended[h.run.status().Phase]++
		return h.firstBroken()
	}
}

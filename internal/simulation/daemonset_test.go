package simulation

import (
	"reflect"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/batch"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

func TestPromisesHoldForDaemonSets(t *testing.T) {
	t.Parallel()
	runHistories(t, 40, daemonHistories(rollout.Decide))
}

func TestASupersededRolloutThatHadNoLookDoesNotStartAfterwards(t *testing.T) {
	t.Parallel()
	replay(t, 1891, daemonHistories(rollout.Decide))
}

func TestPlantedBugsAreCaughtForDaemonSets(t *testing.T) {
	t.Parallel()
	for name, bug := range map[string]decider{
		"one pod too many":                  onePodTooMany,
		"a pod that exists counts as ready": existingCountsAsReady,
		"the budget is ignored":             spendsAnyBudget,
	} {
		expectCaught(t, name, daemonHistories(bug))
	}
}

// spendsAnyBudget changes the rollout that the driver plans from.
func spendsAnyBudget(r *v1alpha1.Rollout, seen *rollout.Observation, now time.Time) rollout.Step {
	r.Spec.MaxUnavailable = new(batch.Percent(100))
	return rollout.Decide(r, seen, now)
}

func (h *daemonHistory) countedNodes() []*corev1.Node {
	return slices.DeleteFunc(all[*corev1.Node](h.store), func(node *corev1.Node) bool {
		return !isNodeUp(node) || node.Spec.Unschedulable
	})
}

// nodesAtStake are those that the promises are about. The ones that a rollout has harmed stay among them.
func (h *daemonHistory) nodesAtStake() []*corev1.Node {
	if h.harm != harmless && h.goesForward() {
		return all[*corev1.Node](h.store)
	}
	return h.countedNodes()
}

// running counts the nodes at stake that have a pod of an image.
func (h *daemonHistory) running(image string) int32 {
	return count(h.nodesAtStake(), func(node *corev1.Node) bool {
		pod := h.podOn(node)
		return pod != nil && imageOf(&pod.Spec) == image
	})
}

// imagesOf returns the two ends of a rollout that has its claim.
func (h *daemonHistory) imagesOf(run *rolloutRun) (stable, next string) {
	templates, err := driver.ClaimedTemplates(run.stored())
	h.must(err)
	if templates.Next == nil {
		return "", ""
	}
	return imageOf(&templates.Previous.Spec), imageOf(&templates.Next.Spec)
}

func (h *daemonHistory) isHealthy(run *rolloutRun) bool {
	_, next := h.imagesOf(run)
	return h.kubelet.startup[next] < never && h.harm == harmless
}

func (h *daemonHistory) checkWrite(before, after client.Object) {
	hold := workload.HoldOf(h.set())
	deleted, isPod := before.(*corev1.Pod)
	switch {
	case hold == nil || hold.HandedBack:
	case isPod && after == nil && !h.kubernetes.syncing:
		h.checkBudget(deleted)
		h.checkOrder(deleted)
	case before == nil:
		if created, isPod := after.(*corev1.Pod); isPod {
			h.checkApproved(created, hold)
		}
	}
}

// checkBudget is promise 2, for the nodes whose state Tidegate must know.
func (h *daemonHistory) checkBudget(deleted *corev1.Pod) {
	budget := batch.RoundUp(*h.original.Spec.UpdateStrategy.RollingUpdate.MaxUnavailable, h.nodesEver)
	if run := h.holder(); run != nil && run.stored().Spec.MaxUnavailable != nil {
		budget = max(1, batch.RoundDown(*run.stored().Spec.MaxUnavailable, h.nodesEver))
	}
	unavailable := count(h.nodesAtStake(), func(node *corev1.Node) bool {
		pod := h.podOn(node)
		return !h.changed[node.Name] && (pod == nil || !isAvailable(pod, h.original.Spec.MinReadySeconds, h.store.now))
	})
	if isReady(deleted) && unavailable > budget {
		h.fail("a ready pod was deleted, which leaves %d nodes unavailable where %d may be", unavailable, budget)
	}
}

// checkOrder requires that no stable pod is replaced while one of an earlier batch's zone is left.
func (h *daemonHistory) checkOrder(deleted *corev1.Pod) {
	if !h.calm || len(h.images) > 1 || imageOf(&deleted.Spec) != oldImage {
		return
	}
	batches := h.runs[0].stored().Spec.Batches
	rankOf := func(pod *corev1.Pod) uint {
		zone := get[*corev1.Node](h.store, pod.Spec.NodeName).Labels[labelZone]
		// Without such a batch, -1 wraps round to the last place.
		return uint(slices.IndexFunc(batches, func(b v1alpha1.Batch) bool { return b.NodeSelector[labelZone] == zone }))
	}
	for _, pod := range all[*corev1.Pod](h.store) {
		if imageOf(&pod.Spec) == oldImage && rankOf(pod) < rankOf(deleted) {
			h.fail("%s was replaced before %s", deleted.Name, pod.Name)
		}
	}
}

// checkApproved is promise 1. It excuses the pods that Kubernetes makes for a node that joins or has lost its pod, and
// those that it has yet to make when another template supersedes.
func (h *daemonHistory) checkApproved(created *corev1.Pod, hold *workload.Hold) {
	image := imageOf(&created.Spec)
	if !h.calm || len(h.images) > 1 || image == oldImage {
		return
	}
	var approved int32
	if run := h.holder(); run != nil && !hold.Rejected {
		approved = run.approved(h.nodesEver)
	}
	if h.running(image) > approved {
		h.fail("%d nodes run %s, and %d are approved", h.running(image), image, approved)
	}
}

// checkStatus requires that a success means what it says.
func (h *daemonHistory) checkStatus(status *v1alpha1.RolloutStatus) {
	run := h.holder()
	if !h.calm || h.harm != harmless || run == nil || !hasSucceeded(status) || !hasSucceeded(run.status()) {
		return
	}
	_, next := h.imagesOf(run)
	isDone := func(pod *corev1.Pod) bool { return imageOf(&pod.Spec) == next && isReady(pod) }
	if done := count(all[*corev1.Pod](h.store), isDone); done < h.nodesEver {
		h.fail("it succeeded with %d of %d nodes ready on %s", done, h.nodesEver, next)
	}
}

// checkReapply requires that the latest manifest changes nothing.
func (h *daemonHistory) checkReapply() {
	if h.policy != nil && h.apply(h.images[len(h.images)-1]) {
		h.fail("the same manifest has changed the DaemonSet")
	}
}

// checkGate requires that a gate comes to rest with its share of nodes, and with the stable template for any other.
func (h *daemonHistory) checkGate(run *rolloutRun) {
	if run.status().Reason != v1alpha1.ReasonAwaitingApproval || run.status().PausedAt != nil || h.harm != harmless {
		return
	}
	stable, next := h.imagesOf(run)
	atRest := h.settle(func() bool {
		status := run.status()
		size := int32(len(h.countedNodes()))
		wanted := status.Batches[status.CurrentBatch].TargetReplicas
		isSafe := wanted == size || imageOf(&h.set().Spec.Template.Spec) == stable
		hasShare := h.running(next) >= wanted && h.running(next) <= min(wanted, run.approved(size))+1
		return run.hasEnded() || status.Reason != v1alpha1.ReasonAwaitingApproval || (isSafe && hasShare)
	})
	if !atRest {
		h.fail("the gate does not come to rest: %d nodes run %s", h.running(next), next)
	}
}

// checkEnd brings every node back, and requires that all end on the template that the last rollout has left.
func (h *daemonHistory) checkEnd() {
	if !h.isSound() {
		return
	}
	last := h.runs[len(h.runs)-1]
	status := last.status()
	image, next := h.imagesOf(last)
	switch {
	case status.Claim == nil:
		return // It was aborted before it had the DaemonSet.
	case hasSucceeded(status):
		image = next
	case status.Phase == v1alpha1.PhaseFailed || (h.calm && h.isHealthy(last) && !last.aborted):
		h.fail("it is %s: %s", status.Phase, status.Message)
	}
	for _, node := range all[*corev1.Node](h.store) {
		h.setNode(node, true, false)
	}
	h.addNode()
	h.calm = false
	h.harm = harmless
	if !h.settle(func() bool { return h.running(image) == int32(len(h.countedNodes())) }) {
		h.fail("only %d of %d nodes end on %s", h.running(image), len(h.countedNodes()), image)
	}
	h.checkReapply()
	if h.policy != nil && !hasSucceeded(status) {
		h.apply(image)
		h.settle(func() bool { return !hasHold(h.set()) })
	}
	last.checkUnmarked(h.set())
	expected := h.original.Spec
	expected.Template = newTemplate(workloadName, image)
	if !reflect.DeepEqual(expected, h.set().Spec) {
		h.fail("the spec was handed back as %v", h.set().Spec)
	}
}

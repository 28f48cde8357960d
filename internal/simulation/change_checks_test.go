package simulation

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// followStable notes when Kubernetes has completed a revision by itself.
func (h *changeHistory) followStable() {
	object := h.object()
	if steeringOf(object) != nil {
		return
	}
	inPlace := revisionOf(templateOf(object))
	isOther := func(pod *corev1.Pod) bool { return revisionOfPod(pod) != inPlace }
	hasOtherPods := h.size() > 0 && slices.ContainsFunc(all[*corev1.Pod](h.store), isOther)
	if asked := h.target.asked(); len(asked) <= 1 && asked[inPlace] == h.size() && !hasOtherPods {
		h.stable = inPlace
	}
}

// followHold notes what a write of the workload has done to its hold.
func (h *changeHistory) followHold(before, after client.Object) {
	if after == nil || after.GetName() != workloadName {
		return
	}
	was := steeringOf(before)
	hold := steeringOf(after)
	if was != nil && hold == nil {
		h.noteHandBack(was, after)
	}
	if hold == nil {
		return
	}
	isNew := hold.Rollout != h.lastHold
	if isNew {
		h.noteNewHold(was, after)
	}
	if !hold.Pending && (isNew || was.Pending) {
		h.checkStable(revisionOf(&hold.Previous))
		// The tool may have gone back to what the webhook only took for the stable template.
		h.tool.isOverruled = h.tool.isOverruled || (hold.Withdrawn && h.tool.lastSent != h.stable)
	}
	h.checkShown(after)
}

func (h *changeHistory) noteNewHold(was *workload.Hold, object client.Object) {
	hold := workload.HoldOf(object)
	h.lastHold = hold.Rollout
	h.found[hold.Rollout] = h.target.asked()
	h.goals[hold.Rollout] = revisionOf(templateOf(object))
	if hold.Reverted {
		h.goals[hold.Rollout] = revisionOf(hold.Wanted)
	}
	if hold.Rejected {
		// The rollout that took over has ended, and given the rejected template back to the one that applied it.
		h.wasFreedSince[hold.Rollout] = true
	}
	if was != nil {
		h.takenFrom[was.Rollout] = object.GetAnnotations()[v1alpha1.AnnotationHeldBy]
		run := h.runOf(was.Rollout)
		h.wasCutShort[was.Rollout] = (run == nil || run.status().Outcome == nil) && !h.isInBetween
	}
	h.statusIsDue = hold.Change == nil
	h.tool.isOverruled = hold.Change == nil
}

// noteHandBack checks promise 4.
func (h *changeHistory) noteHandBack(was *workload.Hold, object client.Object) {
	h.wasLeftMixed = h.wasLeftMixed || len(h.target.asked()) > 1
	for id := range h.goals {
		h.wasFreedSince[id] = h.wasFreedSince[id] || id != was.Rollout
	}
	inPlace := revisionOf(templateOf(object))
	run := h.runOf(was.Rollout)
	switch {
	case run != nil && hasSucceeded(run.status()) && inPlace == h.goals[was.Rollout]:
		h.stable = inPlace
	case was.Pending && inPlace == revisionOf(&was.Previous):
		// The rollout ended before it looked at the pods, so the workload is as it was found.
	case inPlace != h.stable:
		h.fail("it was handed back with %s in place, and %s is stable", inPlace, h.stable)
	}
}

// checkStable is told of the revision that a rollout takes for the stable one. If the last that was complete has no pod
// left, nothing says which it was.
func (h *changeHistory) checkStable(found string) {
	isStable := func(pod *corev1.Pod) bool { return revisionOfPod(pod) == h.stable }
	// One pod of the template that has just been applied could be the interception's own.
	least := int32(1)
	if h.goals[h.lastHold] == h.stable {
		least = 2
	}
	isKnown := h.target.asked()[h.stable] >= least && count(all[*corev1.Pod](h.store), isStable) >= least
	if found != h.stable && isKnown && h.failures == 0 && !h.everScaled && !h.wasLeftMixed {
		h.fail("%s is taken for the stable revision, which is %s", found, h.stable)
	}
	h.stable = found
	h.hadStablePods = h.target.asked()[found] > 0 && slices.ContainsFunc(all[*corev1.Pod](h.store), isStable)
}

// approvedOf returns how many pods a workload's hold allows a revision that is not the stable one.
func (h *changeHistory) approvedOf(hold *workload.Hold, revision string) int32 {
	run := h.runOf(hold.Rollout)
	if run == nil || hold.Rejected || revision != h.goals[hold.Rollout] {
		return 0
	}
	return run.approved(h.size())
}

// strays counts the pods of neither the stable revision nor a hold's.
func (h *changeHistory) strays(hold *workload.Hold) (n int32) {
	for revision, pods := range h.target.asked() {
		if revision != h.stable && revision != h.goals[hold.Rollout] {
			n += pods
		}
	}
	return n
}

// checkShown requires that a tool which waits for the workload waits for its rollout.
func (h *changeHistory) checkShown(object client.Object) {
	hold := steeringOf(object)
	if hold == nil || !hold.IsIntercepted() || hold.Rejected || h.statusIsDue {
		return
	}
	if complete, failed := h.target.readsAs(object); complete || failed {
		h.fail("while its rollout is live, the workload reads as complete = %t, failed = %t", complete, failed)
	}
}

// checkStatus requires that a gate and an end mean what they say.
func (h *changeHistory) checkStatus(run *rolloutRun, status *v1alpha1.RolloutStatus) {
	id := run.stored().HoldID()
	hold := steeringOf(h.object())
	holds := hold != nil && hold.Rollout == id
	gate := fmt.Sprint(id, "/", status.CurrentBatch)
	if status.Batches[status.CurrentBatch].State == v1alpha1.BatchWaiting && !h.gates[gate] {
		h.gates[gate] = true
		if holds && !hold.StableBroken && !h.scaled && !run.decidedWithLag && h.strays(hold) > 0 {
			h.fail("%d strays are left at a gate", h.strays(hold))
		}
	}
	if !status.Phase.Ended() {
		return
	}
	successor := h.takenFrom[id]
	switch {
	case holds && !hold.Rejected:
		h.fail("%s is %s, and still holds the workload", run.name, status.Phase)
	case status.Reason == v1alpha1.ReasonTargetChanged && !h.wasFreedSince[id]:
		h.fail("%s blames someone else: %s", run.name, status.Message)
	case h.wasCutShort[id] && !h.wasFreedSince[id] && status.Reason != v1alpha1.ReasonSuperseded && !run.decidedWithLag:
		h.fail("%s was superseded, and is %s: %s", run.name, status.Phase, status.Message)
	case status.Reason == v1alpha1.ReasonSuperseded && status.SupersededBy == "":
		h.fail("%s does not say what has superseded it", run.name)
	case status.Reason == v1alpha1.ReasonSuperseded && successor == "" && h.goals[id] != "":
		h.fail("%s says that it is superseded, though nothing took over from it", run.name)
	case status.Reason == v1alpha1.ReasonCompleted && !h.canRun(h.goals[id]) && h.goals[id] != h.stable:
		h.fail("%s succeeded with pods that are never ready", run.name)
	}
}

// checkEnd is called once nothing is written any more.
func (h *changeHistory) checkEnd() {
	if !h.isSound() {
		return
	}
	object := h.object()
	hold := workload.HoldOf(object)
	_, failed := h.target.readsAs(object)
	applied := imageOf(&templateOf(h.tool.manifest).Spec)
	inPlace := imageOf(&templateOf(object).Spec)
	// At size 0, and while rejected pods cannot go back, the stable template stands in for a rejected one.
	isSwapped := hold != nil && (h.size() == 0 || !h.canRun(h.stable))
	switch {
	case hold != nil && (!hold.Rejected || hold.HandedBack):
		h.fail("no rollout is live, and the workload is held by %s", summaryOfHold(object))
	case failed != (hold != nil):
		h.fail("the workload reads as failed = %t, with the hold %s", failed, summaryOfHold(object))
	case !h.tool.isOverruled && !h.tool.wasRefused && !isSwapped && inPlace != applied:
		h.fail("%s was applied last, and %s is in place", applied, inPlace)
	case hold == nil && (hasHold(object) || isIntercepted(object)):
		h.fail("the workload still has a mark")
	case hold == nil && !h.tool.wasRefused:
		h.checkWishes()
	}
	if last := h.runOf(h.lastHold); last != nil {
		h.checkLast(last)
	}
}

// checkLast checks the pods that the last rollout has left.
func (h *changeHistory) checkLast(run *rolloutRun) {
	status := run.status()
	goal := h.goals[h.lastHold]
	asked := h.target.asked()
	isUndisturbed := !h.everScaled && h.failures == 0
	hadBrokenPods := status.Claim != nil && status.Claim.Unready > 0
	switch {
	case !h.canRun(h.stable) || status.Claim == nil:
	case status.Reason == v1alpha1.ReasonRollbackStuck && isUndisturbed:
		h.fail("it could not even roll back: %s", status.Message)
	case asked[h.stable] != h.size() || len(asked) > 1:
		h.fail("%s is stable, and the %d pods are of %v", h.stable, h.size(), slices.Sorted(maps.Keys(asked)))
	case status.Reason == v1alpha1.ReasonDeadlineExceeded && h.canRun(goal) && isUndisturbed && !hadBrokenPods:
		h.fail("a healthy rollout is %s: %s", status.Phase, status.Message)
	}
}

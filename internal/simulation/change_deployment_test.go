package simulation

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/batch"
)

// changingDeployment is the Deployment of a changeHistory, with the checks of its budgets.
type changingDeployment struct {
	*changeHistory
	manifest *appsv1.Deployment
	// strategies has each that has been wished for. A move may have been planned under an earlier one.
	strategies      []*appsv1.RollingUpdateDeployment
	controllerCache *cache
	// actedOn is the Deployment as its controller sees it, while that runs.
	actedOn *appsv1.Deployment
	// spare and spareTotal are the pods of each revision, and all pods, that the last scaling left behind.
	spare      map[string]int32
	spareTotal int32
	// isAtRest is true while the controller has nothing to do about the latest spec. wasInterrupted is true if it had
	// when a hold came, until it rests again.
	isAtRest, wasInterrupted bool
	// returned has the revisions whose ReplicaSet was there before their rollout.
	returned []string
}

func newChangingDeployment(h *changeHistory) changeTarget {
	d := &changingDeployment{changeHistory: h, manifest: h.randomDeployment(h.randomSize())}
	d.strategies = append(d.strategies, d.manifest.Spec.Strategy.RollingUpdate)
	d.controllerCache = h.newCache()
	h.tool.manifest = d.manifest
	h.tool.fields = `"f:minReadySeconds":{},"f:strategy":{"f:rollingUpdate":{"f:maxSurge":{},"f:maxUnavailable":{}}}`
	return d
}

func (d *changingDeployment) kind() v1alpha1.TargetKind  { return v1alpha1.KindDeployment }
func (d *changingDeployment) sets() []*appsv1.ReplicaSet { return all[*appsv1.ReplicaSet](d.store) }

func (d *changingDeployment) sync(lags bool) {
	writesStatus := !lags || d.chance(80)
	if active := slices.DeleteFunc(d.sets(), isIdle); len(active) > 0 && d.chance(50) {
		d.syncReplicaSet(pick(d.world, active...), writesStatus)
	} else {
		d.syncFromCache(lags, writesStatus)
	}
}

func isIdle(set *appsv1.ReplicaSet) bool {
	return *set.Spec.Replicas == 0 && set.Status.Replicas == 0 && set.Status.ObservedGeneration == set.Generation
}

// syncFromCache may act on a spec that has been replaced.
func (d *changingDeployment) syncFromCache(lags, writesStatus bool) {
	before := d.sets()
	d.controllerCache.catchUp(lags)
	d.actedOn = d.controllerCache.find(d.manifest).(*appsv1.Deployment)
	isCurrent := d.actedOn == d.object()
	d.syncDeployment(d.actedOn, writesStatus && isCurrent)
	d.actedOn = nil
	d.isAtRest = isCurrent && d.areAtRestSince(before)
	if d.isAtRest && (d.scaled || d.wasInterrupted) {
		d.scaled = false
		d.wasInterrupted = false
		d.spare = d.asked()
		d.spareTotal = wantedBy(d.sets())
	}
}

func (d *changingDeployment) settle() {
	for range 2 {
		d.syncFromCache(false, true)
		for _, set := range slices.DeleteFunc(d.sets(), isIdle) {
			d.syncReplicaSet(set, true)
		}
	}
}

func (d *changingDeployment) asked() map[string]int32 {
	asked := map[string]int32{}
	for _, set := range d.sets() {
		if want := *set.Spec.Replicas; want > 0 {
			asked[revisionOf(&set.Spec.Template)] = want
		}
	}
	return asked
}

func (d *changingDeployment) changeWishes() {
	other := d.randomDeployment(0)
	d.manifest.Spec.Strategy = other.Spec.Strategy
	d.manifest.Spec.MinReadySeconds = other.Spec.MinReadySeconds
	d.strategies = append(d.strategies, other.Spec.Strategy.RollingUpdate)
}

func (d *changingDeployment) copyWishes(into client.Object) {
	spec := &into.(*appsv1.Deployment).Spec
	spec.Strategy = *d.manifest.Spec.Strategy.DeepCopy()
	spec.MinReadySeconds = d.manifest.Spec.MinReadySeconds
}

func (d *changingDeployment) readsAs(object client.Object) (complete, failed bool) {
	deployment := object.(*appsv1.Deployment)
	isTimedOut := func(condition appsv1.DeploymentCondition) bool {
		return condition.Reason == "ProgressDeadlineExceeded"
	}
	isObserved := deployment.Status.ObservedGeneration >= deployment.Generation
	failed = isObserved && slices.ContainsFunc(deployment.Status.Conditions, isTimedOut)
	return !failed && isRolledOut(deployment), failed
}

func (d *changingDeployment) checkWrite(before, after client.Object) {
	switch after := after.(type) {
	case *appsv1.Deployment:
		d.checkValid(&after.Spec)
		was := steeringOf(before)
		if hold := steeringOf(after); hold != nil && (was == nil || was.Rollout != hold.Rollout) {
			d.wasInterrupted = d.wasInterrupted || !d.isAtRest
			d.noteIfReturned(hold)
		}
		d.isAtRest = d.isAtRest && hasSameSpec(before, after)
	case *appsv1.ReplicaSet:
		d.isAtRest = false
		d.wasInterrupted = d.wasInterrupted || d.wasOvertaken || d.actsOnEarlierHold()
		was, existed := before.(*appsv1.ReplicaSet)
		cause := d.actedOn
		if cause == nil {
			cause = d.object().(*appsv1.Deployment)
		}
		switch {
		case !existed || steeringOf(cause) == nil:
		case *after.Spec.Replicas > *was.Spec.Replicas:
			d.checkGrowth(cause, was, after)
		case *after.Spec.Replicas < *was.Spec.Replicas && !d.scaled:
			d.checkShrink(cause, was, after)
		}
	}
}

func (d *changingDeployment) actsOnEarlierHold() bool {
	return d.actedOn != nil && d.actedOn.Labels[v1alpha1.LabelHold] != d.object().GetLabels()[v1alpha1.LabelHold]
}

func (d *changingDeployment) noteIfReturned(hold *workload.Hold) {
	revision := d.goals[hold.Rollout]
	for _, set := range d.sets() {
		if revisionOf(&set.Spec.Template) == revision {
			d.returned = append(d.returned, revision)
			// Kubernetes goes by the status, which may still count pods that have been given up.
			d.found[hold.Rollout][revision] = max(*set.Spec.Replicas, set.Status.AvailableReplicas)
		}
	}
}

func (d *changingDeployment) budget() (widest batch.Budget) {
	for _, strategy := range d.strategies {
		budget := batch.NewBudget(*strategy.MaxSurge, *strategy.MaxUnavailable, d.size())
		widest.Surge = max(widest.Surge, budget.Surge)
		widest.Unavailable = max(widest.Unavailable, budget.Unavailable)
	}
	return widest
}

// checkGrowth checks promise 1, and the surge.
func (d *changingDeployment) checkGrowth(cause *appsv1.Deployment, before, after *appsv1.ReplicaSet) {
	hold := steeringOf(cause)
	revision := revisionOf(&after.Spec.Template)
	want := *after.Spec.Replicas
	total := wantedBy(d.sets())
	approved := d.approvedOf(hold, revision)
	if hold.Change != nil && !hold.Rejected && revision == d.goals[hold.Rollout] {
		approved = max(approved, d.found[hold.Rollout][revision]+d.podsOnArrival(hold))
	}
	if d.scaled && d.approvedOf(hold, revision) > 0 {
		// The stored maxSurge is that of the earlier size.
		approved = max(approved, d.runOf(hold.Rollout).approved(d.scaledFrom))
	}
	// Scaling spreads a revision that has pods. It starts one that has none only after a size of 0.
	isSpread := d.scaled && (*before.Spec.Replicas > 0 || (total == want && !d.restedAtZero))
	isSpread = isSpread || sizeOf(cause) != d.size()
	// So does a pause that catches Kubernetes between the removal of pods and the start of their replacements.
	isSpread = isSpread || (d.wasInterrupted && cause.Spec.Paused && (*before.Spec.Replicas > 0 || total == 1))
	// And so does the pause of an arrival in a freeze, if the stored maxSurge has room, as that of a rollback may.
	isToppedUp := hold.Pending && d.podsOnArrival(hold) == 0 && *before.Spec.Replicas > 0
	isSpread = isSpread || (isToppedUp && revision != d.goals[hold.Rollout])
	// A template that arrives at that moment gets those places.
	fillsPlaces := d.wasInterrupted && approved > 0 && total <= d.size()+1 && len(hold.Superseded) > 0
	switch {
	case !d.scaled && total > max(d.spareTotal, d.size()+d.budget().Surge):
		d.fail("%d pods are asked for at size %d", total, d.size())
	case revision == d.stable || revision == revisionOf(&hold.Previous) || isSpread || fillsPlaces:
	case want > max(approved, d.spare[revision]):
		d.fail("%d pods of %s are asked for, and %d approved, by %s", want, revision, approved, summaryOfHold(cause))
	}
}

// podsOnArrival is how many pods an intercepted change may start before its first batch.
func (d *changingDeployment) podsOnArrival(hold *workload.Hold) int32 {
	if d.ruled != nil && d.ruled.cameInFreeze[hold.Rollout] {
		return 0
	}
	return 1
}

// checkShrink checks maxUnavailable, and that strays go first.
func (d *changingDeployment) checkShrink(cause *appsv1.Deployment, before, after *appsv1.ReplicaSet) {
	var staying int32
	for _, set := range d.sets() {
		staying += d.stayingReady(set)
	}
	hold := steeringOf(cause)
	losesReady := d.stayingReady(after) < d.stayingReady(before)
	revision := revisionOf(&after.Spec.Template)
	switch {
	case !losesReady:
	case d.actedOn != nil && !cause.Spec.Paused && d.seemsUnavailable(before):
	case d.actedOn != nil && isBlind(before) && (d.wasInterrupted || slices.Contains(d.returned, revision)):
		// Kubernetes takes the superseded rollout's pods for broken, and removes the oldest of such pods first.
	case d.actedOn != nil && isWebhooksSteering(hold) && slices.ContainsFunc(d.sets(), isOvercounted):
		// Kubernetes counts on pods that it has just given up, as it does when an update of its own is undone.
	case d.actedOn == nil && d.hasSeveralLeaving(hold, before) && !d.isReadinessKnown(before):
		// A pod that has only just got ready may be taken for a broken one.
	case staying < d.size()-d.budget().Unavailable-d.failures:
		d.fail("ready pods fell to %d of %d, by %s", staying, d.size(), summaryOfHold(cause))
	case d.wasOvertaken || (d.actedOn != nil && !d.keepsStableForGate(cause)):
		// Kubernetes itself takes from the oldest ReplicaSet: an inherited surge, and without surge the first pod.
	case revision == d.stable && d.strays(hold) > 0:
		d.fail("a ready stable pod goes before %d strays, by %s", d.strays(hold), summaryOfHold(cause))
	}
}

// keepsStableForGate is true if the batch has all its pods, and its gate needs more stable ones than are left.
func (d *changingDeployment) keepsStableForGate(cause *appsv1.Deployment) bool {
	hold := steeringOf(cause)
	run := d.runOf(hold.Rollout)
	if run == nil || hold.Pending || hold.StableBroken || cause.Spec.Paused || d.wasInterrupted {
		return false
	}
	status := run.status()
	if status.Phase != v1alpha1.PhaseRolling || status.Promoted {
		return false
	}
	asked := d.asked()
	approved := run.approved(d.size())
	hasGate := run.stored().Spec.Batches[status.CurrentBatch].Pause && !status.Batches[status.CurrentBatch].Approved
	return hasGate && asked[d.goals[hold.Rollout]] >= max(1, approved) && asked[d.stable] < d.size()-approved &&
		wantedBy(d.sets())-asked[d.goals[hold.Rollout]] < d.size()
}

// seemsUnavailable is true if a ReplicaSet's status lacks ready pods for no reason of Tidegate's. Kubernetes removes
// those as it does in its own updates.
func (d *changingDeployment) seemsUnavailable(set *appsv1.ReplicaSet) bool {
	return !isBlind(set) && set.Status.AvailableReplicas < d.stayingReady(set)
}

// isWebhooksSteering is true where the last write may have been made without a look at the ReplicaSets.
func isWebhooksSteering(hold *workload.Hold) bool {
	return hold.Pending || (hold.Withdrawn && hold.Mixed)
}

func isBlind(set *appsv1.ReplicaSet) bool { return set.Spec.MinReadySeconds > longestMinReady }

// hasSeveralLeaving is true if there were strays before a ReplicaSet was shrunk.
func (d *changingDeployment) hasSeveralLeaving(hold *workload.Hold, shrunk *appsv1.ReplicaSet) bool {
	revision := revisionOf(&shrunk.Spec.Template)
	return d.strays(hold) > 0 || (revision != d.stable && revision != d.goals[hold.Rollout])
}

// isReadinessKnown is true if Tidegate's cache has each ready pod of a ReplicaSet, and counts it as ready.
func (d *changingDeployment) isReadinessKnown(set *appsv1.ReplicaSet) bool {
	return !slices.ContainsFunc(ownedBy[*corev1.Pod](d.store, set), func(pod *corev1.Pod) bool {
		isKnown := d.cache.find(pod) == client.Object(pod) && isAvailable(pod, longestMinReady, d.store.now)
		return isReady(pod) && !isKnown
	})
}

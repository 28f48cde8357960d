package simulation

import (
	"cmp"
	"reflect"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kruise"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

func TestPromisesHoldForCloneSets(t *testing.T) {
	t.Parallel()
	runHistories(t, 30, historiesOf(newCloneSetTarget, rollout.Decide))
}

func TestPromisesHoldThroughTemplateChangesOfCloneSets(t *testing.T) {
	t.Parallel()
	runHistories(t, 20, changeHistories(cloneSetRules()))
}

func TestGoingBackToStableKeepsTheReadyPodsOfACloneSet(t *testing.T) {
	t.Parallel()
	replay(t, 1584, changeHistories(cloneSetRules()))
	replay(t, 2668, changeHistories(cloneSetRules()))
}

func TestAnUpdateInPlaceDoesNotMakeItsRevisionTheOldest(t *testing.T) {
	t.Parallel()
	replay(t, 13892, changeHistories(cloneSetRules()))
}

func TestPlantedBugsInCloneSetsAreCaught(t *testing.T) {
	t.Parallel()
	expectCaught(t, "one pod too many", historiesOf(newCloneSetTarget, onePodTooMany))
	expectCaught(t, "a pod that exists counts as ready", historiesOf(newCloneSetTarget, existingCountsAsReady))
	rules := cloneSetRules()
	rules.admit = arrivesUnsteered
	expectCaught(t, "an arrival is not parked", changeHistories(rules))
	rules = cloneSetRules()
	rules.admitStatus = showsNothing
	expectCaught(t, "the status is stored as it is sent", changeHistories(rules))
}

func cloneSetRules() changeRules {
	rules := realChangeRules()
	rules.newTarget = newChangingCloneSet
	return rules
}

func (w *world) randomCloneSet(size int32) *kruise.CloneSet {
	strategy := &kruise.UpdateStrategy{Type: pick(w, kruise.ReCreate, kruise.InPlaceIfPossible, kruise.InPlaceOnly)}
	zero, one, quarter := intstr.FromInt32(0), intstr.FromInt32(1), intstr.FromString("25%")
	strategy.Pace = kruise.Pace{Partition: &zero, MaxSurge: &zero}
	strategy.MaxUnavailable = new(pick(w, one, intstr.FromInt32(3), quarter))
	if strategy.Type != kruise.InPlaceOnly && w.chance(50) {
		strategy.MaxSurge = new(pick(w, one, quarter))
		strategy.MaxUnavailable = pick(w, &zero, strategy.MaxUnavailable)
	}
	return &kruise.CloneSet{
		ObjectMeta: metav1.ObjectMeta{Name: workloadName},
		Spec: kruise.CloneSetSpec{
			Replicas:       &size,
			Selector:       &metav1.LabelSelector{MatchLabels: map[string]string{"app": workloadName}},
			Template:       newTemplate(workloadName, oldImage),
			UpdateStrategy: strategy,
		},
	}
}

// checkBudgetsOf checks promise 2 at a write of a pod. The size must not have changed lately.
func (w *world) checkBudgetsOf(own *kruise.CloneSet, size, failures int32, was, pod *corev1.Pod) {
	pace := own.Spec.UpdateStrategy.Pace
	surge, _ := intstr.GetScaledValueFromIntOrPercent(pace.MaxSurge, int(size), true)
	unavailable, _ := intstr.GetScaledValueFromIntOrPercent(pace.MaxUnavailable, int(size), false)
	if surge == 0 {
		unavailable = max(1, unavailable)
	}
	if was != nil && isDoomed(was) {
		unavailable += int(failures) // A pod may have failed since this one was marked.
	}
	pods := w.servingPods()
	isTakenDown := was != nil && isServing(was) && (pod == nil || isDown(pod))
	if serving := count(pods, isServing); isTakenDown && serving < size-int32(unavailable) {
		w.fail("a pod was taken down, which leaves %d of %d with a budget of %d", serving, size, unavailable)
	}
	if was == nil && len(pods) > int(size)+surge {
		w.fail("there are %d pods of %d, with a surge of %d", len(pods), size, surge)
	}
}

// podsOfWrite returns the pod before and after a write, if it is of one, and whether it has started it on a revision.
func podsOfWrite(before, after client.Object) (was, pod *corev1.Pod, starts bool) {
	was, _ = before.(*corev1.Pod)
	pod, _ = after.(*corev1.Pod)
	if cmp.Or(was, pod) != nil && standsBy(cmp.Or(was, pod)) {
		return nil, nil, false // A pool's history checks those, and their promotions.
	}
	return was, pod, pod != nil && (was == nil || revisionOfPod(was) != revisionOfPod(pod))
}

// cloneSetTarget is a CloneSet under a rollout, with the checks of its budgets.
type cloneSetTarget struct {
	*workloadHistory
	original *kruise.CloneSet
}

func newCloneSetTarget(h *workloadHistory, size int32) workloadTarget {
	set := h.randomCloneSet(size)
	h.store.create(set)
	return &cloneSetTarget{workloadHistory: h, original: set.DeepCopy()}
}

func (c *cloneSetTarget) set() *kruise.CloneSet     { return get[*kruise.CloneSet](c.store, workloadName) }
func (c *cloneSetTarget) kind() v1alpha1.TargetKind { return v1alpha1.KindCloneSet }
func (c *cloneSetTarget) object() client.Object     { return c.set() }
func (c *cloneSetTarget) size() int32               { return *c.set().Spec.Replicas }
func (c *cloneSetTarget) pods() []*corev1.Pod       { return c.servingPods() }
func (c *cloneSetTarget) settle()                   { c.sync(false) }
func (c *cloneSetTarget) sync(lags bool)            { c.syncCloneSet(c.set(), !lags || c.chance(80)) }

func (c *cloneSetTarget) checkWrite(before, after client.Object) {
	was, pod, starts := podsOfWrite(before, after)
	if (was == nil && pod == nil) || !c.isSteered() || c.pinsImagesMidway {
		return
	}
	if !c.everScaled {
		c.checkBudgetsOf(c.original, c.size(), c.failures, was, pod)
	}
	if !starts || !isNewPod(pod) {
		return
	}
	set := c.set()
	// Once every pod has run the new template, OpenKruise makes all further ones from it.
	wasAdopted := set.Status.CurrentRevision == pod.Labels["controller-revision-hash"]
	updated, approved := count(c.pods(), isNewPod), c.approved(c.size())
	switch {
	case set.Spec.UpdateStrategy.Paused && !wasAdopted:
		c.fail("a new pod started while the set was parked")
	case updated > approved && !c.everScaled:
		c.fail("%d pods are new, and %d are approved", updated, approved)
	}
}

func (c *cloneSetTarget) checkHandedBack() {
	if got := c.set().Spec.UpdateStrategy; !reflect.DeepEqual(c.original.Spec.UpdateStrategy, got) {
		c.fail("the strategy was handed back as %+v", got)
	}
}

// changingCloneSet is the CloneSet of a changeHistory.
type changingCloneSet struct {
	*changeHistory
	manifest *kruise.CloneSet
}

func newChangingCloneSet(h *changeHistory) changeTarget {
	c := &changingCloneSet{changeHistory: h, manifest: h.randomCloneSet(h.randomSize())}
	if strategy := c.manifest.Spec.UpdateStrategy; strategy.Type == kruise.InPlaceOnly {
		strategy.Type = kruise.InPlaceIfPossible // It could not be restarted.
	}
	h.tool.manifest = c.manifest
	h.tool.fields = `"f:updateStrategy":{"f:type":{},"f:partition":{},"f:maxSurge":{},"f:maxUnavailable":{}}`
	return c
}

func (c *changingCloneSet) kind() v1alpha1.TargetKind { return v1alpha1.KindCloneSet }
func (c *changingCloneSet) set() *kruise.CloneSet     { return c.object().(*kruise.CloneSet) }
func (c *changingCloneSet) sync(lags bool)            { c.syncCloneSet(c.set(), !lags || c.chance(80)) }

func (c *changingCloneSet) settle() {
	for range 3 {
		c.sync(false)
	}
}

func (c *changingCloneSet) asked() map[string]int32 {
	asked := map[string]int32{}
	for _, pod := range all[*corev1.Pod](c.store) {
		asked[revisionOfPod(pod)]++
	}
	return asked
}

func (c *changingCloneSet) changeWishes() {
	c.manifest.Spec.UpdateStrategy.Type = pick(c.world, kruise.ReCreate, kruise.InPlaceIfPossible)
}

func (c *changingCloneSet) copyWishes(into client.Object) {
	strategy := into.(*kruise.CloneSet).Spec.UpdateStrategy
	wished := c.manifest.Spec.UpdateStrategy.DeepCopy()
	wished.Paused, wished.Priorities = strategy.Paused, strategy.Priorities
	*strategy = *wished
}

// readsAs is kstatus, which takes any custom resource for complete once its generation has been observed.
func (c *changingCloneSet) readsAs(object client.Object) (complete, failed bool) {
	set := object.(*kruise.CloneSet)
	if set.Status.ObservedGeneration != set.Generation {
		return false, false
	}
	failed = slices.ContainsFunc(set.Status.Conditions, func(c kruise.Condition) bool { return c.Type == "Stalled" })
	return !failed, failed
}

func (c *changingCloneSet) checkWrite(before, after client.Object) {
	hold := steeringOf(c.object())
	was, pod, starts := podsOfWrite(before, after)
	if hold == nil || (was == nil && pod == nil) {
		return
	}
	if !c.everScaled {
		c.checkBudgetsOf(c.manifest, c.size(), c.failures, was, pod)
	}
	if !starts {
		return
	}
	revision := revisionOfPod(pod)
	approved := c.approvedOf(hold, revision)
	// OpenKruise's own record of the last complete revision stands until Tidegate has corrected it.
	isRecorded := was == nil && c.set().Status.CurrentRevision == pod.Labels["controller-revision-hash"] &&
		(revision != c.goals[hold.Rollout] || !hold.IsIntercepted() || hold.Pending)
	isSpread := c.everScaled && revision == c.goals[hold.Rollout] && !c.set().Spec.UpdateStrategy.Paused
	if revision != c.stable && c.asked()[revision] > approved && !isRecorded && !isSpread {
		c.fail("%d pods of %s exist, and %d are approved, by %s",
			c.asked()[revision], revision, approved, summaryOfHold(c.object()))
	}
}

package simulation

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/batch"
)

// deploymentTarget is a Deployment under a rollout, with the checks of its budgets.
type deploymentTarget struct {
	*workloadHistory
	original        *appsv1.Deployment
	controllerCache *cache
	// spareNew and spareTotal are the new pods and all pods that the last scaling left behind.
	spareNew, spareTotal int32
	// seenAtHandBack is the controller's cache when it lifted the hold.
	seenAtHandBack view
	// tidied has the ReplicaSets that were given their own minReadySeconds after the spec was restored.
	tidied []string
}

const longestMinReady = 2

func (w *world) randomDeployment(size int32) *appsv1.Deployment {
	type budgets struct{ surge, unavailable intstr.IntOrString }
	n := intstr.FromInt32
	quarter := batch.Percent(25)
	own := pick(w,
		budgets{quarter, quarter}, budgets{quarter, n(0)}, budgets{n(1), n(0)}, budgets{n(0), n(1)},
		budgets{n(0), quarter}, budgets{batch.Percent(100), n(0)}, budgets{n(3), n(2)})
	deployment := newDeployment(workloadName, size, own.surge, own.unavailable)
	deployment.Spec.MinReadySeconds = pick[int32](w, 0, 0, longestMinReady)
	deployment.Spec.RevisionHistoryLimit = new(pick[int32](w, 10, 10, 0))
	return deployment
}

func newDeploymentTarget(h *workloadHistory, size int32) workloadTarget {
	d := &deploymentTarget{workloadHistory: h, original: h.randomDeployment(size)}
	h.store.create(d.original)
	d.controllerCache = h.newCache()
	return d
}

func (d *deploymentTarget) kind() v1alpha1.TargetKind { return v1alpha1.KindDeployment }
func (d *deploymentTarget) object() client.Object     { return d.deployment() }
func (d *deploymentTarget) size() int32               { return *d.deployment().Spec.Replicas }

func (d *deploymentTarget) settle() {
	d.settleDeployments()
	d.controllerCache.catchUp(false)
}

func (d *deploymentTarget) deployment() *appsv1.Deployment {
	return get[*appsv1.Deployment](d.store, workloadName)
}

func (d *deploymentTarget) sets() []*appsv1.ReplicaSet { return all[*appsv1.ReplicaSet](d.store) }

func (d *deploymentTarget) pods() []*corev1.Pod {
	return slices.DeleteFunc(all[*corev1.Pod](d.store), func(pod *corev1.Pod) bool {
		return pod.OwnerReferences[0].Kind != "ReplicaSet"
	})
}

func (d *deploymentTarget) sync(lags bool) {
	before := d.sets()
	writesStatus := !lags || d.chance(80)
	if len(before) > 0 && d.chance(50) {
		d.syncReplicaSet(pick(d.world, before...), writesStatus)
		return
	}
	// The Deployment controller has a cache too, so it may act on a spec that has been replaced.
	d.controllerCache.catchUp(lags)
	cached := d.controllerCache.find(d.original).(*appsv1.Deployment)
	isCurrent := cached == d.deployment()
	d.syncDeployment(cached, writesStatus && isCurrent)
	if !isCurrent && cached.Spec.Paused && wantedBy(d.sets()) < wantedBy(before) {
		// Kubernetes has dropped the old pods of a paused spec whose new ones are all available, and may count on them.
		d.scaled = true
	}
	if d.scaled && isCurrent && d.areAtRestSince(before) {
		d.scaled = false
		d.spareNew = d.wantedNew()
		d.spareTotal = wantedBy(d.sets())
	}
}

// areAtRestSince is true if no ReplicaSet has been given another spec, and none has pods to give up.
func (w *world) areAtRestSince(before []*appsv1.ReplicaSet) bool {
	return slices.EqualFunc(before, all[*appsv1.ReplicaSet](w.store), func(was, set *appsv1.ReplicaSet) bool {
		pods := int32(len(ownedBy[*corev1.Pod](w.store, set)))
		return was.Generation == set.Generation && max(set.Status.AvailableReplicas, pods) <= *set.Spec.Replicas
	})
}

func isNewSet(set *appsv1.ReplicaSet) bool { return isNewSpec(&set.Spec.Template.Spec) }

func (d *deploymentTarget) wantedNew() int32 {
	return wantedBy(slices.DeleteFunc(d.sets(), func(set *appsv1.ReplicaSet) bool { return !isNewSet(set) }))
}

func (d *deploymentTarget) checkWrite(before, after client.Object) {
	switch after := after.(type) {
	case *appsv1.Deployment:
		d.checkValid(&after.Spec)
		if hasHold(before) && !hasHold(after) {
			d.seenAtHandBack = maps.Clone(d.run.cache.view)
		}
	case *appsv1.ReplicaSet:
		was, existed := before.(*appsv1.ReplicaSet)
		if existed && *was.Spec.Replicas != *after.Spec.Replicas {
			d.checkBudgets(was, after)
		}
		if existed && after.Spec.MinReadySeconds < was.Spec.MinReadySeconds && !d.isSteered() {
			d.tidied = append(d.tidied, after.Name)
		}
	}
}

func (w *world) checkValid(spec *appsv1.DeploymentSpec) {
	rolling := spec.Strategy.RollingUpdate
	hasTwoZeros := batch.RoundUp(*rolling.MaxSurge, 100) == 0 && batch.RoundUp(*rolling.MaxUnavailable, 100) == 0
	if hasTwoZeros || *spec.ProgressDeadlineSeconds <= spec.MinReadySeconds {
		w.fail("kube-apiserver would refuse the Deployment's spec")
	}
}

// checkBudgets checks promises 1 and 2 when a ReplicaSet has been resized.
func (d *deploymentTarget) checkBudgets(before, after *appsv1.ReplicaSet) {
	if !d.isSteered() || d.scaled || d.wasRewrittenMidway() {
		return
	}
	size := d.size()
	own := d.original.Spec.Strategy.RollingUpdate
	budget := batch.NewBudget(*own.MaxSurge, *own.MaxUnavailable, size)
	var staying int32
	for _, set := range d.sets() {
		staying += d.stayingReady(set)
	}
	stayedBefore := staying - d.stayingReady(after) + d.stayingReady(before)
	grows := *after.Spec.Replicas > *before.Spec.Replicas
	total := wantedBy(d.sets())
	switch {
	case staying < min(stayedBefore, size-budget.Unavailable-d.failures):
		d.fail("ready pods fell to %d of %d", staying, size)
	case grows && total > max(d.spareTotal, size+budget.Surge):
		d.fail("%d pods are asked for at size %d", total, size)
	case grows && isNewSet(after) && d.wantedNew() > max(d.spareNew, d.approved(size)):
		d.fail("%d new pods are asked for, and %d approved", d.wantedNew(), d.approved(size))
	}
}

// wasRewrittenMidway is true once a policy that is younger than the claim has rewritten the template. Kubernetes then
// takes the pods under the raised minReadySeconds for unhealthy ones of an old ReplicaSet, and may remove them first.
func (d *deploymentTarget) wasRewrittenMidway() bool {
	return d.pinsImagesMidway && strings.HasSuffix(imageOf(&d.deployment().Spec.Template.Spec), digest)
}

// stayingReady counts the ready pods that a ReplicaSet will keep. It deletes its unready pods first.
func (w *world) stayingReady(set *appsv1.ReplicaSet) int32 {
	return min(count(ownedBy[*corev1.Pod](w.store, set), isReady), *set.Spec.Replicas)
}

func (d *deploymentTarget) checkHandedBack() {
	deployment := d.deployment()
	expected := d.original.Spec
	expected.Replicas = deployment.Spec.Replicas
	expected.Template = deployment.Spec.Template
	if !reflect.DeepEqual(expected, deployment.Spec) {
		d.fail("the spec was handed back as %v", &deployment.Spec)
	}
	keepsRaisedValue := func(set *appsv1.ReplicaSet) bool {
		return set != nil && *set.Spec.Replicas > 0 && set.Spec.MinReadySeconds != expected.MinReadySeconds
	}
	for _, set := range d.sets() {
		// A hand-back does not wait for Kubernetes, so it misses a ReplicaSet that gets the value at that very moment,
		// for the first time or again.
		seen, _ := d.seenAtHandBack.find(set).(*appsv1.ReplicaSet)
		wasKnown := keepsRaisedValue(seen) && !slices.Contains(d.tidied, set.Name)
		// Kubernetes itself updates the ReplicaSet whose template is in place.
		isInPlace := imageOf(&set.Spec.Template.Spec) == imageOf(&deployment.Spec.Template.Spec)
		if !isInPlace && wasKnown && keepsRaisedValue(set) {
			d.fail("ReplicaSet %s has pods, and keeps a minReadySeconds of %d", set.Name, set.Spec.MinReadySeconds)
		}
	}
}

package simulation

import (
	"context"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/kind"
	"tidegate.dev/tidegate/internal/kruise"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/standby"
)

// poolHistory is the history of a workload that has a pool, and whose rollout may have standby pods of its own.
// All the promises of a workload's history hold in it too.
type poolHistory struct {
	*workloadHistory
	// plan is Site.Plan, unless a bug is planted.
	plan func(*standby.Site) *standby.Step
	pool *v1alpha1.StandbyPool
}

type targetMaker = func(*workloadHistory, int32) workloadTarget

func newPoolHistory(seed uint64, newTarget targetMaker, plan func(*standby.Site) *standby.Step) *poolHistory {
	h := &poolHistory{workloadHistory: newWorkloadHistory(seed, newTarget), plan: plan}
	service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "front"}}
	service.Spec.Selector = map[string]string{"tier": "front"}
	h.store.create(service)

	spec := h.randomRollout()
	if facts, _ := kind.Of(spec.Target.Kind); facts.WarmRollouts {
		spec.Prewarm = h.chance(30)
		spec.KeepWarm = pick[int32](h.world, 0, 0, 2)
	}
	h.pool = &v1alpha1.StandbyPool{ObjectMeta: metav1.ObjectMeta{Name: "spare"}}
	h.pool.Spec = v1alpha1.StandbyPoolSpec{Target: spec.Target, Replicas: 1 + h.random.Int32N(4)}
	h.store.create(h.pool)
	h.start(spec)
	h.store.watchers = append(h.store.watchers, h.checkPod)
	h.awaitFullPool()
	return h
}

func (h *poolHistory) reconcile(faults bool) {
	h.must(h.standbyStep(context.Background(), h.newExecutor(faults && h.chance(20))))
}

// standbyStep keeps to the order of writes in k8s/controller/standby, which plans each of them without its cache.
func (h *poolHistory) standbyStep(ctx context.Context, executor *executor) error {
	key := client.ObjectKey{Namespace: namespace, Name: workloadName}
	host, _ := drivers.StandbyHostOf(h.target.kind())
	live, err := host.LoadSite(ctx, read.Live(h.store), key, h.store.now)
	if err != nil {
		return err
	}
	step := h.plan(live)
	var writes []write.Write
	for _, change := range slices.Concat(step.Promote, step.Refresh) {
		writes = append(writes, write.PodPatch(change.Before, change.After))
	}
	for _, pod := range step.Delete {
		writes = append(writes, write.Delete{Object: pod})
	}
	for _, opening := range step.Open {
		writes = append(writes, write.SetConditions{Pod: opening.Pod, Conditions: opening.Conditions})
	}
	for _, w := range writes {
		if err := executor.Do(ctx, w).Err; err != nil {
			return err
		}
	}
	for _, pod := range step.Create[:min(len(step.Create), executor.writesLeft)] {
		h.store.create(pod)
	}
	return nil
}

func standsBy(pod *corev1.Pod) bool {
	return pod.OwnerReferences[0].APIVersion == v1alpha1.GroupVersion.String()
}

func (h *poolHistory) standbyPods() []*corev1.Pod {
	return slices.DeleteFunc(all[*corev1.Pod](h.store), func(pod *corev1.Pod) bool { return !standsBy(pod) })
}

// isWarm is true for a pod that is ready on the image that its spec has now.
func isWarm(pod *corev1.Pod) bool {
	return isReady(pod) && pod.Status.ContainerStatuses[0].Image == imageOf(&pod.Spec)
}

func (h *poolHistory) checkPod(before, after client.Object) {
	pod, isPod := after.(*corev1.Pod)
	was, existed := before.(*corev1.Pod)
	switch {
	case isPod && standsBy(pod):
		h.checkStandby(pod)
	case isPod && existed && standsBy(was) && h.target.kind() == v1alpha1.KindCloneSet:
		h.checkPromotedIntoCloneSet(pod)
	case isPod && existed && standsBy(was):
		h.checkPromoted(pod)
	}
}

func (h *poolHistory) checkStandby(pod *corev1.Pod) {
	if pod.Labels["app"] != "" || pod.Labels["tier"] != "" {
		h.fail("standby pod %s has the serving labels %v", pod.Name, pod.Labels)
	}
	// Without the hold's label, the pool takes the template in place for a released one.
	if isOwnedBy(pod, h.pool.UID) && isNewPod(pod) && !hasSucceeded(h.run.status()) && !h.interfered {
		h.fail("the pool runs the new template before its rollout has succeeded")
	}
}

func (h *poolHistory) checkPromoted(pod *corev1.Pod) {
	set := get[*appsv1.ReplicaSet](h.store, pod.OwnerReferences[0].Name)
	template := &set.Spec.Template
	switch {
	case imageOf(&pod.Spec) != imageOf(&template.Spec):
		h.fail("%s was promoted with %s into a ReplicaSet of %s", pod.Name, imageOf(&pod.Spec), imageOf(&template.Spec))
	case !isWarm(pod):
		h.fail("%s was promoted before it was ready on %s", pod.Name, imageOf(&pod.Spec))
	case !maps.Equal(pod.Labels, template.Labels):
		h.fail("%s was promoted with the labels %v", pod.Name, pod.Labels)
	case count(ownedBy[*corev1.Pod](h.store, set), isReady) > *set.Spec.Replicas:
		h.fail("%s was promoted into a ReplicaSet that had all its pods ready", pod.Name)
	}
}

// checkPromotedIntoCloneSet also lets OpenKruise answer at once, in a copy of the cluster.
func (h *poolHistory) checkPromotedIntoCloneSet(pod *corev1.Pod) {
	revision := get[*appsv1.ControllerRevision](h.store, pod.Labels[appsv1.ControllerRevisionHashLabelKey])
	recorded, err := driver.Decode[kruise.CloneSet](string(revision.Data.Raw))
	h.must(err)
	if image := imageOf(&pod.Spec); image != imageOf(&recorded.Spec.Template.Spec) || !isWarm(pod) {
		h.fail("%s was promoted before it was ready on %s, or into a revision of another image", pod.Name, image)
	}

	copied := newWorld(0)
	copied.store.view, copied.store.version = maps.Clone(h.store.view), h.store.version
	copied.store.watchers = append(copied.store.watchers, func(before, after client.Object) {
		if was, isPod := before.(*corev1.Pod); isPod && after == nil && isReady(was) {
			h.fail("the promotion of %s costs the ready pod %s", pod.Name, was.Name)
		}
	})
	copied.syncCloneSet(get[*kruise.CloneSet](h.store, workloadName), false)
}

// awaitFullPool requires that the pool fills with the template in place, and that no other standby pod is left.
func (h *poolHistory) awaitFullPool() {
	image := imageOf(&templateOf(h.target.object()).Spec)
	isInPool := func(pod *corev1.Pod) bool {
		hasStarted := isWarm(pod) || h.kubelet.startup[withoutDigest(image)] == never
		return isOwnedBy(pod, h.pool.UID) && imageOf(&pod.Spec) == image && hasStarted
	}
	for round := 0; h.isSound(); round++ {
		pods := h.standbyPods()
		inPool := count(pods, isInPool)
		if inPool == h.pool.Spec.Replicas && int(inPool) == len(pods) {
			return
		}
		if round > 300 {
			h.fail("a pool of %d has %d good pods among %d that stand by", h.pool.Spec.Replicas, inPool, len(pods))
		}
		h.reconcile(false)
		h.target.settle()
		h.tick()
	}
}

// poolHistories returns the histories of pools under a plan.
func poolHistories(newTarget targetMaker, plan func(*standby.Site) *standby.Step) history {
	return func(seed uint64, ended ends) error {
		h := newPoolHistory(seed, newTarget, plan)
		for range h.random.IntN(400) {
			switch {
			case !h.isSound() || h.run.hasEnded():
			case h.chance(12):
				h.reconcile(true)
			default:
				h.step()
			}
		}
		h.finish(func() {
			if h.run.status().Outcome == nil {
				h.reconcile(false)
			}
		})

		// After a success, a scale-out finds the pool's pods on the old template, then on their way to the new one.
		for range 2 {
			h.scale()
			h.target.settle()
			h.reconcile(false)
			h.reconcile(false)
		}
		h.awaitFullPool()
		ended[h.run.status().Phase]++
		return h.firstBroken()
	}
}

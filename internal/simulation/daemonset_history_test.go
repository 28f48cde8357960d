package simulation

import (
	"context"
	"fmt"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/driver/intercept"
	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/batch"
)

const labelZone = "zone"

var daemonTarget = v1alpha1.Target{Kind: v1alpha1.KindDaemonSet, Name: workloadName}

// daemonHistory is a DaemonSet that is given one template or several, while its nodes come, go, fail and are cordoned.
type daemonHistory struct {
	*world
	kubernetes *daemonSetController
	driver     workload.Driver
	decide     decider
	original   *appsv1.DaemonSet
	// policy is nil if the templates come through the API. Otherwise they are applied.
	policy *v1alpha1.RolloutPolicy
	// cache is that of the controller of intercepted workloads.
	cache *cache
	runs  []*rolloutRun
	// images has each that has been asked for, the latest last.
	images []string

	// In a calm history no node or pod fails or changes, so nothing is excused in it.
	calm bool
	// harm is the exception: what a calm history's one new image does to each node that it reaches.
	harm harm
	// changed has the nodes that have joined, failed or been cordoned. Tidegate may know that only later.
	changed   map[string]bool
	nodesEver int32
}

type harm int

const (
	harmless harm = iota
	takesNodeDown
	getsNodeCordoned
	// takesEmptyNodeDown strikes between a node's old pod and its new one.
	takesEmptyNodeDown
)

func newDaemonHistory(seed uint64, decide decider) *daemonHistory {
	h := &daemonHistory{world: newWorld(seed), decide: decide, changed: map[string]bool{}}
	h.kubernetes = &daemonSetController{world: h.world}
	h.driver, _ = drivers.WorkloadOf(v1alpha1.KindDaemonSet)
	h.calm = h.chance(50)
	if h.calm && h.chance(30) {
		h.harm = pick(h.world, takesNodeDown, getsNodeCordoned, takesEmptyNodeDown)
	}
	for range 1 + h.random.IntN(pick(h.world, 3, 8, 8, 20)) {
		h.addNode()
	}
	h.original = &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Name: workloadName}, Spec: appsv1.DaemonSetSpec{
		Selector:        &metav1.LabelSelector{MatchLabels: map[string]string{"app": workloadName}},
		Template:        newTemplate(workloadName, oldImage),
		MinReadySeconds: pick[int32](h.world, 0, 0, 2),
		UpdateStrategy: appsv1.DaemonSetUpdateStrategy{
			Type:          appsv1.RollingUpdateDaemonSetStrategyType,
			RollingUpdate: &appsv1.RollingUpdateDaemonSet{MaxUnavailable: h.randomBudget()},
		},
	}}
	h.store.create(h.original)
	h.kubernetes.sync(false)
	h.store.now = h.store.now.Add(time.Hour)
	h.kubernetes.sync(false)
	h.kubelet.startup[oldImage] = pick(h.world, 0, time.Second, 3*time.Second)

	if h.chance(50) {
		spec := h.randomRollout("")
		h.policy = &v1alpha1.RolloutPolicy{Spec: v1alpha1.RolloutPolicySpec{
			OnTemplateChange: v1alpha1.TemplateChangeRollout, Plan: *spec.Plan(),
		}}
		h.store.admitStatus = h.admitStatus
	}
	h.cache = h.newCache()
	h.store.watchers = append(h.store.watchers, h.checkWrite)
	return h
}

func (h *daemonHistory) set() *appsv1.DaemonSet { return get[*appsv1.DaemonSet](h.store, workloadName) }

func (h *daemonHistory) randomBudget() *intstr.IntOrString {
	return new(pick(h.world, intstr.FromInt32(1), intstr.FromInt32(1), intstr.FromInt32(3), batch.Percent(25)))
}

func (h *daemonHistory) randomZone() map[string]string {
	return map[string]string{labelZone: pick(h.world, "a", "b", "c")}
}

func (h *daemonHistory) randomRollout(image string) v1alpha1.RolloutSpec {
	spec := h.randomSpec(daemonTarget, "app", image)
	spec.MaxUnavailable = pick(h.world, nil, h.randomBudget())
	for i := range spec.Batches {
		spec.Batches[i].NodeSelector = pick(h.world, nil, h.randomZone(), h.randomZone())
	}
	return spec
}

func (h *daemonHistory) addNode() string {
	h.nodesEver++
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("node", h.nodesEver), Labels: h.randomZone()}}
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	h.store.create(node)
	return node.Name
}

// setNode takes a node down or brings it up, with its pod, and cordons it or not.
func (h *daemonHistory) setNode(stored *corev1.Node, up, cordoned bool) {
	tracef("NODE: %s up=%t cordoned=%t", stored.Name, up, cordoned)
	node := stored.DeepCopy()
	node.Spec = corev1.NodeSpec{Unschedulable: cordoned}
	node.Status.Conditions[0].Status = corev1.ConditionTrue
	failingUntil := h.store.now
	if !up {
		node.Spec.Taints = []corev1.Taint{{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoSchedule}}
		node.Status.Conditions[0].Status = corev1.ConditionUnknown
		failingUntil = failingUntil.Add(never)
	}
	if up != isNodeUp(stored) {
		node.Status.Conditions[0].LastTransitionTime = metav1.NewTime(h.store.now)
	}
	h.store.update(node)
	if pod := h.podOn(node); pod != nil {
		h.kubelet.failingUntil[pod.UID] = failingUntil
		h.kubelet.sync(pod)
	}
}

// goesForward reports whether a rollout has the DaemonSet, and has not turned round.
func (h *daemonHistory) goesForward() bool {
	run := h.holder()
	return run != nil && run.status().Rollback == nil && run.status().Outcome == nil
}

func (h *daemonHistory) harmNodes() {
	if h.harm == harmless || !h.goesForward() {
		return
	}
	for _, node := range h.countedNodes() {
		pod := h.podOn(node)
		isNew := pod != nil && imageOf(&pod.Spec) != oldImage
		if (h.harm == takesEmptyNodeDown && pod == nil) || (h.harm != takesEmptyNodeDown && isNew) {
			h.setNode(node, h.harm == getsNodeCordoned, h.harm == getsNodeCordoned)
		}
	}
}

// giveUpNodes lets a rollout go on without any node that is down or cordoned.
func (h *daemonHistory) giveUpNodes(run *rolloutRun) {
	var names []string
	for _, node := range all[*corev1.Node](h.store) {
		names = append(names, node.Name)
	}
	r := run.stored().DeepCopy()
	metav1.SetMetaDataAnnotation(&r.ObjectMeta, v1alpha1.AnnotationLeaveOut, strings.Join(names, ","))
	h.store.update(r)
}

// accident is one thing that happens to a node or its pod.
func (h *daemonHistory) accident() {
	nodes := all[*corev1.Node](h.store)
	node := pick(h.world, nodes...)
	pod := h.podOn(node)
	switch n := h.random.IntN(10); {
	case n < 2:
		h.changed[h.addNode()] = true
	case n < 3 && len(nodes) > 1:
		h.store.lose(node)
		if pod != nil {
			h.store.lose(pod)
		}
	case n < 7:
		h.changed[node.Name] = true
		h.setNode(node, h.chance(50), h.chance(40))
	case pod == nil || !isNodeUp(node):
	case n < 9:
		h.store.lose(pod)
	default:
		h.kubelet.blip(pod)
	}
}

// ship asks for a further image.
func (h *daemonHistory) ship() {
	image := fmt.Sprint("web:", len(h.images)+2)
	h.images = append(h.images, image)
	h.kubelet.startup[image] = pick(h.world, 0, 0, time.Second, time.Second, 3*time.Second, never, unpullable)
	if h.policy != nil {
		h.apply(image)
		return
	}
	spec := h.randomRollout(image)
	spec.Supersede = true
	h.follow(h.createRollout(newAfter(h.runs, spec), h.checkStatus))
}

func (h *daemonHistory) follow(run *rolloutRun) {
	run.decide = h.decide
	run.meanwhile = func() {
		if h.chance(15) {
			h.kubernetes.sync(true)
		}
	}
	h.runs = append(h.runs, run)
}

func (h *daemonHistory) writeOf(sent client.Object) intercept.Write {
	kind := h.driver.Type
	return intercept.Write{
		Kind: daemonTarget.Kind, Type: kind, Stored: kind.Wrap(h.set()), Sent: kind.Wrap(sent),
		User: toolManager, Manager: toolManager, Policy: h.policy, Now: h.store.now,
	}
}

// apply replaces the DaemonSet with a manifest of an image, and reports whether that has changed anything.
func (h *daemonHistory) apply(image string) (changed bool) {
	tracef("APPLY: %s", image)
	stored := h.set()
	sent := stored.DeepCopy()
	sent.Labels = nil
	sent.Annotations = nil
	sent.Spec = *h.original.Spec.DeepCopy()
	sent.Spec.Template = newTemplate(workloadName, image)
	verdict, err := intercept.Admit(h.writeOf(sent))
	h.must(err)
	if err != nil || driver.Equal(verdict.Object.Unwrap(), client.Object(stored)) {
		return false
	}
	h.store.update(verdict.Object.Unwrap())
	return true
}

func (h *daemonHistory) admitStatus(sent client.Object) client.Object {
	if _, isSet := sent.(*appsv1.DaemonSet); !isSet || !isIntercepted(sent) {
		return sent
	}
	return intercept.AdmitStatus(h.writeOf(sent), h.store.now).Unwrap()
}

// reconcileIntercepted is one step of internal/controller/intercept.
func (h *daemonHistory) reconcileIntercepted(faults bool) {
	if r := intercept.RolloutFor(daemonTarget.Kind, h.set()); r != nil && h.store.find(r) == nil {
		h.follow(h.createRollout(r, h.checkStatus))
	}
	h.cache.catchUp(faults)
	cached := h.cache.find(h.original)
	if cached.GetLabels()[v1alpha1.LabelIntercept] != v1alpha1.InterceptRejected {
		return
	}
	from := read.Cached(h.cache)
	if workload.HoldOf(cached).HandedBack {
		from = from.WithLiveTarget(h.store)
	}
	ctx := context.Background()
	snapshot, action, err := h.driver.GatherRejected(ctx, from, cached, h.store.now)
	if snapshot != nil && snapshot.Plan(action) != nil {
		err = driver.Apply(ctx, h.store, h.newExecutor(faults && h.chance(20)), snapshot, action)
	}
	h.must(err)
}

func (h *daemonHistory) liveRuns() (live []*rolloutRun) {
	for _, run := range h.runs {
		if !run.hasEnded() {
			live = append(live, run)
		}
	}
	return live
}

// holder returns the live rollout that has the DaemonSet, or nil.
func (h *daemonHistory) holder() *rolloutRun {
	for _, run := range h.liveRuns() {
		if driver.IsHeldBy(h.set(), run.stored()) {
			return run
		}
	}
	return nil
}

// step is one random event.
func (h *daemonHistory) step() {
	h.harmNodes()
	live := h.liveRuns()
	switch n := h.random.IntN(400); {
	case n < 20 || (n < 170 && len(live) == 0):
		h.reconcileIntercepted(true)
	case n < 170:
		pick(h.world, live...).reconcile(true)
	case n < 310:
		h.kubernetes.sync(true)
	case n < 355:
		h.tick()
	case n < 375 && len(live) > 0:
		pick(h.world, live...).randomCommand()
	case n < 385:
		h.checkReapply()
	case n < 386 && h.harm == harmless && len(h.images) < 3 && len(live) > 0 && h.holder() == live[len(live)-1]:
		h.ship()
	case n >= 390 && !h.calm:
		h.accident()
	}
}

// round lets everything take a step without faults.
func (h *daemonHistory) round() {
	h.reconcileIntercepted(false)
	for _, run := range h.liveRuns() {
		run.reconcile(false)
	}
	h.harmNodes()
	h.kubernetes.sync(false)
	h.tick()
}

// finish answers each wait as a person would. Nodes that are down or cordoned stay so, unless no other is left.
func (h *daemonHistory) finish() {
	if len(h.countedNodes()) == 0 {
		h.setNode(all[*corev1.Node](h.store)[0], true, false)
	}
	h.round()
	for round := 0; len(h.liveRuns()) > 0 && h.isSound(); round++ {
		if round > 5000 {
			h.fail("it never ends: %s", h.liveRuns()[0].status().Message)
		}
		h.round()
		run := h.holder()
		if run != nil && run.status().Phase == v1alpha1.PhasePaused && !h.calm {
			h.giveUpNodes(run)
		}
		switch {
		case run == nil || run.status().Phase != v1alpha1.PhasePaused:
		case run.status().Failure != nil && !h.isHealthy(run):
			run.command(v1alpha1.ActionAbort)
		case run.status().Failure != nil:
			run.command(v1alpha1.ActionRetry)
		default:
			h.checkGate(run)
			run.command(v1alpha1.ActionResume)
		}
	}
}

// settle runs rounds until a condition holds, and reports false if it never does.
func (h *daemonHistory) settle(isSettled func() bool) bool {
	for range 300 {
		if isSettled() {
			return true
		}
		h.round()
	}
	return false
}

func daemonHistories(decide decider) history {
	return func(seed uint64, ended ends) error {
		h := newDaemonHistory(seed, decide)
		h.ship()
		for range h.random.IntN(500) {
			if h.isSound() {
				h.step()
			}
		}
		h.finish()
		h.checkEnd()
		for _, run := range h.runs {
			ended[run.status().Phase]++
		}
		return h.firstBroken()
	}
}

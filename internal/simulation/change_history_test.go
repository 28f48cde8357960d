package simulation

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// changeTarget is what differs between the kinds of workload.
type changeTarget interface {
	kind() v1alpha1.TargetKind
	// sync runs one of Kubernetes' controllers once. If it lags, it may leave its status unwritten.
	sync(lags bool)
	// settle runs each of them.
	settle()
	// asked returns how many pods each revision has or is about to have. It leaves out those with none.
	asked() map[string]int32

	// changeWishes changes a borrowed field of the manifest, and copyWishes sets those that the manifest names.
	changeWishes()
	copyWishes(into client.Object)

	checkWrite(before, after client.Object)
	// readsAs returns what a tool that waits for the workload makes of it.
	readsAs(client.Object) (complete, failed bool)
}

// changeHistory is a workload that gets one template after another, from a tool that applies them and through the API.
type changeHistory struct {
	*world
	rules  changeRules
	target changeTarget
	driver workload.Driver
	// policy is nil in a history that has only the API.
	policy *v1alpha1.RolloutPolicy
	// ruled is nil in a history without rules.
	ruled *ruledHistory
	tool  applier
	// runs has every rollout. They share the cache with the controller of intercepted workloads.
	runs  []*rolloutRun
	cache *cache
	// isInBetween is true while something gets in between a controller's reads and its write.
	isInBetween bool
	// wasOvertaken is true for the rest of a step in which that was a new hold.
	wasOvertaken bool
	images       int

	// stable is the last revision that was complete, and goals has the revision that each hold was made for.
	stable string
	goals  map[types.UID]string
	// lastHold is the latest hold, and takenFrom has the name of the rollout that took over from each earlier one.
	lastHold  types.UID
	takenFrom map[types.UID]string
	// found has the pods that each hold began with. wasCutShort is true for one that was replaced before its outcome.
	found       map[types.UID]map[string]int32
	wasCutShort map[types.UID]bool
	// wasFreedSince is true once a later hold has been lifted, and with it the record of what that superseded.
	wasFreedSince map[types.UID]bool
	// hadStablePods is true if the last rollout found any.
	hadStablePods bool
	// wasLeftMixed is true once a workload has been handed back with pods of several revisions.
	wasLeftMixed bool
	// gates has those that have been reached.
	gates map[string]bool
	// statusIsDue is true from an API rollout's claim until Kubernetes has written a status.
	statusIsDue bool

	// A calm history has no scaling and no failures, so nothing is excused in it.
	calm bool
	// scaled excuses what Kubernetes does about a new size, until it is done.
	scaled, everScaled bool
	// scaledFrom is the largest size since it was last done.
	scaledFrom int32
	// restedAtZero is true if Tidegate had the time to act when the size was last 0.
	restedAtZero bool
	// failures is how many pods have failed. Each may have done so just after we counted it.
	failures int32
}

func newChangeHistory(seed uint64, rules changeRules) *changeHistory {
	h := &changeHistory{world: newWorld(seed), rules: rules, stable: oldImage, images: 1}
	h.goals = map[types.UID]string{}
	h.takenFrom = map[types.UID]string{}
	h.found = map[types.UID]map[string]int32{}
	h.wasCutShort = map[types.UID]bool{}
	h.wasFreedSince = map[types.UID]bool{}
	h.gates = map[string]bool{}
	h.calm = h.chance(50)
	switch {
	case rules.newTarget != nil:
		h.target = rules.newTarget(h)
	case seed%7 < 4:
		h.target = newChangingDeployment(h)
	default:
		h.target = newChangingStatefulSet(h)
	}
	h.driver, _ = drivers.WorkloadOf(h.target.kind())
	h.tool.style = pick(h.world, clientSide, serverSide, replacing)
	h.store.create(h.sentByTool(h.tool.manifest))
	h.letKubernetesRun(2)
	h.store.now = h.store.now.Add(time.Hour)
	h.letKubernetesRun(1)
	h.kubelet.startup[oldImage] = pick(h.world, 0, 0, 0, time.Second, time.Second, 4*time.Second, never)
	h.letKubernetesRun(1)
	for range pick(h.world, 0, 0, 0, 0, 1, 2) {
		h.startNativeUpdate()
	}

	if h.chance(80) {
		h.policy = &v1alpha1.RolloutPolicy{ObjectMeta: metav1.ObjectMeta{Name: "all"}}
		h.policy.Spec.Selector = metav1.LabelSelector{}
		h.policy.Spec.OnTemplateChange = v1alpha1.TemplateChangeRollout
		h.policy.Spec.Plan = *new(h.randomRollout("")).Plan()
		h.store.create(h.policy)
	}
	h.cache = h.newCache()
	h.store.admitOwn = h.admitOwn
	h.store.admitStatus = h.admitStatus
	h.store.watchers = append(h.store.watchers, h.followHold, h.target.checkWrite)
	return h
}

func (h *changeHistory) letKubernetesRun(seconds int) {
	for range seconds {
		h.tick()
		h.target.settle()
		h.followStable()
	}
}

// startNativeUpdate leaves Kubernetes in the middle of an update of its own, or stuck in it.
func (h *changeHistory) startNativeUpdate() {
	templateOf(h.tool.manifest).Spec.Containers[0].Image = h.newImage(50)
	h.store.update(h.sentByTool(h.object()))
	h.letKubernetesRun(1 + h.random.IntN(3))
}

// newImage returns one that no template has had.
func (h *changeHistory) newImage(brokenPercent int) string {
	h.images++
	image := fmt.Sprint("web:", h.images)
	h.kubelet.startup[image] = pick(h.world, 0, 0, time.Second, 3*time.Second)
	if h.chance(brokenPercent) {
		h.kubelet.startup[image] = never
	}
	return image
}

func (h *changeHistory) canRun(revision string) bool {
	image, _, _ := strings.Cut(revision, "+")
	return h.kubelet.startup[image] != never
}

func (h *changeHistory) randomSize() int32 {
	return h.random.Int32N(pick[int32](h.world, 4, 7, 12, 12, 20))
}

func (h *changeHistory) randomRollout(image string) v1alpha1.RolloutSpec {
	spec := h.randomSpec(v1alpha1.Target{Kind: h.target.kind(), Name: workloadName}, "app", image)
	spec.ProgressDeadlineSeconds = 30
	if h.chance(40) {
		canary := v1alpha1.Batch{Replicas: intstr.FromInt32(1), Pause: true}
		spec.Batches = h.randomBatches([]v1alpha1.Batch{canary})
	}
	return spec
}

func (h *changeHistory) object() client.Object { return h.store.find(h.tool.manifest) }

func (h *changeHistory) size() int32 { return sizeOf(h.object()) }

func sizeOf(object client.Object) int32 {
	return int32(field(object, "Spec").FieldByName("Replicas").Elem().Int())
}

func setSize(object client.Object, size int32) {
	field(object, "Spec").FieldByName("Replicas").Set(reflect.ValueOf(&size))
}

// steeringOf returns a workload's hold, until it has its own strategy back.
func steeringOf(object client.Object) *workload.Hold {
	if hold := workload.HoldOf(object); hold != nil && !hold.HandedBack {
		return hold
	}
	return nil
}

// runOf returns nil for a hold whose rollout has yet to be made.
func (h *changeHistory) runOf(hold types.UID) *rolloutRun {
	for _, run := range h.runs {
		if run.stored().HoldID() == hold {
			return run
		}
	}
	return nil
}

func (h *changeHistory) liveRuns() []*rolloutRun {
	return slices.DeleteFunc(slices.Clone(h.runs), (*rolloutRun).hasEnded)
}

func (h *changeHistory) create(r *v1alpha1.Rollout) *rolloutRun {
	var run *rolloutRun
	run = h.createRollout(r, func(status *v1alpha1.RolloutStatus) { h.checkStatus(run, status) })
	run.decide = h.rules.decide
	run.cache = h.cache.forAnother()
	run.meanwhile = h.getInBetween
	h.runs = append(h.runs, run)
	if h.ruled != nil {
		h.ruled.follow(run)
	}
	return run
}

// round runs every controller once without faults, and lets a second pass.
func (h *changeHistory) round() {
	h.reconcileIntercepted(false)
	for _, run := range h.liveRuns() {
		run.reconcile(false)
	}
	h.letKubernetesRun(1)
}

// runAhead gets the live rollout through some of its batches, so that the next template finds many of its pods.
func (h *changeHistory) runAhead() {
	for range h.random.IntN(25) {
		h.round()
		for _, run := range h.liveRuns() {
			if run.status().Phase == v1alpha1.PhasePaused && h.chance(40) {
				run.command(v1alpha1.ActionResume)
			}
		}
	}
}

// finish lets everything run without faults, and answers each wait as a person would, until nothing is written.
func (h *changeHistory) finish() {
	const quietRounds = 8
	for round, quiet := 0, 0; quiet < quietRounds && h.isSound(); round++ {
		version := h.store.version
		h.round()
		live := h.liveRuns()
		quiet++
		if h.store.version != version || len(live) > 0 {
			quiet = 0
		}
		for _, run := range live {
			h.answer(run)
		}
		if len(live) > 0 && h.size() == 0 && h.chance(20) {
			h.scale(h.randomSize())
		}
		if round > 1500 {
			h.fail("it never comes to rest, with %d live rollouts", len(live))
		}
	}
}

func (h *changeHistory) answer(run *rolloutRun) {
	switch status := run.status(); {
	case status.Phase != v1alpha1.PhasePaused:
	case status.Reason == v1alpha1.ReasonFrozen:
	case status.Reason == v1alpha1.ReasonForbidden:
		run.ruled.mendPlan()
	case status.Failure == nil:
		run.command(v1alpha1.ActionResume)
	case h.chance(50):
		run.command(v1alpha1.ActionRetry)
	default:
		run.command(v1alpha1.ActionAbort)
	}
}

// shipFix requires that a good template goes out, whatever has come before.
func (h *changeHistory) shipFix() {
	spec := h.randomRollout(h.newImage(0))
	hasBrokenPods := count(all[*corev1.Pod](h.store), isReady) < h.size() || !h.canRun(h.stable)
	if hasBrokenPods && h.target.kind() == v1alpha1.KindStatefulSet {
		// A broken pod below the partition blocks a batch.
		spec.Batches = v1alpha1.DefaultBatches(nil)
	}
	if h.policy == nil {
		h.supersede(spec)
	} else {
		h.policy = shallow(h.policy)
		h.policy.Spec.Plan = *spec.Plan()
		h.applyImage(spec.Images["app"], h.size())
	}
	h.finish()
	// Only its pods can show that the stable revision is broken. Without any, strays are sent back to it before a gate.
	isTrapped := !h.canRun(h.stable) && !h.hadStablePods
	if status := h.runs[len(h.runs)-1].status(); h.isSound() && status.Phase != v1alpha1.PhaseSucceeded && !isTrapped {
		h.fail("a good template at the end is %s: %s", status.Phase, status.Message)
	}
}

// changeHistories returns the histories of template changes and supersedes under the given rules.
func changeHistories(rules changeRules) history {
	return func(seed uint64, ended ends) error {
		h := newChangeHistory(seed, rules)
		for range h.random.IntN(700) {
			if h.isSound() {
				h.step()
			}
		}
		h.finish()
		h.checkEnd()
		if h.isSound() && h.chance(40) {
			h.shipFix()
			h.checkEnd()
		}
		for _, run := range h.runs {
			ended[run.status().Phase]++
		}
		if err := h.firstBroken(); err != nil {
			return fmt.Errorf("%s: %w", h.target.kind(), err)
		}
		return nil
	}
}

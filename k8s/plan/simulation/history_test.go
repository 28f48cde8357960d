package simulation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/batch"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

type decider func(*v1alpha1.Rollout, *rollout.Observation, time.Time) rollout.Step

// history is one rollout, the cluster under it, and a controller whose caches lag.
type history struct {
	random  *rand.Rand
	decide  decider
	cluster cluster
	// rollout is replaced on every write, so the pointer is its resourceVersion.
	rollout *v1alpha1.Rollout

	cachedRollout *v1alpha1.Rollout
	cachedCluster cluster

	// What people have asked for, kept apart from the status that it is checked against.
	aborted, promoted, everScaled bool
	approvedGates                 map[int32]bool
	arrivedAt                     map[int32]time.Time
}

func newHistory(seed uint64, decide decider) *history {
	h := &history{
		random:        rand.New(rand.NewPCG(seed, 0)),
		decide:        decide,
		approvedGates: map[int32]bool{},
		arrivedAt:     map[int32]time.Time{},
	}
	w := workload{now: time.Unix(1e9, 0), size: h.size(), approved: h.approved}
	w.startup = [2]time.Duration{
		pick(h, 0, time.Second, 4*time.Second),
		pick(h, 0, 0, time.Second, time.Second, 3*time.Second, never),
	}
	zero, one, quarter := intstr.FromInt32(0), intstr.FromInt32(1), batch.Percent(25)
	budgets := pick(
		h,
		[2]intstr.IntOrString{quarter, quarter},
		[2]intstr.IntOrString{quarter, zero},
		[2]intstr.IntOrString{one, zero},
		[2]intstr.IntOrString{
			zero,
			one,
		},
		[2]intstr.IntOrString{zero, quarter},
		[2]intstr.IntOrString{batch.Percent(100), zero},
		[2]intstr.IntOrString{intstr.FromInt32(3), intstr.FromInt32(2)},
	)
	if h.chance(60) {
		h.cluster = newDeployment(w, budgets[0], budgets[1])
	} else {
		h.cluster = newStatefulSet(w, h.chance(50))
	}
	h.rollout = &v1alpha1.Rollout{ObjectMeta: metav1.ObjectMeta{Generation: 1}, Spec: v1alpha1.RolloutSpec{
		Batches: h.batches(
			nil,
		),
		ProgressDeadlineSeconds: 60,
		OnFailure:               pick(h, v1alpha1.OnFailurePause, v1alpha1.OnFailureRollback),
	}}
	h.cachedRollout, h.cachedCluster = h.rollout, h.cluster.clone()
	return h
}

func pick[T any](h *history, options ...T) T { return options[h.random.IntN(len(options))] }

func (h *history) chance(percent int) bool { return h.random.IntN(100) < percent }

func (h *history) size() int32 { return h.random.Int32N(pick[int32](h, 3, 12, 12, 12, 40, 201)) }

// batches returns a valid plan that begins with the given ones.
func (h *history) batches(kept []v1alpha1.Batch) []v1alpha1.Batch {
	for {
		plan := slices.Clone(kept)
		for range h.random.IntN(5) {
			plan = append(plan, v1alpha1.Batch{Pause: h.chance(40), BakeSeconds: pick[int32](h, 0, 0, 5),
				Replicas: pick(h, intstr.FromInt32(1+h.random.Int32N(12)), batch.Percent(1+h.random.IntN(100)))})
		}
		if plan = v1alpha1.DefaultBatches(plan); len(v1alpha1.ValidateBatches(plan)) == 0 {
			return plan
		}
	}
}

func (h *history) approved(size int32) int32 {
	records := slices.DeleteFunc(
		slices.Clone(h.rollout.Status.Batches),
		func(r v1alpha1.BatchStatus) bool { return r.State == v1alpha1.BatchPending },
	)
	if batch.SetTargets(records, size); len(records) == 0 {
		return 0
	}
	return records[len(records)-1].TargetReplicas
}

func (h *history) fail(format string, args ...any) {
	w := h.cluster.base()
	w.broken = append(w.broken, fmt.Sprintf(format, args...))
}

func (h *history) tick() { h.cluster.base().now = h.cluster.base().now.Add(time.Second) }

// reconcile reads as the controller does, and may crash between its two writes.
func (h *history) reconcile(freshRollout, freshCluster, crash bool) {
	if freshRollout {
		h.cachedRollout = h.rollout
	}
	r, now := h.cachedRollout, h.cluster.base().now
	if freshCluster || r.Status.Claim == nil || r.Status.Outcome != nil {
		h.cachedCluster = h.cluster.clone()
	}
	step := h.decide(r, h.cachedCluster.observe(), now)
	if rollout.TurnsBad(&r.Status, &step.Status) {
		h.cachedCluster = h.cluster.clone()
		step = h.decide(r, h.cachedCluster.observe(), now)
	}
	if r != h.rollout {
		return
	}
	if !equality.Semantic.DeepEqual(&r.Status, &step.Status) {
		next := *r
		next.Status = step.Status
		h.rollout = &next
		h.checkStatus(&r.Status, &next.Status)
	}
	if !crash {
		h.cachedCluster.write(h.cluster, step.Action)
	}
}

func (h *history) command(action v1alpha1.Action) {
	r, now := h.rollout.DeepCopy(), h.cluster.base().now
	before := rollout.Preview(r, nil, now)
	if added, _ := rollout.AddCommand(r, v1alpha1.Command{Action: action}, now); !added {
		return
	}
	r.Generation++
	h.rollout, h.aborted, h.promoted = r, h.aborted ||
		action == v1alpha1.ActionAbort, h.promoted ||
		action == v1alpha1.ActionPromote
	if action == v1alpha1.ActionResume && before.Reason == v1alpha1.ReasonAwaitingApproval {
		h.approvedGates[before.CurrentBatch] = true
	}
}

func (h *history) resize() {
	r := h.rollout.DeepCopy()
	plan := h.batches(r.Spec.Batches[:min(len(r.Spec.Batches), int(r.Status.CurrentBatch)+h.random.IntN(2))])
	if changed, _ := rollout.Resize(r, plan, "someone", h.cluster.base().now); changed {
		r.Generation++
		h.rollout = r
	}
}

func (h *history) scale() {
	w := h.cluster.base()
	w.size, w.scaled, h.everScaled = h.size(), true, true
	w.generation++
}

func (h *history) failPod() {
	if pods, w := h.cluster.pods(), h.cluster.base(); len(pods) > 0 {
		w.failures++
		if p := pick(h, pods...); h.chance(50) {
			h.cluster.evict(p)
		} else if w.ready(p) {
			p.readyAt = w.now.Add(3 * time.Second)
		}
	}
}

// step is one random event. A calm history has no scaling and no failures, so nothing is excused in it.
func (h *history) step(calm bool) {
	switch n := h.random.IntN(400); {
	case n < 150:
		h.reconcile(h.chance(70), h.chance(60), h.chance(15))
	case n < 330:
		h.cluster.sync(h.random)
	case n < 370:
		h.tick()
	case n < 382:
		h.command(pick(h, v1alpha1.ActionResume, v1alpha1.ActionResume, v1alpha1.ActionRetry))
	case n < 386:
		h.command(v1alpha1.ActionPause)
	case n < 391:
		h.resize()
	case n < 392:
		h.command(pick(h, v1alpha1.ActionAbort, v1alpha1.ActionAbort, v1alpha1.ActionPromote))
	case calm:
	case n < 397:
		h.scale()
	default:
		h.failPod()
	}
}

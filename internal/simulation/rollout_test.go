package simulation

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/batch"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// decider is rollout.Decide, unless a bug is planted.
type decider func(*v1alpha1.Rollout, *rollout.Observation, time.Time) rollout.Step

// rolloutRun is one rollout of any kind, with its controller and the people who command it.
type rolloutRun struct {
	*world
	name   string
	decide decider
	cache  *cache
	// decidedWithLag and decidedFromMix are the cache's isBehind and isMixed in the step that decided the outcome.
	decidedWithLag, decidedFromMix bool
	// meanwhile is what others may do between the controller's reads and its writes. It may be nil.
	meanwhile func()
	// checkTarget checks a status that has just been stored against the target.
	checkTarget func(*v1alpha1.RolloutStatus)
	// ruled is nil in a history without rules. Otherwise commands and resizes go through it.
	ruled *ruledRun

	// What people have asked for is kept apart from the status that it is checked against.
	aborted, promoted bool
	approvedGates     map[int32]bool
	arrivedAt         map[int32]time.Time
}

func (w *world) startRollout(spec v1alpha1.RolloutSpec, checkTarget func(*v1alpha1.RolloutStatus)) *rolloutRun {
	r := &v1alpha1.Rollout{Spec: spec}
	r.GenerateName = "rollout-"
	r.Spec.Default()
	return w.createRollout(r, checkTarget)
}

// newAfter returns a rollout as the API creates it, which lists the earlier ones that are live.
func newAfter(earlier []*rolloutRun, spec v1alpha1.RolloutSpec) *v1alpha1.Rollout {
	var live []string
	for _, run := range earlier {
		if !run.hasEnded() {
			live = append(live, string(run.stored().HoldID()))
		}
	}
	r := &v1alpha1.Rollout{Spec: spec}
	r.GenerateName = "api-"
	r.Annotations = map[string]string{v1alpha1.AnnotationSupersedes: strings.Join(live, ",")}
	r.Spec.Default()
	return r
}

func (w *world) createRollout(r *v1alpha1.Rollout, checkTarget func(*v1alpha1.RolloutStatus)) *rolloutRun {
	w.store.create(r)
	return &rolloutRun{
		world:         w,
		name:          r.Name,
		decide:        rollout.Decide,
		cache:         w.newCache(),
		checkTarget:   checkTarget,
		approvedGates: map[int32]bool{},
		arrivedAt:     map[int32]time.Time{},
	}
}

// randomSpec returns a rollout of one container's image.
func (w *world) randomSpec(target v1alpha1.Target, container, image string) v1alpha1.RolloutSpec {
	return v1alpha1.RolloutSpec{
		Target:                  target,
		Images:                  map[string]string{container: image},
		Batches:                 w.randomBatches(nil),
		ProgressDeadlineSeconds: 60,
		OnFailure:               pick(w, v1alpha1.OnFailurePause, v1alpha1.OnFailureRollback),
	}
}

// randomBatches returns a valid plan that begins with the given batches.
func (w *world) randomBatches(kept []v1alpha1.Batch) []v1alpha1.Batch {
	for {
		plan := slices.Clone(kept)
		for range w.random.IntN(5) {
			plan = append(plan, v1alpha1.Batch{
				Replicas:    pick(w, intstr.FromInt32(1+w.random.Int32N(12)), batch.Percent(1+w.random.IntN(100))),
				Pause:       w.chance(40),
				BakeSeconds: pick[int32](w, 0, 0, 5),
			})
		}
		plan = v1alpha1.DefaultBatches(plan)
		if len(v1alpha1.ValidateBatches(plan)) == 0 {
			return plan
		}
	}
}

func (run *rolloutRun) stored() *v1alpha1.Rollout { return get[*v1alpha1.Rollout](run.store, run.name) }

func (run *rolloutRun) status() *v1alpha1.RolloutStatus { return &run.stored().Status }

func (run *rolloutRun) hasEnded() bool { return run.status().Phase.Ended() }

// reconcile is one step of the controller. With faults its cache may lag, it may crash, and others may get in between.
func (run *rolloutRun) reconcile(faults bool) {
	run.cache.catchUp(faults)
	if run.status().Outcome == nil {
		run.decidedWithLag = run.cache.isBehind
		run.decidedFromMix = run.cache.isMixed
	}
	executor := run.newExecutor(faults && run.chance(20))
	if faults {
		executor.meanwhile = run.meanwhile
	}
	cached, isCached := run.cache.find(run.stored()).(*v1alpha1.Rollout)
	if isCached && !cached.Status.Phase.Ended() {
		step := func() error { return run.step(context.Background(), shallow(cached), executor) }
		run.must(run.cache.unlessIdle(step))
	}
}

// step keeps to the order of reads and writes in k8s/controller/rollout. It does not wait for the cache to show its
// own writes, because safety must not depend on that.
func (run *rolloutRun) step(ctx context.Context, r *v1alpha1.Rollout, executor *executor) error {
	snapshot, step, err := run.decideFromCache(ctx, r)
	if err != nil {
		return err
	}
	hasNews := !reflect.DeepEqual(&r.Status, &step.Status)
	if hasNews {
		if err := run.writeStatus(ctx, r, &step.Status, executor); err != nil {
			return err
		}
	}
	if snapshot.Plan(step.Action) == nil {
		return nil
	}
	if !hasNews {
		if _, err := run.store.current(r, write.SameVersion); err != nil {
			return err
		}
	}
	return driver.Apply(ctx, run.store, executor, snapshot, step.Action)
}

func (run *rolloutRun) decideFromCache(
	ctx context.Context, r *v1alpha1.Rollout,
) (driver.Snapshot, rollout.Step, error) {
	from := read.Cached(run.cache)
	if r.Status.Claim == nil || r.Status.Outcome != nil {
		from = from.WithLiveTarget(run.store)
	}
	snapshot, step, err := run.decideFrom(ctx, from, r)
	if err != nil || !rollout.TurnsBad(&r.Status, &step.Status) {
		return snapshot, step, err
	}
	return run.decideFrom(ctx, read.Live(run.store), r)
}

func (run *rolloutRun) decideFrom(
	ctx context.Context, from read.Source, r *v1alpha1.Rollout,
) (driver.Snapshot, rollout.Step, error) {
	snapshot, err := drivers.Load(ctx, from, r, run.store.now)
	if err != nil {
		return nil, rollout.Step{}, err
	}
	terms, err := drivers.LoadTerms(ctx, run.cache, r, systemNamespace)
	if err != nil {
		return nil, rollout.Step{}, err
	}
	drivers.NoteTerms(snapshot, terms)
	if err := drivers.NoteSuccessor(ctx, run.cache, snapshot); err != nil {
		return nil, rollout.Step{}, err
	}
	return snapshot, run.decide(r, snapshot.Observe(), run.store.now), nil
}

// writeStatus leaves the status in r too, where the drivers read it.
func (run *rolloutRun) writeStatus(
	ctx context.Context, r *v1alpha1.Rollout, status *v1alpha1.RolloutStatus, executor *executor,
) error {
	before := shallow(r)
	r.Status = *status
	if err := executor.Do(ctx, write.PatchStatus{Before: before, After: r}).Err; err != nil {
		return err
	}
	run.checkGates(&before.Status, status)
	if run.ruled != nil {
		run.ruled.checkRules(&before.Status, status)
	}
	if hasSucceeded(status) && run.aborted {
		run.fail("it succeeded after an abort")
	}
	run.checkTarget(status)
	return nil
}

func hasSucceeded(status *v1alpha1.RolloutStatus) bool {
	return status.Outcome != nil && status.Outcome.Phase == v1alpha1.PhaseSucceeded
}

// checkGates requires that no batch passes without its approval and its bake.
func (run *rolloutRun) checkGates(before, after *v1alpha1.RolloutStatus) {
	now := run.store.now
	hadPods := false
	for i := range after.Batches {
		record := &after.Batches[i]
		plan := &run.stored().Spec.Batches[i]
		passed := record.State == v1alpha1.BatchSucceeded
		if _, known := run.arrivedAt[record.Index]; !known && (passed || record.State == v1alpha1.BatchWaiting) {
			run.arrivedAt[record.Index] = now
		}
		hadPods = hadPods || record.SizeAtStart > 0
		passedEarlier := i < len(before.Batches) && before.Batches[i].State == v1alpha1.BatchSucceeded
		switch {
		case !passed || passedEarlier || run.promoted || !hadPods:
		case plan.Pause && !run.approvedGates[record.Index]:
			run.fail("batch %d passed without approval", i)
		case now.Sub(run.arrivedAt[record.Index]) < time.Duration(plan.BakeSeconds)*time.Second:
			run.fail("batch %d passed without its bake", i)
		}
	}
}

func hasHold(target client.Object) bool {
	return target.GetAnnotations()[v1alpha1.AnnotationHold] != ""
}

// checkUnmarked requires that a target has nothing left of a hold.
func (run *rolloutRun) checkUnmarked(target client.Object) {
	_, hasLabel := target.GetLabels()[v1alpha1.LabelHold]
	_, hasHolder := target.GetAnnotations()[v1alpha1.AnnotationHeldBy]
	if hasLabel || hasHold(target) || hasHolder {
		run.fail("it is %s, and its target still has a mark", run.status().Phase)
	}
}

// approved returns how many new pods the stored status allows at a size.
func (run *rolloutRun) approved(size int32) int32 {
	isPending := func(record v1alpha1.BatchStatus) bool { return record.State == v1alpha1.BatchPending }
	started := slices.DeleteFunc(slices.Clone(run.status().Batches), isPending)
	if len(started) == 0 {
		return 0
	}
	batch.SetTargets(started, size)
	return started[len(started)-1].TargetReplicas
}

func (run *rolloutRun) command(action v1alpha1.Action) {
	if run.ruled != nil {
		run.ruled.commandByAnyone(action)
		return
	}
	r := run.stored().DeepCopy()
	shown := rollout.Preview(r, nil, run.store.now)
	added, _ := rollout.AddCommand(r, v1alpha1.Command{Action: action}, run.store.now)
	if !added {
		return // The command does not fit the rollout's state.
	}
	run.store.update(r)
	switch {
	case action == v1alpha1.ActionAbort:
		run.aborted = true
	case action == v1alpha1.ActionPromote:
		run.promoted = true
	case action == v1alpha1.ActionResume && shown.Reason == v1alpha1.ReasonAwaitingApproval:
		run.approvedGates[shown.CurrentBatch] = true
	}
}

// resize replaces the batches that are still to come, and sometimes the current one.
func (run *rolloutRun) resize() {
	if run.ruled != nil {
		run.ruled.resizeByAnyone()
		return
	}
	r := run.stored().DeepCopy()
	kept := min(len(r.Spec.Batches), int(r.Status.CurrentBatch)+run.random.IntN(2))
	changed, _ := rollout.Resize(r, run.randomBatches(r.Spec.Batches[:kept]), "someone", run.store.now)
	if changed {
		run.store.update(r)
	}
}

// randomCommand is one thing that a person may do to a rollout.
func (run *rolloutRun) randomCommand() {
	switch n := run.random.IntN(22); {
	case n < 12:
		run.command(pick(run.world, v1alpha1.ActionResume, v1alpha1.ActionResume, v1alpha1.ActionRetry))
	case n < 16:
		run.command(v1alpha1.ActionPause)
	case n < 21:
		run.resize()
	default:
		run.command(pick(run.world, v1alpha1.ActionAbort, v1alpha1.ActionAbort, v1alpha1.ActionPromote))
	}
}

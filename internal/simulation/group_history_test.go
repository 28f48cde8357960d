package simulation

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/group"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/batch"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// memberDecider is rollout.DecideMember, unless a bug is planted.
type memberDecider func(*v1alpha1.Rollout, *v1alpha1.RolloutGroup, *rollout.Observation, time.Time) rollout.Step

// groupHistory is one group. Each member is the history of a workload in a cluster of its own, so all that is checked
// for a rollout's writes is checked for a member's.
type groupHistory struct {
	*world
	members []*workloadHistory
	decide  memberDecider
	// stored is the group, which is replaced and never changed. cached is what the controller has seen of it.
	stored, cached *v1alpha1.RolloutGroup
	// caches are the group controller's, one for each member.
	caches []*cache

	// What people have asked for is kept apart from the status that it is checked against.
	aborted, promoted bool
	approvedGates     map[int32]bool
}

func newGroupHistory(seed uint64, decide memberDecider) *groupHistory {
	h := &groupHistory{world: newWorld(seed), decide: decide, approvedGates: map[int32]bool{}}
	g := &v1alpha1.RolloutGroup{}
	g.Namespace, g.Name, g.UID, g.Generation = namespace, "release", "group", 1
	g.Spec.ProgressDeadlineSeconds = 60
	g.Spec.OnFailure = pick(h.world, v1alpha1.OnFailurePause, v1alpha1.OnFailureRollback)
	for i := range uint64(2 + h.random.IntN(3)) {
		// These seeds give small workloads.
		member := newWorkloadHistory(seed*100+i, pick(h.world, newDeploymentTarget, newStatefulSetTarget))
		h.members = append(h.members, member)
		h.caches = append(h.caches, member.newCache())
		g.Spec.Members = append(g.Spec.Members, v1alpha1.GroupMember{
			Name:   fmt.Sprint("m", i),
			Target: v1alpha1.Target{Kind: member.target.kind(), Name: workloadName},
			Images: map[string]string{"app": newImage},
		})
	}
	g.Spec.Batches = h.randomBatches(g, nil)
	h.stored, h.cached = g, g
	return h
}

// randomBatches returns a valid plan that begins with the given batches.
func (h *groupHistory) randomBatches(g *v1alpha1.RolloutGroup, kept []v1alpha1.GroupBatch) []v1alpha1.GroupBatch {
	for {
		plan := slices.Clone(kept)
		for range h.random.IntN(4) {
			next := v1alpha1.GroupBatch{
				Members:     map[string]intstr.IntOrString{},
				Pause:       h.chance(40),
				BakeSeconds: pick[int32](h.world, 0, 0, 5),
			}
			for range 1 + h.random.IntN(len(g.Spec.Members)) {
				next.Members[pick(h.world, g.Spec.Members...).Name] = pick(h.world,
					intstr.FromInt32(1+h.random.Int32N(4)), batch.Percent(1+h.random.IntN(100)), batch.Percent(100))
			}
			plan = append(plan, next)
		}
		plan = v1alpha1.DefaultGroupBatches(g.Spec.Members, plan)
		if len(v1alpha1.ValidateGroupBatches(g.Spec.Members, plan)) == 0 {
			return plan
		}
	}
}

func (h *groupHistory) now() time.Time { return h.members[0].store.now }

func (h *groupHistory) firstBroken() error {
	for i, member := range h.members {
		if err := member.firstBroken(); err != nil {
			return fmt.Errorf("member %d, a %s: %w", i, member.target.kind(), err)
		}
	}
	return h.world.firstBroken()
}

func (h *groupHistory) goesOn() bool { return h.firstBroken() == nil && !h.stored.Status.Phase.Ended() }

// reconcileGroup keeps to the order of reads and writes in k8s/controller/rollout. With faults its caches may lag, and
// it may crash between any two writes.
func (h *groupHistory) reconcileGroup(faults bool) {
	if !faults || h.chance(70) {
		h.cached = h.stored
	}
	g := h.cached
	seen := h.observe(g, faults, false)
	step := rollout.DecideGroup(g, seen, h.now())
	if rollout.NeedsConfirming(&g.Status, &step.Status, seen) {
		step = rollout.DecideGroup(g, h.observe(g, faults, true), h.now())
	}
	if g != h.stored || (faults && h.chance(10)) {
		return
	}
	if !reflect.DeepEqual(&g.Status, &step.Status) {
		h.stored = shallow(g)
		h.stored.Status = step.Status
		if *traceFlag {
			fmt.Println("group:", step.Status.Phase, step.Status.Message)
		}
		h.checkStatus(&g.Status, &step.Status)
	}
	for _, r := range step.Create {
		if faults && h.chance(20) {
			return
		}
		h.create(group.IndexOf(g, r), r)
	}
}

func (h *groupHistory) observe(g *v1alpha1.RolloutGroup, lags, isLive bool) *rollout.GroupObservation {
	seen := &rollout.GroupObservation{}
	for i, member := range h.members {
		from := read.Live(member.store)
		if !isLive {
			h.caches[i].catchUp(lags)
			from = read.Cached(h.caches[i])
		}
		rollouts, err := drivers.MemberRollouts(context.Background(), from.Targets, g)
		h.must(err)
		one := rollout.Member{Rollout: rollouts[i]}
		if g.Status.Outcome == nil && one.Rollout.Status.Outcome == nil {
			snapshot, err := drivers.Load(context.Background(), from, one.Rollout, h.now())
			h.must(err)
			one.Seen = snapshot.Observe()
		}
		seen.Members = append(seen.Members, one)
	}
	return seen
}

func (h *groupHistory) create(index int, r *v1alpha1.Rollout) {
	member := h.members[index]
	if member.run != nil {
		return // It exists already.
	}
	member.run = member.createRollout(r, func(status *v1alpha1.RolloutStatus) {
		member.checkStatus(status)
		h.checkMember(index, status)
	})
	member.run.promoted = true // Its gates are the group's, and are checked there.
	member.run.meanwhile = member.getInBetween
	member.run.decide = func(r *v1alpha1.Rollout, seen *rollout.Observation, now time.Time) rollout.Step {
		if r.Status.Outcome == nil && group.WithPlan(h.cached, index, r) != nil {
			return rollout.Step{Status: r.Status}
		}
		step := h.decide(r, h.cached, seen, now)
		if h.cached != h.stored {
			step.Action = rollout.Action{Verb: rollout.Wait} // The controller confirms the group before it writes.
		}
		return step
	}
	member.store.watchers = append(member.store.watchers, member.target.checkWrite)
}

func (h *groupHistory) reconcileMember(index int, faults bool) {
	member := h.members[index]
	if member.run == nil {
		return
	}
	r := member.run.stored()
	if edited := group.WithPlan(h.stored, index, r); edited != nil && r.Status.Outcome == nil && h.cached == h.stored {
		member.store.update(edited)
	}
	member.run.cache.idleAt = moment{} // The group may have changed, which is not in the member's store.
	member.run.reconcile(faults)
}

// edit is a person's change to the group's spec.
func (h *groupHistory) edit(change func(g *v1alpha1.RolloutGroup, standIn *v1alpha1.Rollout) (changed bool)) bool {
	g := h.stored.DeepCopy()
	standIn := group.AsRollout(g)
	if !change(g, standIn) {
		return false
	}
	group.CopyRequests(standIn, g)
	g.Generation++
	h.stored = g
	return true
}

func (h *groupHistory) command(action v1alpha1.Action) {
	shown := rollout.Preview(group.AsRollout(h.stored), nil, h.now())
	added := h.edit(func(_ *v1alpha1.RolloutGroup, standIn *v1alpha1.Rollout) bool {
		added, _ := rollout.AddCommand(standIn, v1alpha1.Command{Action: action}, h.now())
		return added
	})
	switch {
	case !added:
	case action == v1alpha1.ActionAbort:
		h.aborted = true
	case action == v1alpha1.ActionPromote:
		h.promoted = true
	case action == v1alpha1.ActionResume && shown.Reason == v1alpha1.ReasonAwaitingApproval:
		h.approvedGates[shown.CurrentBatch] = true
	}
}

func (h *groupHistory) resize() {
	h.edit(func(g *v1alpha1.RolloutGroup, standIn *v1alpha1.Rollout) bool {
		kept := min(len(g.Spec.Batches), int(g.Status.CurrentBatch)+h.random.IntN(2))
		g.Spec.Batches = h.randomBatches(g, g.Spec.Batches[:kept])
		changed, _ := rollout.Resize(standIn, group.Batches(g.Spec.Batches), "someone", h.now())
		return changed
	})
}

func (h *groupHistory) tickAll() {
	for _, member := range h.members {
		member.tick()
	}
}

// step is one random event.
func (h *groupHistory) step() {
	index := h.random.IntN(len(h.members))
	member := h.members[index]
	switch n := h.random.IntN(1000); {
	case n < 100:
		h.reconcileGroup(true)
	case n < 450:
		h.reconcileMember(index, true)
	case n < 930:
		member.target.sync(true)
	case n < 970:
		h.tickAll()
	case n < 982:
		h.command(pick(h.world, v1alpha1.ActionResume, v1alpha1.ActionResume, v1alpha1.ActionRetry))
	case n < 985:
		h.command(v1alpha1.ActionPause)
	case n < 991:
		h.resize()
	case n < 992:
		h.command(pick(h.world, v1alpha1.ActionAbort, v1alpha1.ActionPromote))
	case member.calm || member.run == nil:
	case n < 996:
		member.scale()
	case h.chance(80):
		member.failPod()
	default:
		member.interfere()
	}
}

// finish lets everything run without faults, and answers each wait as a person would.
func (h *groupHistory) finish() {
	isBroken := func(m *workloadHistory) bool { return !m.isHealthy() || m.pinsImagesMidway }
	for round := 0; h.goesOn(); round++ {
		if round > 5000 {
			h.fail("it never ends: %s", h.stored.Status.Message)
		}
		h.reconcileGroup(false)
		for i, member := range h.members {
			h.reconcileMember(i, false)
			for range 4 {
				member.target.sync(false)
			}
			if member.target.size() == 0 && member.everScaled && h.chance(10) {
				member.scale()
			}
		}
		h.tickAll()
		switch status := &h.stored.Status; {
		case status.Phase != v1alpha1.PhasePaused:
		case status.Failure != nil && slices.ContainsFunc(h.members, isBroken):
			h.command(v1alpha1.ActionAbort)
		case status.Failure != nil:
			h.command(v1alpha1.ActionRetry)
		default:
			h.command(v1alpha1.ActionResume)
		}
	}
}

func groupHistories(decide memberDecider) history {
	return func(seed uint64, ended ends) error {
		h := newGroupHistory(seed, decide)
		for range h.random.IntN(1500) {
			if h.goesOn() {
				h.step()
			}
		}
		h.finish()
		if h.firstBroken() == nil {
			h.checkEnd()
		}
		ended[h.stored.Status.Phase]++
		return h.firstBroken()
	}
}

package deployment

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"tidegate.dev/tidegate/internal/driver/route"
	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/internal/traffic"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/batch"
	plan "tidegate.dev/tidegate/k8s/plan/deployment"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// GatherRoute implements workload.Router.
func (m *mechanism) GatherRoute(ctx context.Context, from read.Source, names *v1alpha1.Traffic) (err error) {
	m.route, err = route.Gather(ctx, from, m.snapshot.Rollout, names)
	if err != nil {
		return err
	}
	found := m.routedWorkload()
	if m.snapshot.Object == nil {
		found.Sets, err = route.GatherOrphans(ctx, from, m.snapshot.Rollout)
	}
	m.route.Observe(found)
	m.snapshot.Seen.Traffic = &m.route.State
	return err
}

// CheckRoute implements workload.Router.
func (m *mechanism) CheckRoute(ctx context.Context, from read.Source, names *v1alpha1.Traffic) error {
	s := m.snapshot
	found := m.routedWorkload()
	if unfit := found.Capacity.CheckPlan(s.Rollout.Spec.Batches, 0); unfit != nil {
		s.RefuseTraffic(unfit)
		return nil
	}
	if from.Uncached == nil {
		return nil
	}
	why, err := route.Check(ctx, from.Uncached, s.Rollout, names, found)
	if why != "" {
		s.RefuseTraffic(&traffic.Unfit{Field: "traffic", Why: why})
	}
	return err
}

func (m *mechanism) routedWorkload() route.Workload {
	s := m.snapshot
	if s.Object == nil {
		return route.Workload{}
	}
	var unready int32
	if hold := s.HoldInPlace(); hold != nil {
		unready = hold.Unready
	}
	budget := batch.NewBudget(m.state.Surge, m.state.Unavailable, m.state.Size)
	found := route.Workload{Deployment: m.deployment(), Capacity: traffic.NewCapacity(m.state.Size, budget, unready)}
	for _, template := range []*corev1.PodTemplateSpec{s.Previous, s.Next} {
		if template != nil {
			found.Templates = append(found.Templates, template)
		}
	}
	for _, set := range m.owned {
		found.Sets = append(
			found.Sets,
			route.ReplicaSet{ReplicaSet: set.ReplicaSet, Role: m.roleOf(set), Ready: set.ready},
		)
	}
	return found
}

func (m *mechanism) roleOf(set *ownedSet) traffic.Role {
	switch set.side {
	case &m.state.New:
		return traffic.New
	case &m.state.Stray:
		return traffic.Stray
	}
	return traffic.Stable
}

// CheckPlan implements workload.Routable.
func (o object) CheckPlan(spec *v1alpha1.RolloutSpec, own *workload.Borrowed, from int) *traffic.Unfit {
	surge, unavailable := resolveBudgets(spec.MaxSurge, spec.MaxUnavailable, own.Strategy)
	size := *o.Spec.Replicas
	return traffic.NewCapacity(size, batch.NewBudget(surge, unavailable, size), 0).CheckPlan(spec.Batches, from)
}

// nextRouted is next for a rollout with traffic. Requests go first, and pods follow.
func (m *mechanism) nextRouted(action rollout.Action) (write.Write, plan.Move) {
	step := *action.Traffic
	if m.state.IsRollingBack() {
		// Kubernetes has been left to take every pod back, as at size 0.
		step.Goal = traffic.Goal{Old: m.state.Size, Back: true}
	}
	if shift := m.route.Shift(step); shift != nil {
		return shift, plan.Move{}
	}
	if keep := m.KeepLastPods(); keep != nil {
		return keep, plan.Move{}
	}
	routing := m.routing(step)
	move := plan.NextRouted(&m.state, action, routing)
	// Neither a pause nor an empty Deployment must wait for a Service that cannot be made.
	isUrgent := move.Steer != nil && (!routing.MayMove || action.Verb == rollout.Withdraw)
	if prepare := m.route.Prepare(step); prepare != nil && !isUrgent {
		return prepare, plan.Move{}
	}
	return nil, move
}

func (m *mechanism) routing(step traffic.Step) plan.Routing {
	state := &m.route.State
	routing := plan.Routing{Step: step, MayMove: state.MayMovePods(step), LeastOld: state.LeastOld(step.Goal)}
	floors := map[traffic.Role]*int32{
		traffic.New:    &routing.NewFloor,
		traffic.Stable: &routing.OldFloor,
		traffic.Stray:  &routing.StrayFloor,
	}
	for _, set := range m.owned {
		*floors[m.roleOf(set)] += m.floorOf(set)
	}
	routing.GuardedOldest = m.guardedOldest()
	return routing
}

// guardedOldest is 0 until Kubernetes has passed a new size on, for which it shrinks every ReplicaSet.
func (m *mechanism) guardedOldest() int32 {
	if len(m.leaving) < 2 {
		return 0
	}
	oldest := slices.MinFunc(m.leaving, oldestFirst)
	isUnscaled := func(set *appsv1.ReplicaSet) bool { return !m.isScaled(set) }
	if oldest.Labels[v1alpha1.LabelTraffic] == "" || slices.ContainsFunc(m.leaving, isUnscaled) {
		return 0
	}
	return *oldest.Spec.Replicas
}

// oldestFirst is Kubernetes' order of ReplicaSets.
func oldestFirst(a, b *appsv1.ReplicaSet) int {
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
}

// floorOf returns how many pods a ReplicaSet must keep for its requests.
func (m *mechanism) floorOf(set *ownedSet) int32 {
	if m.route == nil {
		return 0
	}
	return min(*set.Spec.Replicas, m.route.State.Floor(read.RevisionLabel(set.ReplicaSet)))
}

// KeepLastPods implements workload.Router.
func (m *mechanism) KeepLastPods() write.Write {
	if move := m.state.KeepLastPods(); move.Steer != nil && m.guardStopsScaling() {
		return m.steer(*move.Steer)
	}
	return nil
}

// guardStopsScaling reports whether all that Kubernetes has left to do for a scale-in is to empty a guarded ReplicaSet.
// It scales each in proportion, the largest first, and takes what rounding leaves over from that one.
func (m *mechanism) guardStopsScaling() bool {
	state := &m.state
	allowed := state.Size + batch.RoundUp(state.MaxSurge, state.Size)
	if m.roundingEmptiesGuarded(allowed) {
		return true
	}
	var total int32
	hasGuarded := false
	for _, set := range m.replicaSets() {
		want := *set.Spec.Replicas
		total += want
		if want == 0 || m.isScaled(set) {
			continue
		}
		if want > 1 && shareAfterScaling(set, allowed) > 0 {
			return false
		}
		hasGuarded = hasGuarded || set.Labels[v1alpha1.LabelTraffic] != ""
	}
	return hasGuarded && state.Size > 0 && total > allowed
}

// roundingEmptiesGuarded reports whether the largest ReplicaSet is guarded, and the others' shares leave it no pod.
//
// Each share goes by the total that was allowed when that ReplicaSet was last resized. As blue-green ends, 10 old pods
// may be "10 of 11" beside 11 new ones. A scale-in to 5 then gives the old ones all 5 places.
func (m *mechanism) roundingEmptiesGuarded(allowed int32) bool {
	// A ReplicaSet in place that is below the size would grow into a raised maxSurge.
	if m.state.Size == 0 || m.arriving == nil || *m.arriving.Spec.Replicas < m.state.Size {
		return false
	}
	sets := m.replicaSets()
	slices.SortFunc(sets, func(a, b *appsv1.ReplicaSet) int {
		return cmp.Or(cmp.Compare(*b.Spec.Replicas, *a.Spec.Replicas), oldestFirst(a, b))
	})
	var others int32
	for _, set := range sets[1:] {
		others += min(*set.Spec.Replicas, shareAfterScaling(set, allowed))
	}
	largest := sets[0]
	return others >= allowed && largest.Labels[v1alpha1.LabelTraffic] != "" && !m.isScaled(largest)
}

// shareAfterScaling returns a ReplicaSet's part of the pods that its Deployment now allows.
func shareAfterScaling(set *appsv1.ReplicaSet, allowed int32) int32 {
	allowedBefore, _ := strconv.Atoi(set.Annotations[read.AnnotationMaxReplicas])
	return int32(math.Round(float64(*set.Spec.Replicas) * float64(allowed) / float64(max(1, allowedBefore))))
}

// ReturnRoute implements workload.Router.
func (m *mechanism) ReturnRoute(step traffic.Step) (_ write.Write, isDone bool) {
	if restore := m.route.Restore(); restore != nil {
		return restore, false
	}
	isDrained := m.route.State.IsDrained(step)
	if step.MustDrainFirst && !isDrained {
		return nil, false
	}
	if unguard := m.route.Unguard(); unguard != nil {
		return unguard, false
	}
	if m.snapshot.Hold != nil || !isDrained {
		return nil, true
	}
	return m.route.DeleteService(), true
}

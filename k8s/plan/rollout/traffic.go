package rollout

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/internal/traffic"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

const (
	// confirmPatience is how long a gateway may take to confirm a route before the status names it as in the way.
	confirmPatience = 10 * time.Second
	// drainsPerStep is how many drains can lie between two bits of a batch's progress: one for listing a revision, one
	// for its weight, and one from before the rollout or at its end.
	drainsPerStep = 3
)

// watchRoute records how far the gateway has followed the route, which starts the clock of the drain.
func (d *decision) watchRoute() {
	seen := d.seen.Traffic
	if seen == nil {
		return
	}
	now := metav1.MicroTime{Time: d.now}
	record := d.Status.Traffic
	if record == nil {
		record = &v1alpha1.TrafficStatus{Traffic: seen.Traffic, ShiftedAt: now}
		d.Status.Traffic = record
	}
	if record.Shift != seen.Split.Shift {
		record.Shift = seen.Split.Shift
		record.ShiftedAt = now
		record.ConfirmedAt = nil
		record.EmptiedAt = nil
	}
	record.Diverted = record.Diverted || seen.Split.Diverted
	if record.ConfirmedAt == nil && seen.Unconfirmed == "" {
		record.ConfirmedAt = &now
		d.noteWeight()
	} else if record.ConfirmedAt != nil && seen.Split.IsPinned() {
		d.noteWeight() // A cache may have lacked the new revision at first.
	}
	if why := d.whyRouteIsInTheWay(); why != "" {
		blocked := *d.seen
		blocked.Blocked = cmp.Or(blocked.Blocked, why)
		d.seen = &blocked
	}
}

// noteWeight records a split that has been confirmed. Where that is not pinned, requests go by the ready pods.
func (d *decision) noteWeight() {
	seen := d.seen
	record := d.Status.Traffic
	backend := seen.Traffic.NewBackend()
	record.Weight = backend.Weight
	record.Matching = backend.Matched
	if !seen.Traffic.Split.IsPinned() && seen.Ready > 0 {
		record.Weight = 100 * seen.UpdatedReady / seen.Ready
	}
}

func (d *decision) whyRouteIsInTheWay() string {
	seen := d.seen.Traffic
	record := d.Status.Traffic
	goesForward := d.Status.Rollback == nil && d.Status.Outcome == nil
	switch {
	case goesForward && seen.Fault != "":
		return seen.Fault
	case record.ConfirmedAt == nil && !d.now.Before(record.ShiftedAt.Add(confirmPatience)):
		return seen.Unconfirmed
	}
	return ""
}

// drainEnd is zero until the gateway has confirmed the route.
func (d *decision) drainEnd() time.Time {
	record := d.Status.Traffic
	if record.ConfirmedAt == nil {
		return time.Time{}
	}
	return record.ConfirmedAt.Add(seconds(record.DrainSeconds))
}

// trafficStep adds to a goal how far the route has drained.
func (d *decision) trafficStep(goal traffic.Goal) traffic.Step {
	end := d.drainEnd()
	return traffic.Step{Goal: goal, Drained: !end.IsZero() && !d.now.Before(end), Shift: d.Status.Traffic.Shift}
}

// batchStep returns what the started batches ask of pods and requests.
func (d *decision) batchStep() traffic.Step {
	status := &d.Status
	started := status.Batches[:status.CurrentBatch+1]
	if current(status).State == v1alpha1.BatchPending {
		started = started[:status.CurrentBatch]
	}
	isEnd := len(started) == len(status.Batches) && d.nextGate() == ""
	goal := d.seen.Traffic.GoalOf(d.spec.Batches, started, isEnd)
	goal.Still = d.seen.Traffic.Fault != ""
	return d.trafficStep(goal)
}

// hasShifted is hasArrived for a rollout with traffic.
func (d *decision) hasShifted(gate v1alpha1.Gate) bool {
	step := d.batchStep()
	seen := *d.seen
	// The old pods that the goal keeps count as gone.
	seen.Size = step.New + step.Old
	arrived := hasArrived(&seen, step.New, gate, !d.isLastBatch()) && seen.Traffic.WhyNotReached(step) == ""
	if gate == "" && d.isLastBatch() {
		return d.mayUnpin(arrived, traffic.New)
	}
	return arrived
}

// mayUnpin reports whether one revision has been alone for a drain. Until then the gateway may take the others' pods
// for endpoints of the user's own Service, to which the hand-back sends every request.
func (d *decision) mayUnpin(isAlone bool, role traffic.Role) bool {
	if d.seen.Traffic == nil || !d.seen.Traffic.Split.IsPinned() {
		return isAlone
	}
	record := d.Status.Traffic
	isOthersEndpoint := func(r traffic.Revision) bool { return r.Role != role && r.Endpoints == traffic.ReadyEndpoints }
	if !isAlone || slices.ContainsFunc(d.seen.Traffic.Revisions, isOthersEndpoint) {
		record.EmptiedAt = nil
		return false
	}
	record.EmptiedAt = cmp.Or(record.EmptiedAt, &metav1.MicroTime{Time: d.now})
	end := record.EmptiedAt.Add(seconds(record.DrainSeconds))
	d.wake(end)
	return !d.now.Before(end)
}

// whyNotShifted says why a batch with traffic does not move, if the route is the cause.
func (d *decision) whyNotShifted() string {
	if d.seen.Traffic == nil {
		return ""
	}
	step := d.batchStep()
	podsAreShort := d.seen.UpdatedReady < step.New && d.seen.Traffic.MayMovePods(step)
	if why := d.seen.Traffic.WhyNotReached(step); !podsAreShort {
		return why
	}
	return ""
}

// awaitsGateway is true while requests may still go by a split that the route no longer has.
func (d *decision) awaitsGateway() bool {
	return d.seen.Traffic != nil && d.Status.Traffic.Diverted && d.Status.Traffic.ConfirmedAt == nil
}

// drainAllowance is the time for drains that a deadline does not count.
func (d *decision) drainAllowance() time.Duration {
	if d.seen.Traffic == nil {
		return 0
	}
	return drainsPerStep * seconds(d.Status.Traffic.DrainSeconds)
}

// steerTraffic adds to the action what it asks of the route, and wakes the rollout for the route's timers.
func (d *decision) steerTraffic() {
	seen := d.seen.Traffic
	if seen == nil || d.Status.FinishedAt != nil {
		return
	}
	var step traffic.Step
	switch d.Action.Verb {
	case Advance, Hold:
		step = d.batchStep()
		step.Still = step.Still || d.Action.Verb == Hold
		step.ReplacesStrays = d.Status.Promoted
		d.Action.Replicas = step.New
	case Release:
		step = d.releaseStep()
	default:
		step = d.trafficStep(traffic.Goal{Old: seen.Size, Back: true})
	}
	d.Action.Traffic = &step
	for _, at := range []time.Time{d.drainEnd(), d.Status.Traffic.ShiftedAt.Add(confirmPatience)} {
		if at.After(d.now) {
			d.wake(at)
		}
	}
}

// releaseStep takes a route that has been handed back for drained once the deadline has passed too: its gateway may be
// gone for good.
func (d *decision) releaseStep() traffic.Step {
	record := d.Status.Traffic
	step := d.trafficStep(traffic.Goal{Back: true})
	if record.ConfirmedAt == nil {
		due := record.ShiftedAt.Add(d.deadline())
		step.Drained = !d.now.Before(due)
		d.wake(due)
	}
	if d.Status.Outcome.Phase == v1alpha1.PhaseFailed {
		// Kubernetes then goes on by itself, and may take any pod. And the Services may have been another rollout's.
		step.MustDrainFirst = record.Diverted
	} else {
		step.Drained = step.Drained || !record.Diverted
	}
	return step
}

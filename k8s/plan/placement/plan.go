package placement

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/batch"
	"tidegate.dev/tidegate/k8s/plan/internal/wake"
)

// grace is how long a cluster that has been available must be unready before it goes ahead of its
// turn. Without it, a scale-out there would make it the canary.
const grace = 30 * time.Second

// Step is one decision. Its writes are safe in any order and in any part.
type Step struct {
	// Write has bindings to store. One without a UID is new.
	Write []*v1alpha1.Binding
	// Release has bindings to delete. What they list stays in the member.
	Release []*v1alpha1.Binding
	Status  v1alpha1.PlacementStatus
	WakeAt  time.Time
}

// Idle reports whether the step changes no binding.
func (s *Step) Idle() bool { return len(s.Write)+len(s.Release) == 0 }

type decision struct {
	*Fleet
	Step
	chosen, leaving []*seat
	// emptied has the clusters whose bindings only list what is kept there.
	emptied               []*seat
	maxUnavailable, surge int
	trials                trials
}

func (f *Fleet) newDecision() *decision {
	d := &decision{Fleet: f}
	seats, stranded := f.seats()
	d.Release = stranded
	for _, s := range seats {
		switch {
		case s.chosen:
			d.chosen = append(d.chosen, s)
		case f.onlyListsKept(s):
			d.emptied = append(d.emptied, s)
		default:
			d.leaving = append(d.leaving, s)
		}
	}
	return d
}

// Plan returns the placement's next step. The bindings must be current: each write spends budget that only they show.
func (f *Fleet) Plan() *Step {
	d := f.newDecision()
	faults := Validate(&f.Spec, f.Namespace)
	if len(faults) == 0 || f.DeletionTimestamp != nil {
		d.schedule()
		d.share()
		d.trials = trialsOf(d.chosen)
		d.update()
		d.withdraw(d.bind())
		d.emit()
	}
	d.summarise(faults)
	return &d.Step
}

func (d *decision) schedule() {
	hold, strategy := cmp.Or(d.Hold, &Hold{}), d.Strategy()
	size := int32(len(d.chosen))
	d.maxUnavailable = int(max(1, batch.RoundDown(*cmp.Or(hold.MaxUnavailable, strategy.MaxUnavailable), size)))
	d.surge = int(batch.RoundUp(*cmp.Or(hold.MaxSurge, strategy.MaxSurge), size))
	for _, s := range d.chosen {
		if s.spec.State == v1alpha1.BindingBound && s.Unreachable && !s.Sent {
			// Left assigned, it would take the change on its return, outside the budget.
			s.spec.Assignment = s.stored.Status.Sent
		}
		if s.spec.State = v1alpha1.BindingBound; s.spec.Revision == "" {
			s.spec.State = v1alpha1.BindingScheduled
		}
	}
	for _, s := range slices.Concat(d.leaving, d.emptied) {
		if s.spec.State = v1alpha1.BindingUnscheduled; hold.Reverted && s.spec.Revision == d.Next.Hash {
			s.spec.Assignment = d.Stable.For(s.cluster)
		}
	}
}

// share says which revision each chosen cluster is due. Those that have a rollout's keep it, and the first in order make up the rest.
func (d *decision) share() {
	var has, lacks []*seat
	for _, s := range d.chosen {
		// The stored spec counts: a take-back may yet lose its race with the apply.
		if s.due = d.Stable.For(s.cluster); d.Hold != nil && s.stored != nil && s.stored.Spec.Revision == d.Next.Hash {
			has = append(has, s)
		} else {
			lacks = append(lacks, s)
		}
	}
	if d.Hold == nil || d.Hold.Reverted {
		return
	}
	hold, size, n := d.Hold, int32(len(d.chosen)), int32(len(has))
	switch {
	case hold.Whole && !hold.Frozen:
		n = size
	case hold.Whole || hold.Size != size:
		// The rollout has yet to work its share out for this many clusters.
	case batch.Spread(size, n, hold.Replicas):
		n = hold.Replicas
	case !hold.Frozen:
		n = max(n, hold.Replicas)
	}
	for _, s := range append(has, lacks...)[:min(max(n, 0), size)] {
		s.due = d.Next.For(s.cluster)
	}
}

// usesBudget is true for a chosen cluster that is not available, unless it is out of reach and the change is not to blame.
func (d *decision) usesBudget(s *seat) bool {
	switch {
	case s.Available:
		return false
	case s.Unreachable && s.spec.State == v1alpha1.BindingScheduled:
		return s.stored != nil && s.stored.Spec.Revision != ""
	case s.Unreachable:
		return !s.Sent || (!s.Proven && s.spec.Equal(s.due))
	case d.Hold != nil && d.Hold.Reverted:
		// An abort does not wait for troubles that are none of its own.
		return !s.Proven && s.spec.State == v1alpha1.BindingBound
	}
	return true
}

// update gives clusters that are in use their due: broken ones at once, the others within the budget.
// One that has been available may only be scaling, so it waits while the change is in doubt elsewhere.
func (d *decision) update() {
	down, passedOver := 0, false
	for _, s := range d.chosen {
		down += rank(d.usesBudget(s))
	}
	give := func(s *seat) {
		down += rank(!d.usesBudget(s))
		s.spec.Assignment, s.Available = s.due, false
		d.trials.open[s.due.Revision]++
	}
	var served []*seat
	for _, s := range d.chosen {
		switch {
		case s.spec.State != v1alpha1.BindingBound || s.spec.Equal(s.due) || s.Unreachable || d.Refused[s.cluster.Name] != "":
		case s.Broken && (!s.Proven || (d.Hold != nil && d.Hold.Reverted)):
			give(s)
		default:
			served = append(served, s)
		}
	}
	for _, s := range served {
		switch overdue := s.Since.Add(grace); {
		case s.Available && down < d.maxUnavailable:
			give(s)
		case !s.Broken || d.trials.inDoubt(s.due, d.maxUnavailable):
			passedOver = true
		case s.Failed || !passedOver || !d.Now.Before(overdue):
			give(s)
		default:
			d.WakeAt = wake.Earliest(d.WakeAt, overdue)
		}
	}
}

// bind starts newcomers while there is room, and returns how many still wait for some.
func (d *decision) bind() (waiting int) {
	room, midway := len(d.chosen)+d.surge, false
	for _, s := range d.chosen {
		midway = midway || (s.spec.State == v1alpha1.BindingBound && !s.spec.Equal(s.due))
		room -= rank(s.spec.State == v1alpha1.BindingBound && !s.Failed && !s.Unreachable)
	}
	for _, s := range d.leaving {
		room -= rank(!s.Broken && !s.Unreachable)
	}
	for _, s := range d.chosen {
		switch {
		case s.spec.State != v1alpha1.BindingScheduled || s.Unreachable || d.Refused[s.cluster.Name] != "":
		case midway && d.trials.inDoubt(s.due, d.maxUnavailable): // It may run the workload already, as when it is registered again.
		case room > 0:
			s.spec.State, s.spec.Assignment, room = v1alpha1.BindingBound, s.due, room-1
		default:
			waiting++
		}
	}
	return waiting
}

// withdraw empties a cluster that is leaving once enough others serve. Only with no surge at all
// does it go first, to make room. Whether it is available itself plays no part: it may serve in part.
func (d *decision) withdraw(waiting int) {
	serving, needed := 0, len(d.chosen)
	for _, s := range slices.Concat(d.chosen, d.leaving) {
		s.Available = s.Available && s.spec.Equal(s.stored.Spec.Assignment)
		serving += rank(s.Available)
		waiting -= rank(!s.chosen && s.spec.Revision == "" && !s.Unreachable && !s.Broken)
	}
	if n := d.Spec.NumberOfClusters; needed == 0 && d.DeletionTimestamp == nil && (n == nil || *n > 0) {
		// A selector that matches nothing is a mistake more often than a wish.
		needed = len(d.leaving) + 1
	}
	for _, s := range d.leaving {
		others := serving - rank(s.Available)
		makesRoom := d.surge == 0 && waiting > 0 && !s.Broken && !s.Unreachable && others >= needed-d.maxUnavailable
		if s.spec.Revision != "" && (len(s.stored.Status.Objects) == 0 || others >= needed || makesRoom) {
			s.spec.Assignment, serving, waiting = v1alpha1.Assignment{}, others, waiting-rank(makesRoom)
		}
	}
}

// emit lists newcomers first, so that a rollout never sees a placement without clusters in between.
func (d *decision) emit() {
	for _, s := range slices.Concat(d.chosen, d.leaving, d.emptied) {
		b := &v1alpha1.Binding{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: d.Namespace,
				Name:      BindingName(d.Name, s.cluster.Name),
				Labels: map[string]string{
					v1alpha1.LabelPlacement: d.Name,
				},
				Finalizers: []string{v1alpha1.PlacementFinalizer},
			},
		}
		owned := s.stored != nil && metav1.IsControlledBy(s.stored, d.Placement)
		hasLeft := !s.chosen && s.stored.Spec.Revision == "" && len(s.stored.Status.Objects) == 0
		s.spec.ApplyStrategy = d.Spec.ApplyStrategy
		switch {
		case d.Refused[s.cluster.Name] != "":
			continue
		case d.DeletionTimestamp != nil && (d.Keep || !owned), hasLeft && !d.onlyListsKept(s):
			d.Release = append(d.Release, s.stored)
			continue
		case owned && equality.Semantic.DeepEqual(s.spec, s.stored.Spec):
			continue
		case s.stored != nil:
			b = s.stored.DeepCopy()
		}
		b.Spec, b.OwnerReferences = s.spec, d.Owner()
		d.Write = append(d.Write, b)
	}
}

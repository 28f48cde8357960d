package placement

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/batch"
)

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

// decision is a Step in the making. Its stages edit the candidates' specs, and emitWrites turns those into writes.
type decision struct {
	*Fleet
	Step
	// chosen has the clusters that should have the objects, and leaving those that no longer should.
	chosen, leaving []*candidate
	// emptied has the clusters whose bindings only list what is kept there.
	emptied []*candidate

	maxUnavailable, maxSurge int
	trials                   trials
}

// Plan returns the placement's next step. The bindings must be current: each write spends budget that only they show.
func (f *Fleet) Plan() *Step {
	d := f.newDecision()
	faults := Validate(&f.Spec, f.Namespace)
	if len(faults) == 0 || f.DeletionTimestamp != nil {
		d.resolveBudgets()
		d.setStates()
		d.setDesired()
		d.trials = trialsOf(d.chosen)
		d.updateBound()
		waiting := d.bindScheduled()
		d.withdrawLeaving(waiting)
		d.emitWrites()
	}
	d.summarise(faults)
	return &d.Step
}

func (f *Fleet) newDecision() *decision {
	d := &decision{Fleet: f}
	d.Release = f.unregisteredBindings()
	for _, c := range f.candidates() {
		switch {
		case c.chosen:
			d.chosen = append(d.chosen, c)
		case f.onlyListsKept(c):
			d.emptied = append(d.emptied, c)
		default:
			d.leaving = append(d.leaving, c)
		}
	}
	return d
}

// resolveBudgets turns the budgets into numbers of clusters. A rollout's own go before the placement's.
func (d *decision) resolveBudgets() {
	hold := cmp.Or(d.Hold, &Hold{})
	strategy := d.Strategy()
	size := int32(len(d.chosen))
	d.maxUnavailable = int(max(1, batch.RoundDown(*cmp.Or(hold.MaxUnavailable, strategy.MaxUnavailable), size)))
	d.maxSurge = int(batch.RoundUp(*cmp.Or(hold.MaxSurge, strategy.MaxSurge), size))
}

// emitWrites lists the chosen clusters first, so that a rollout never sees a placement without clusters in between.
func (d *decision) emitWrites() {
	for _, c := range slices.Concat(d.chosen, d.leaving, d.emptied) {
		c.spec.ApplyStrategy = d.Spec.ApplyStrategy
		owned := c.stored != nil && metav1.IsControlledBy(c.stored, d.Placement)
		leavesObjects := d.DeletionTimestamp != nil && (d.Keep || !owned)
		hasLeft := !c.chosen && c.isEmpty() && !d.onlyListsKept(c)
		switch {
		case d.isRefused(c):
			continue
		case leavesObjects || hasLeft:
			d.Release = append(d.Release, c.stored)
		case !owned || !equality.Semantic.DeepEqual(c.spec, c.stored.Spec):
			d.Write = append(d.Write, d.bindingFor(c))
		}
	}
}

// bindingFor returns a cluster's binding as it is to be stored.
func (d *decision) bindingFor(c *candidate) *v1alpha1.Binding {
	b := c.stored.DeepCopy()
	if b == nil {
		b = &v1alpha1.Binding{ObjectMeta: metav1.ObjectMeta{
			Namespace:  d.Namespace,
			Name:       BindingName(d.Name, c.cluster.Name),
			Labels:     map[string]string{v1alpha1.LabelPlacement: d.Name},
			Finalizers: []string{v1alpha1.PlacementFinalizer},
		}}
	}
	b.Spec = c.spec
	b.OwnerReferences = d.Owner()
	return b
}

// isRefused reports whether the hub refuses to store the cluster's binding.
func (d *decision) isRefused(c *candidate) bool { return d.Refused[c.cluster.Name] != "" }

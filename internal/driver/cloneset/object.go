package cloneset

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/kruise"
	"tidegate.dev/tidegate/k8s/plan/batch"
)

// object implements workload.Object.
type object struct{ *kruise.CloneSet }

func (o object) Unwrap() client.Object             { return o.CloneSet }
func (o object) Template() *corev1.PodTemplateSpec { return &o.Spec.Template }
func (o object) Selector() *metav1.LabelSelector   { return o.Spec.Selector }
func (o object) Replicas() (desired, ready int32)  { return o.Size(), o.Status.ReadyReplicas }
func (o object) BorrowedFields() []string          { return []string{"updateStrategy"} }

func (o object) WhyNoBatches() string {
	switch {
	case o.UpdatePolicy() == kruise.OnDelete:
		return "has the update strategy OnDelete, which cannot go in batches; change it to another"
	case o.Pace().Paused:
		return "is paused; take paused out of its updateStrategy first"
	}
	return ""
}

// AddImpliedVolumes adds a volume for each of the volumeClaimTemplates, as OpenKruise does.
func (o object) AddImpliedVolumes(pod *corev1.PodSpec) {
	workload.AddClaimVolumes(pod, o.Spec.VolumeClaimTemplates)
}

// strategy is the borrowed part of the update strategy, whichever version the CloneSet was read in.
type strategy struct {
	kruise.Pace
	policy string
}

func strategyOf(values *workload.Borrowed) strategy {
	s := strategy{Pace: ptr.Deref(values.Pace, kruise.Pace{}), policy: values.UpdatePolicy}
	s.Paused = values.Paused
	return s
}

func (s strategy) borrowed() workload.Borrowed {
	paused := s.Paused
	s.Paused = false
	return workload.Borrowed{Paused: paused, Pace: &s.Pace, UpdatePolicy: s.policy}
}

// setting is one field of a strategy.
type setting struct {
	name string
	// get returns nil for a field that is unset.
	get  func(*strategy) any
	copy func(into, from *strategy)
}

func settingAt[T comparable](name string, field func(*strategy) *T) setting {
	get := func(s *strategy) any {
		if *field(s) == *new(T) {
			return nil
		}
		return *field(s)
	}
	return setting{name: name, get: get, copy: func(into, from *strategy) { *field(into) = *field(from) }}
}

func (f setting) isSame(a, b *strategy) bool {
	x, y := f.get(a), f.get(b)
	return (x == nil) == (y == nil) && (x == nil || driver.Equal(x, y))
}

const (
	namePaused = "paused"
	namePolicy = "podUpdatePolicy"
)

var settings = []setting{
	settingAt("partition", func(s *strategy) **amount { return &s.Partition }),
	settingAt("maxSurge", func(s *strategy) **amount { return &s.MaxSurge }),
	settingAt("maxUnavailable", func(s *strategy) **amount { return &s.MaxUnavailable }),
	settingAt("priorityStrategy", func(s *strategy) **kruise.Priorities { return &s.Priorities }),
	settingAt(namePaused, func(s *strategy) *bool { return &s.Paused }),
	settingAt(namePolicy, func(s *strategy) *string { return &s.policy }),
}

func (o object) strategy() strategy { return strategy{Pace: o.Pace(), policy: o.UpdatePolicy()} }

// setStrategy leaves what has not changed as it is, since a CloneSet in admission may still lack its defaults.
func (o object) setStrategy(to strategy) {
	if to.policy != o.UpdatePolicy() {
		o.SetUpdatePolicy(to.policy)
	}
	if !driver.Equal(to.Pace, o.Pace()) {
		o.SetPace(to.Pace)
	}
}

func (o object) Borrowed() workload.Borrowed { return o.strategy().borrowed() }

func (o object) SetBorrowed(values workload.Borrowed) {
	if values.Pace != nil {
		o.setStrategy(strategyOf(&values))
	}
}

// park keeps every pod as it is, and has new ones made from the stable revision.
func (o object) park() {
	parked := o.strategy()
	surge, unavailable := parked.budgets()
	budget := batch.NewBudget(surge, unavailable, o.Size())
	// Paused, OpenKruise gives up its surge, and rounds maxUnavailable up as if it had none. With 6 of 7 ready and 3
	// broken strays, 25% would cost a ready pod. A 0 cannot be written, since v1beta1 refuses it.
	roundsUp := budget.Surge > 0 && batch.RoundUp(unavailable, o.Size()) > budget.Unavailable
	if !parked.Paused && roundsUp && budget.Unavailable > 0 {
		parked.MaxUnavailable = new(unavailableFor(amount{}, unavailable, o.Size()))
	}
	parked.Partition = new(everyPod)
	parked.Paused = true
	o.setStrategy(parked)
}

func (o object) IsSteeredBy(hold *workload.Hold) bool {
	live, ours := o.strategy(), strategyOf(hold.Applied)
	return !slices.ContainsFunc(settings, func(f setting) bool {
		return (f.get(&ours) != nil || f.name == namePaused) && !f.isSame(&live, &ours)
	})
}

func (o object) HandBack(hold *workload.Hold) {
	if hold.Original.Pace == nil {
		return
	}
	live, original := o.strategy(), strategyOf(&hold.Original)
	// Without a record of our last write, every value counts as ours.
	ours := strategyOf(cmp.Or(hold.Applied, new(o.Borrowed())))
	for _, f := range settings {
		if f.isSame(&live, &ours) {
			f.copy(&live, &original)
		}
	}
	o.setStrategy(live)
}

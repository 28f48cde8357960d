package sidecar

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"tidegate.dev/tidegate/k8s/plan/batch"
	"tidegate.dev/tidegate/k8s/plan/internal/names"
)

// allowance is how many more of some pods may go down.
type allowance struct {
	size, left int32
	// down names the pods that use it up.
	down []string
	// budget is the name of a PodDisruptionBudget, or empty.
	budget    string
	namespace string
	selector  labels.Selector
}

// budgets are all that bound an upgrade: the set's, each workload's, and each PodDisruptionBudget.
type budgets struct {
	set        allowance
	workloads  map[Workload]*allowance
	disruption []*allowance
}

func (f *Fleet) budgets() *budgets {
	b := &budgets{workloads: map[Workload]*allowance{}}
	for i := range f.Members {
		m, key := &f.Members[i], WorkloadOf(f.Members[i].Pod)
		if b.workloads[key] == nil {
			b.workloads[key] = &allowance{}
		}
		if b.workloads[key].count(m.Name, m.Available); m.Record != nil && !standsBy(m.Pod) {
			// Pods that are down for other reasons, in any tenant, must not keep an abort from all the rest.
			b.set.count(m.Name, m.Available || (f.Hold != nil && f.Hold.Reverted && !m.Updating() && !m.Draining()))
		}
	}
	missing := maps.Clone(f.Replicas)
	for _, pod := range f.Others {
		if key := WorkloadOf(pod); Active(pod) && missing[key] > 0 {
			missing[key]--
		}
		// A StatefulSet's pod has no replacement until it is gone.
		if key := WorkloadOf(
			pod,
		); pod.DeletionTimestamp != nil && key.Kind == "StatefulSet" &&
			b.workloads[key] != nil {
			b.workloads[key].count(pod.Name, false)
		}
	}
	most := f.maxUnavailable()
	b.set.left += max(1, batch.RoundDown(most, b.set.size))
	for key, workload := range b.workloads {
		for workload.size < missing[key] {
			workload.count("a missing pod of "+key.Name, false)
		}
		workload.left += max(1, min(batch.RoundDown(most, workload.size), workload.size-1))
	}
	for i := range f.Budgets {
		b.disruption = append(b.disruption, f.disruptionAllowance(i))
	}
	return b
}

func (f *Fleet) maxUnavailable() intstr.IntOrString {
	switch {
	case f.Hold != nil && f.Hold.MaxUnavailable != nil:
		return *f.Hold.MaxUnavailable
	case f.Spec.UpdateStrategy.MaxUnavailable != nil:
		return *f.Spec.UpdateStrategy.MaxUnavailable
	}
	return intstr.FromInt32(1)
}

// disruptionAllowance counts the healthy pods itself. The budget's status takes a pod for healthy
// until the kubelet has stopped its sidecar.
func (f *Fleet) disruptionAllowance(i int) *allowance {
	pdb := &f.Budgets[i]
	a := &allowance{budget: pdb.Name, namespace: pdb.Namespace, selector: selector(pdb.Spec.Selector)}
	var healthy int32
	for i := range f.Members {
		if m := &f.Members[i]; m.Available && a.covers(m) {
			healthy++
		}
	}
	for _, pod := range f.Others {
		if Active(pod) && a.covers(&Member{Pod: pod}) && NewMember(pod, "", f.Now).Available {
			healthy++
		}
	}
	if pdb.Status.ObservedGeneration == pdb.Generation {
		a.left = min(pdb.Status.DisruptionsAllowed, healthy-pdb.Status.DesiredHealthy)
	}
	return a
}

func (a *allowance) count(pod string, available bool) {
	if a.size++; !available {
		a.left--
		a.down = append(a.down, pod)
	}
}

func (a *allowance) covers(m *Member) bool {
	return a.namespace == m.Namespace && a.selector.Matches(labels.Set(m.Labels))
}

// take uses the budgets for one pod, or returns one that is used up. A pod that is already down needs none.
func (b *budgets) take(m *Member) (spent *allowance) {
	if !m.Available {
		return nil
	}
	needed := []*allowance{&b.set, b.workloads[WorkloadOf(m.Pod)]}
	if standsBy(m.Pod) {
		needed = needed[1:] // It serves nobody, so only its pool's budget holds.
	}
	for _, a := range b.disruption {
		if b.set.left > 0 && a.covers(m) {
			needed = append(needed, a)
		}
	}
	if i := slices.IndexFunc(needed, func(a *allowance) bool { return a.left <= 0 }); i >= 0 {
		return needed[i]
	}
	for _, a := range needed {
		a.left--
	}
	return nil
}

func (a *allowance) String() string {
	if a.budget != "" {
		return fmt.Sprintf("PodDisruptionBudget %s/%s allows no disruption", a.namespace, a.budget)
	}
	return fmt.Sprintf(
		"maxUnavailable is used up by %s, not ready",
		names.Of(slices.Compact(slices.Sorted(slices.Values(a.down)))...),
	)
}

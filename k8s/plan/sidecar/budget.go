package sidecar

import (
	"fmt"
	"iter"
	"maps"
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"tidegate.dev/tidegate/internal/kind"
	"tidegate.dev/tidegate/internal/kube/podinfo"
	"tidegate.dev/tidegate/k8s/plan/batch"
	"tidegate.dev/tidegate/k8s/plan/internal/names"
)

// budget bounds how many of some pods may be unavailable: those of the set, of one workload, or of one
// PodDisruptionBudget.
type budget struct {
	// size is the number of pods that the budget covers.
	size int32
	// spare is how many more may become unavailable. It is negative if too many already are.
	spare int32
	// upgradesLeft is what spare would be if only the pods counted that the set's own upgrade keeps down.
	upgradesLeft int32
	// returning counts the unavailable pods whose gate has been opened, and which only wait for their kubelet.
	returning int32
	// unavailable names the pods that use the budget up.
	unavailable []string

	// pdb is nil unless the budget is a PodDisruptionBudget's. Only then are the fields below it set.
	pdb      *policyv1.PodDisruptionBudget
	selector labels.Selector
	// disruptionsLeft is what the PodDisruptionBudget's status still allows.
	disruptionsLeft int32
}

// budgets are all that bound an upgrade.
type budgets struct {
	set        budget
	workloads  map[Workload]*budget
	disruption []*budget
}

// budgets counts what is left of each budget before a step.
func (f *Fleet) budgets() *budgets {
	all := &budgets{set: f.setBudget(), workloads: f.workloadBudgets()}
	for i := range f.Budgets {
		all.disruption = append(all.disruption, f.disruptionBudget(&f.Budgets[i]))
	}
	return all
}

func (f *Fleet) setBudget() (b budget) {
	for i := range f.Members {
		m := &f.Members[i]
		if m.Record == nil || standsBy(m.Pod) {
			continue
		}
		if f.aborting() && !m.Updating() && !m.Draining() {
			// Pods that are down for other reasons, in any tenant, must not keep an abort from all the rest.
			b.size++
			continue
		}
		b.count(f, m)
	}
	b.allow(max(1, batch.RoundDown(f.maxUnavailable(), b.size)))
	return b
}

func (f *Fleet) workloadBudgets() map[Workload]*budget {
	workloads := map[Workload]*budget{}
	for i := range f.Members {
		m := &f.Members[i]
		workload := WorkloadOf(m.Pod)
		if workloads[workload] == nil {
			workloads[workload] = &budget{}
		}
		workloads[workload].count(f, m)
	}

	// expected is how many members each workload should have: its replicas, less its pods that are not members.
	expected := maps.Clone(f.Replicas)
	for _, pod := range f.Others {
		workload := WorkloadOf(pod)
		if podinfo.Active(pod) && expected[workload] > 0 {
			expected[workload]--
		}
		if b := workloads[workload]; b != nil && pod.DeletionTimestamp != nil {
			if owner, _ := kind.Of(workload.Kind); owner.ReplacesPodsOnceGone {
				b.countMissing(pod.Name)
			}
		}
	}

	for workload, b := range workloads {
		for b.size < expected[workload] {
			b.countMissing("a missing pod of " + workload.Name)
		}
		// A workload with several pods never loses all of them.
		share := min(batch.RoundDown(f.maxUnavailable(), b.size), b.size-1)
		b.allow(max(1, share))
	}
	return workloads
}

// disruptionBudget counts the healthy pods itself. A PodDisruptionBudget's status takes a pod for healthy until the
// kubelet has stopped its sidecar.
func (f *Fleet) disruptionBudget(pdb *policyv1.PodDisruptionBudget) *budget {
	b := &budget{pdb: pdb, selector: selector(pdb.Spec.Selector), disruptionsLeft: pdb.Status.DisruptionsAllowed}
	for i := range f.Members {
		if m := &f.Members[i]; b.covers(m) {
			b.count(f, m)
		}
	}
	for _, pod := range f.Others {
		if podinfo.Active(pod) && b.covers(&Member{Pod: pod}) {
			b.count(f, new(NewMember(pod, "", f.Now)))
		}
	}
	mayBeUnhealthy := b.size - pdb.Status.DesiredHealthy
	b.spare += mayBeUnhealthy
	// Even a PodDisruptionBudget that never allows a disruption must let a fix reach the pods that are down anyway.
	b.upgradesLeft += max(1, mayBeUnhealthy)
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

// count adds a pod to those that the budget covers.
func (b *budget) count(f *Fleet, m *Member) {
	b.size++
	if m.Available {
		return
	}
	b.spare--
	b.unavailable = append(b.unavailable, m.Name)
	if f.keptDownByUpgrade(m) {
		b.upgradesLeft--
	}
	if m.returning() {
		b.returning++
	}
}

// countMissing adds a pod that a workload should have, and has not.
func (b *budget) countMissing(name string) {
	b.size++
	b.spare--
	b.unavailable = append(b.unavailable, name)
}

// allow sets how many of the counted pods may be unavailable at once.
func (b *budget) allow(limit int32) {
	b.spare += limit
	b.upgradesLeft += limit
}

func (b *budget) covers(m *Member) bool {
	return b.pdb.Namespace == m.Namespace && b.selector.Matches(labels.Set(m.Labels))
}

// hasRoomFor reports whether the budget can meet a pod's need. An unavailable pod is already counted in spare, so for
// it a spare of 0 is enough: with maxUnavailable 1, the only unready pod may be upgraded, and neither of two may.
func (b *budget) hasRoomFor(n need) bool {
	switch n {
	case needsSparePlace:
		pdbAllows := b.pdb == nil || (b.disruptionsLeft > 0 && !b.pdbRefusesAll())
		return b.spare > 0 && b.upgradesLeft > 0 && pdbAllows
	case needsOwnPlace:
		return b.spare >= 0 && b.upgradesLeft > 0 && !b.pdbRefusesAll()
	case needsPlaceKept:
		return b.spare+b.returning >= 0 && !b.pdbRefusesAll()
	case needsUpgradePlace:
		return b.upgradesLeft > 0
	case needsNothing:
	}
	return true
}

// pdbRefusesAll reports whether a PodDisruptionBudget's status says no for a reason that counting healthy pods does
// not show: it is out of date, its controller has failed, or it has just granted an eviction.
func (b *budget) pdbRefusesAll() bool {
	if b.pdb == nil {
		return false
	}
	status := &b.pdb.Status
	return status.ObservedGeneration != b.pdb.Generation ||
		(status.DisruptionsAllowed == 0 && status.CurrentHealthy > status.DesiredHealthy)
}

func (b *budget) take(n need) {
	switch n {
	case needsSparePlace:
		b.spare--
		b.disruptionsLeft--
		b.upgradesLeft--
	case needsOwnPlace, needsUpgradePlace:
		b.upgradesLeft--
	case needsPlaceKept, needsNothing:
	}
}

// String says why the budget keeps a pod waiting.
func (b *budget) String() string {
	if b.pdb != nil {
		return fmt.Sprintf("PodDisruptionBudget %s/%s allows no disruption", b.pdb.Namespace, b.pdb.Name)
	}
	pods := slices.Compact(slices.Sorted(slices.Values(b.unavailable)))
	return fmt.Sprintf("maxUnavailable is used up by %s, not ready", names.Of(pods...))
}

// covering yields the budgets that bound the upgrade of one pod. The PodDisruptionBudgets come last, since matching
// them is most of the work, and a pod that waits is usually refused before.
func (all *budgets) covering(m *Member) iter.Seq[*budget] {
	return func(yield func(*budget) bool) {
		// A standby pod serves nobody, so it has no part in the set's budget. Its workload is its pool.
		if !standsBy(m.Pod) && !yield(&all.set) {
			return
		}
		if !yield(all.workloads[WorkloadOf(m.Pod)]) {
			return
		}
		for _, b := range all.disruption {
			if b.covers(m) && !yield(b) {
				return
			}
		}
	}
}

// exhausted returns a budget that cannot meet the pod's need, or nil if all can.
func (all *budgets) exhausted(m *Member, n need) *budget {
	for b := range all.covering(m) {
		if !b.hasRoomFor(n) {
			return b
		}
	}
	return nil
}

// take uses the budgets for one pod.
func (all *budgets) take(m *Member, n need) {
	for b := range all.covering(m) {
		b.take(n)
	}
}

// giveBack notes that a drained pod goes back into service, so that no other drain is ended for the same lack.
func (all *budgets) giveBack(m *Member) {
	for b := range all.covering(m) {
		b.returning++
	}
}

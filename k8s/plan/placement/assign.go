package placement

import (
	"slices"
	"time"

	"tidegate.dev/tidegate/internal/wake"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/batch"
)

// unreadyGrace is how long a cluster that has been available must be unready before it is updated ahead of its
// turn. Without it, a scale-out there would make it the canary.
const unreadyGrace = 30 * time.Second

// setStates marks each binding as Scheduled, Bound or Unscheduled, and takes back what must not reach a cluster.
func (d *decision) setStates() {
	for _, c := range d.chosen {
		if c.isBound() && c.Unreachable && !c.Sent {
			// Left assigned, the cluster would take the change on its return, outside the budget.
			c.spec.Assignment = c.stored.Status.Sent
		}
		c.spec.State = v1alpha1.BindingBound
		if c.spec.Revision == "" {
			c.spec.State = v1alpha1.BindingScheduled
		}
	}
	for _, c := range slices.Concat(d.leaving, d.emptied) {
		c.spec.State = v1alpha1.BindingUnscheduled
		if d.reverting() && c.spec.Revision == d.Next.Hash {
			c.spec.Assignment = d.Stable.For(c.cluster)
		}
	}
}

// setDesired says which revision each chosen cluster should have by now. Under a rollout, the clusters that have
// its revision keep it, and the first of the others make up its share.
func (d *decision) setDesired() {
	for _, c := range d.chosen {
		c.desired = d.Stable.For(c.cluster)
	}
	if d.Hold == nil || d.Hold.Reverted {
		return
	}
	var updated, outdated []*candidate
	for _, c := range d.chosen {
		// The stored spec counts, since taking an assignment back may yet lose its race with the apply.
		if c.stored != nil && c.stored.Spec.Revision == d.Next.Hash {
			updated = append(updated, c)
		} else {
			outdated = append(outdated, c)
		}
	}
	size := int32(len(d.chosen))
	share := min(max(d.Hold.share(size, int32(len(updated))), 0), size)
	for _, c := range slices.Concat(updated, outdated)[:share] {
		c.desired = d.Next.For(c.cluster)
	}
}

// share returns how many of size clusters should have the rollout's revision, given how many have it.
func (h Hold) share(size, updated int32) int32 {
	switch {
	case h.Whole && !h.Frozen:
		return size
	case h.Whole || h.Size != size:
		return updated // The rollout has yet to work its share out for this many clusters.
	case batch.Spread(size, updated, h.Replicas):
		return h.Replicas
	case h.Frozen:
		return updated
	}
	return max(updated, h.Replicas)
}

// usesBudget reports whether a chosen cluster counts against maxUnavailable. Any that is not available does, unless
// it is unreachable and the change is not to blame.
func (d *decision) usesBudget(c *candidate) bool {
	switch {
	case c.Available:
		return false
	case c.Unreachable && c.spec.State == v1alpha1.BindingScheduled:
		return c.stored != nil && c.stored.Spec.Revision != ""
	case c.Unreachable:
		return !c.Sent || (!c.Proven && c.hasDesired())
	case d.reverting():
		// An abort does not wait for troubles that are none of its own.
		return !c.Proven && c.isBound()
	}
	return true
}

// updateBound gives bound clusters their desired assignment: broken ones at once, the others within maxUnavailable.
func (d *decision) updateBound() {
	unavailable := count(d.chosen, d.usesBudget)
	update := func(c *candidate) {
		if !d.usesBudget(c) {
			unavailable++
		}
		c.spec.Assignment = c.desired
		c.Available = false
		d.trials.unproven[c.desired.Revision]++
	}

	var inLine []*candidate
	for _, c := range d.chosen {
		if !c.isBound() || c.hasDesired() || c.Unreachable || d.isRefused(c) {
			continue
		}
		if c.Broken && (!c.Proven || d.reverting()) {
			update(c)
		} else {
			inLine = append(inLine, c)
		}
	}

	// A broken cluster in this line has been available on what it has, and may only be scaling. So it waits while
	// the change is in doubt elsewhere, and overtakes a waiting cluster only if it has failed or its grace is over.
	earlierOneWaits := false
	for _, c := range inLine {
		graceEnds := c.Since.Add(unreadyGrace)
		switch {
		case c.Available && unavailable < d.maxUnavailable:
			update(c)
		case !c.Broken || d.trials.inDoubt(c.desired, d.maxUnavailable):
			earlierOneWaits = true
		case c.Failed || !earlierOneWaits || !d.Now.Before(graceEnds):
			update(c)
		default:
			d.WakeAt = wake.Earliest(d.WakeAt, graceEnds)
		}
	}
}

// bindScheduled gives newly chosen clusters their first assignment while maxSurge leaves room. It returns how many
// still wait for room.
func (d *decision) bindScheduled() (waiting int) {
	occupied := count(d.chosen, func(c *candidate) bool { return c.isBound() && !c.Failed && !c.Unreachable })
	occupied += count(d.leaving, (*candidate).mayServe)
	room := len(d.chosen) + d.maxSurge - occupied
	midChange := slices.ContainsFunc(d.chosen, func(c *candidate) bool { return c.isBound() && !c.hasDesired() })
	for _, c := range d.chosen {
		if c.isBound() || c.Unreachable || d.isRefused(c) {
			continue
		}
		if midChange && d.trials.inDoubt(c.desired, d.maxUnavailable) {
			continue // The cluster may run the workload already, as when it is registered again.
		}
		if room <= 0 {
			waiting++
			continue
		}
		c.spec.State = v1alpha1.BindingBound
		c.spec.Assignment = c.desired
		room--
	}
	return waiting
}

// withdrawLeaving empties a cluster that is leaving once enough others are available. Only with a maxSurge of 0 does
// it go first, to make room for one that waits. Whether it is available itself plays no part: it may serve in part.
func (d *decision) withdrawLeaving(waiting int) {
	all := slices.Concat(d.chosen, d.leaving)
	for _, c := range all {
		// A status says nothing about an assignment that this step has changed.
		c.Available = c.Available && c.keepsAssignment()
	}
	available := count(all, func(c *candidate) bool { return c.Available })
	// A cluster that is being emptied already will make room for one.
	waiting -= count(d.leaving, func(c *candidate) bool { return c.spec.Revision == "" && c.mayServe() })
	needed := d.neededToWithdraw()

	for _, c := range d.leaving {
		if c.spec.Revision == "" {
			continue
		}
		others := available - oneIf(c.Available)
		hasNoObjects := len(c.stored.Status.Objects) == 0
		makesRoom := d.maxSurge == 0 && waiting > 0 && c.mayServe() && others >= needed-d.maxUnavailable
		if hasNoObjects || others >= needed || makesRoom {
			c.spec.Assignment = v1alpha1.Assignment{}
			available = others
		}
		if makesRoom {
			waiting--
		}
	}
}

// neededToWithdraw returns how many other clusters must be available before one that leaves is emptied.
func (d *decision) neededToWithdraw() int {
	wanted := d.Spec.NumberOfClusters
	wantsSome := d.DeletionTimestamp == nil && (wanted == nil || *wanted > 0)
	if len(d.chosen) == 0 && wantsSome {
		// A selector that matches nothing is most often a mistake, so ask for more clusters than there are.
		return len(d.leaving) + 1
	}
	return len(d.chosen)
}

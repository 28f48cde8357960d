package sidecar

import (
	"maps"

	"tidegate.dev/tidegate/k8s/plan/internal/names"
)

// tally is what a fleet's counts and summary need of its members. Its size depends on the number of namespaces and
// workloads, and not on that of pods.
type tally struct {
	// namespaces has the counts of each namespace, and under "" those of all.
	namespaces map[string]podCounts
	// surging has the members that a rollout counts for each workload that surges, and others is the rest of them.
	surging map[Workload]int32
	others  int32
}

// podCounts is how the members in one namespace stand.
type podCounts struct {
	Counts
	unhealthy int32
	// faults names a few of the pods that have each fault.
	faults map[string]names.Few
}

// Tally takes a member into Size, Count and Summary without keeping it.
func (f *Fleet) Tally(m *Member) {
	if f.tallied.namespaces == nil {
		f.tallied.namespaces = map[string]podCounts{}
	}
	for _, namespace := range []string{"", m.Namespace} {
		counts := f.tallied.namespaces[namespace]
		counts.add(f, m)
		f.tallied.namespaces[namespace] = counts
	}
	f.tallied.addToSize(f, m)
}

func (t *tally) addToSize(f *Fleet, m *Member) {
	if !f.Counted(m) {
		return
	}
	workload := WorkloadOf(m.Pod)
	if !workload.Surges() {
		t.others++
		return
	}
	if t.surging == nil {
		t.surging = map[Workload]int32{}
	}
	t.surging[workload]++
}

// countsIn covers the members in one namespace, or with "" all of them, whether kept or tallied.
func (f *Fleet) countsIn(namespace string) podCounts {
	counts := f.tallied.namespaces[namespace]
	counts.faults = maps.Clone(counts.faults)
	for i := range f.Members {
		if m := &f.Members[i]; namespace == "" || namespace == m.Namespace {
			counts.add(f, m)
		}
	}
	return counts
}

func (c *podCounts) add(f *Fleet, m *Member) {
	c.Matched++
	switch {
	case m.Record == nil:
		c.NotInjected++
	case m.stuck:
		c.NeedsRecreate++
	case m.Updating():
		c.Updating++
	case m.Runs(f.Newest()):
		c.Updated++
	case !m.Fits(f.Newest()):
		c.NeedsRecreate++
	}
	if !m.sidecarsReady {
		c.unhealthy++
	}
	if m.Fault != "" && (m.Updating() || m.Runs(f.Newest())) {
		if c.faults == nil {
			c.faults = map[string]names.Few{}
		}
		c.faults[m.Fault] = c.faults[m.Fault].With(m.Name)
	}
}

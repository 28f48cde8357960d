package sidecar

import (
	"maps"

	"tidegate.dev/tidegate/k8s/plan/internal/names"
)

// tally is what a fleet's counts and summary need of its members. It grows with namespaces and Deployments, and not with pods.
type tally struct {
	// shares has each namespace's, and under "" that of all.
	shares map[string]share
	// These are the members that a rollout counts.
	deployments map[Workload]int32
	others      int32
}

type share struct {
	Counts
	unhealthy int32
	faults    map[string]names.Few
}

// Tally takes a member into Size, Count and Summary without keeping it.
func (f *Fleet) Tally(m *Member) {
	if f.tallied.shares == nil {
		f.tallied.shares = map[string]share{}
	}
	for _, namespace := range []string{"", m.Namespace} {
		s := f.tallied.shares[namespace]
		s.add(f, m)
		f.tallied.shares[namespace] = s
	}
	f.tallied.size(f, m)
}

func (t *tally) size(f *Fleet, m *Member) {
	switch workload := WorkloadOf(m.Pod); {
	case !f.Counted(m):
	case !workload.Surges():
		t.others++
	case t.deployments == nil:
		t.deployments = map[Workload]int32{workload: 1}
	default:
		t.deployments[workload]++
	}
}

// share covers the members in one namespace, or with "" all of them, whether kept or tallied.
func (f *Fleet) share(namespace string) share {
	s := f.tallied.shares[namespace]
	s.faults = maps.Clone(s.faults)
	for i := range f.Members {
		if m := &f.Members[i]; namespace == "" || namespace == m.Namespace {
			s.add(f, m)
		}
	}
	return s
}

func (s *share) add(f *Fleet, m *Member) {
	switch s.Matched++; {
	case m.Record == nil:
		s.NotInjected++
	case m.stuck:
		s.NeedsRecreate++
	case m.Updating():
		s.Updating++
	case m.Runs(f.Newest()):
		s.Updated++
	case !m.Fits(f.Newest()):
		s.NeedsRecreate++
	}
	if !m.sidecarsReady {
		s.unhealthy++
	}
	if m.Fault != "" && (m.Updating() || m.Runs(f.Newest())) {
		if s.faults == nil {
			s.faults = map[string]names.Few{}
		}
		s.faults[m.Fault] = s.faults[m.Fault].With(m.Name)
	}
}

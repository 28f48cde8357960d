package traffic

import (
	"fmt"
	"reflect"
	"slices"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// Role is what a revision is to a rollout. Requests that have no other place go to the lowest.
type Role int

// The roles.
const (
	Stable Role = iota
	Stray
	New
)

// Endpoints is what a revision's Service has.
type Endpoints int

// The states of a revision's Service.
const (
	// UnknownEndpoints is for a Service that does not exist, or that Kubernetes has yet to look at.
	UnknownEndpoints Endpoints = iota
	NoEndpoints
	ReadyEndpoints
)

// Revision is one pod template of the workload.
type Revision struct {
	// Name is the value of its pods' revision label.
	Name string
	Role Role
	// Ready counts its ready pods that are to stay.
	Ready     int32
	Endpoints Endpoints
	// Guarded is true while Kubernetes may not take its last pod.
	Guarded bool
}

func (r Revision) serves() bool { return r.Ready > 0 && r.Endpoints == ReadyEndpoints }

// State is a workload's revisions and their route.
type State struct {
	v1alpha1.Traffic
	Capacity
	// Revisions are in order of role and name.
	Revisions []Revision
	// Split is empty while the route is not borrowed.
	Split Split

	// Unconfirmed says why the route's status does not confirm its spec. It is empty if it does.
	Unconfirmed string
	// Unresolved says why the gateway cannot use a backend, if it could use all before the rollout.
	Unresolved string
	// Fault says why the rollout cannot go forward, such as a route that has been deleted.
	Fault string
	// SelectsAtRunTime is true if the Service selects on a label that the template lacks.
	SelectsAtRunTime bool
	// IsBorrowed is true while there is anything to hand back or to delete.
	IsBorrowed bool
}

// IsDrained reports whether the gateway can be taken to route by the split.
func (s *State) IsDrained(step Step) bool { return step.Drained && step.Shift == s.Split.Shift }

// IsQuiet reports whether no request can be on its way by an earlier split.
func (s *State) IsQuiet(step Step) bool { return s.IsDrained(step) || !s.Split.Diverted }

// NewBackend returns what the split gives the new revision.
func (s *State) NewBackend() Backend {
	for _, r := range s.Revisions {
		if backend, isListed := s.Split.Backend(r.Name); isListed && r.Role == New {
			return backend
		}
	}
	return Backend{}
}

// MayMovePods reports whether the route has done all that it can for now. New pods wait for that too: until the route
// is pinned, they would get requests by their number.
func (s *State) MayMovePods(step Step) bool {
	if _, differs := s.NextSplit(step); differs {
		return false
	}
	switch {
	case step.Back:
		return s.IsQuiet(step)
	case s.Fault != "" || !s.IsDrained(step):
		return false
	case s.Split.IsPinned() || s.passesThrough(step):
		return true
	}
	mayServe := func(r Revision) bool { return r.Ready > 0 && r.Endpoints != NoEndpoints }
	return !slices.ContainsFunc(s.Revisions, mayServe)
}

// Floor returns how many pods a revision must keep, once MayMovePods.
func (s *State) Floor(revision string) int32 {
	backend, isListed := s.Split.Backend(revision)
	for _, r := range s.Revisions {
		if r.Name == revision && (isListed || r.Guarded) {
			return max(1, min(r.Ready, s.PodsFor(backend.Weight)))
		}
	}
	return 0
}

// NeedsGuard reports whether Kubernetes must leave a revision its last pod: from before the route names it, until the
// requests that the route gave it have drained.
func (s *State) NeedsGuard(r Revision, step Step) bool {
	_, isListed := s.Split.Backend(r.Name)
	return isListed || (r.serves() && s.isWanted(r, step)) || (r.Guarded && !s.IsQuiet(step))
}

// WhyNotReached says what keeps the requests from going as a goal wants them to. It is empty if nothing does.
func (s *State) WhyNotReached(step Step) string {
	backend := s.NewBackend()
	hasMatch := len(step.Match) == 0 || (backend.Matched && reflect.DeepEqual(step.Match, s.Split.Match))
	hasRequests := s.passesThrough(step) || (backend.Weight >= step.Weight && hasMatch)
	switch {
	case s.Fault != "":
		return s.Fault
	case s.Unconfirmed != "" && !s.IsDrained(step):
		return s.Unconfirmed
	case hasRequests && s.MayMovePods(step):
		return ""
	case s.Unresolved != "":
		return s.Unresolved
	case s.hasNoRoom():
		return "maxSurge: " + whyNoRoom
	}
	for _, r := range s.Revisions {
		if r.Ready > 0 && r.Endpoints != ReadyEndpoints && r.Role != Stray {
			return fmt.Sprintf("no ready pod of revision %s is an endpoint of Service %s", r.Name, s.Service)
		}
	}
	return fmt.Sprintf("%s gives the new revision %d%% of the requests, of the batch's %d%%",
		s.RouteName(), backend.Weight, step.Weight)
}

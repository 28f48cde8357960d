package route

import (
	"cmp"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"

	"tidegate.dev/tidegate/internal/gateway"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/traffic"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// Workload is what the Deployment's driver has found. It has only Sets if the Deployment is gone.
type Workload struct {
	Deployment *appsv1.Deployment
	// Templates are the previous one and the new one.
	Templates []*corev1.PodTemplateSpec
	Capacity  traffic.Capacity
	Sets      []ReplicaSet
}

// ReplicaSet is one of the Deployment's.
type ReplicaSet struct {
	*appsv1.ReplicaSet
	Role traffic.Role
	// Ready counts its ready pods.
	Ready int32
}

// Observe completes the state.
func (s *Snapshot) Observe(w Workload) {
	state := &s.State
	s.templates = w.Templates
	state.Capacity = w.Capacity
	slices.SortFunc(w.Sets, func(a, b ReplicaSet) int {
		return cmp.Or(cmp.Compare(a.Role, b.Role), cmp.Compare(a.Name, b.Name))
	})
	if err := s.fault(); err != nil {
		state.Fault = err.Error()
	}
	state.SelectsAtRunTime = s.selectsAtRunTime()
	s.observeRoute()
	for _, set := range w.Sets {
		s.observeRevision(set)
	}

	isGuarded := func(r traffic.Revision) bool { return r.Guarded }
	state.IsBorrowed = s.loan() != nil || s.hasOnlyMarks() || len(s.added) > 0 ||
		slices.ContainsFunc(state.Revisions, isGuarded)
}

func (s *Snapshot) observeRevision(set ReplicaSet) {
	name := read.RevisionLabel(set.ReplicaSet)
	endpoints := s.endpointsOf(name)
	backend, _ := s.State.Split.Backend(name)
	if endpoints == traffic.UnknownEndpoints && set.Role == traffic.Stable && backend.Known && s.State.Fault == "" {
		// Someone has deleted its Service. To make that again is quicker than to move its requests, and keeps them from
		// the new revision.
		endpoints = traffic.ReadyEndpoints
	}
	s.sets = append(s.sets, set.ReplicaSet)
	s.State.Revisions = append(s.State.Revisions, traffic.Revision{
		Name:      name,
		Role:      set.Role,
		Ready:     min(set.Ready, *set.Spec.Replicas),
		Endpoints: endpoints,
		Guarded:   set.Labels[v1alpha1.LabelTraffic] != "",
	})
}

func (s *Snapshot) endpointsOf(revision string) traffic.Endpoints {
	service := s.addedFor(revision)
	found := traffic.UnknownEndpoints
	isReady := func(endpoint discoveryv1.Endpoint) bool { return ptr.Deref(endpoint.Conditions.Ready, true) }
	for i := range s.slices {
		slice := &s.slices[i]
		switch {
		case service == nil || slice.Labels[discoveryv1.LabelServiceName] != service.Name:
		case slices.ContainsFunc(slice.Endpoints, isReady):
			return traffic.ReadyEndpoints
		default:
			found = traffic.NoEndpoints
		}
	}
	return found
}

// addedFor returns the Service of a revision, or nil.
func (s *Snapshot) addedFor(revision string) *corev1.Service {
	name := gateway.ServiceName(s.State.Service, revision)
	for i := range s.added {
		if service := &s.added[i]; service.Name == name && service.DeletionTimestamp == nil {
			return service
		}
	}
	return nil
}

// observeRoute takes a route that is gone for confirmed, since it sends no request anywhere.
func (s *Snapshot) observeRoute() {
	if s.route == nil {
		return
	}
	state := &s.State
	loan := ptr.Deref(s.loan(), gateway.Loan{})
	state.Split = loan.Split
	state.Split.Shift = cmp.Or(loan.Shift, s.route.GetGeneration())
	if why := gateway.WhyUnconfirmed(s.route); why != "" {
		state.Unconfirmed = state.RouteName() + " " + why
	}
	if why := gateway.WhyUnresolved(s.route); why != "" && !loan.WasUnresolved {
		state.Unresolved = state.RouteName() + " " + why
	}
}

// loan returns the Deployment's part of the route's hold, or nil.
func (s *Snapshot) loan() *gateway.Loan {
	if loan := s.anyLoan(); loan != nil && loan.Deployment == s.rollout.Spec.Target.Name {
		return loan
	}
	return nil
}

// anyLoan returns the part of the route's hold that is for the Service, or nil.
func (s *Snapshot) anyLoan() *gateway.Loan {
	if loan, isLent := s.hold.Loans[s.State.Service]; isLent {
		return &loan
	}
	return nil
}

// hasOnlyMarks is true between the two writes that hand a route back.
func (s *Snapshot) hasOnlyMarks() bool { return s.isHeld && len(s.hold.Loans) == 0 }

// fault returns why the route and the Service cannot carry a rollout between the templates.
func (s *Snapshot) fault() error {
	state := &s.State
	switch other := s.anyLoan(); {
	case s.absent != nil:
		return s.absent
	case !gateway.HasBackend(s.route, state.Service):
		return fmt.Errorf("no rule of %s names Service %s", state.RouteName(), state.Service)
	case other != nil && s.loan() == nil:
		return fmt.Errorf("rollout %s is shifting the requests of Service %s, for Deployment %s",
			other.Rollout, state.Service, other.Deployment)
	}
	for _, template := range s.templates {
		if !maySelect(s.service, template) {
			return fmt.Errorf("the selector of Service %s does not match the pods of both revisions of %s",
				state.Service, s.rollout.Spec.Target)
		}
	}
	return s.checkRoom()
}

// maySelect allows a term on a label that the template lacks, which pods may gain at run time.
func maySelect(service *corev1.Service, template *corev1.PodTemplateSpec) bool {
	matchesAny := false
	for key, wanted := range service.Spec.Selector {
		value, hasLabel := template.Labels[key]
		if hasLabel && value != wanted {
			return false
		}
		matchesAny = matchesAny || hasLabel
	}
	return matchesAny
}

func (s *Snapshot) selectsAtRunTime() bool {
	if s.service == nil {
		return false
	}
	for key := range s.service.Spec.Selector {
		if !s.isInTemplate(key) {
			return true
		}
	}
	return false
}

package gateway

import (
	"fmt"
	"slices"
)

const (
	// scale multiplies the weights in a rule that is split, so that each backend keeps its share of it.
	scale = 100
	// Gateway API's limits.
	maxWeight   = 1_000_000
	maxRules    = 16
	maxBackends = 16
)

// HasBackend reports whether any of a route's rules has a Service as a backend.
func HasBackend(route Route, service string) bool {
	spec, _ := route.Parts()
	isIt := func(backend fields) bool { return backend.service(route.GetNamespace()) == service }
	return slices.ContainsFunc(spec.Rules, func(rule Rule) bool { return slices.ContainsFunc(rule.backends(), isIt) })
}

// Rewrite returns a copy of a route whose rules have one hold's splits taken out, and another's put in. Rules that lack
// the first hold's, as when a manifest is applied again, come out the same as those that have them.
func Rewrite(route Route, from, to Hold) (Route, error) {
	edited := route.DeepCopyObject().(Route)
	spec, _ := edited.Parts()
	own := from.takeOut(spec.Rules, route.GetNamespace())
	rules, err := to.putIn(own, route.GetNamespace())
	spec.Rules = rules
	return edited, err
}

// putIn edits the rules that name a borrowed Service. With 5 for the new revision, [web: 3, legacy: 1] becomes
// [web: 0, web-stable: 285, web-new: 15, legacy: 100]. A match adds a rule at the end.
func (h Hold) putIn(rules []Rule, namespace string) ([]Rule, error) {
	var added []Rule
	for i, rule := range rules {
		own := rule.backends()
		isSplit := func(backend fields) bool { return len(h.Loans[backend.service(namespace)].Backends) > 0 }
		if !slices.ContainsFunc(own, isSplit) {
			continue
		}
		var backends []fields
		for _, backend := range own {
			if backend.weight()*scale > maxWeight {
				return nil, fmt.Errorf("rules[%d] has a weight above %d, which leaves no room to split it",
					i, maxWeight/scale)
			}
			service := backend.service(namespace)
			loan := h.Loans[service]
			if narrow := loan.matchRule(rule, backend, service); narrow != nil {
				added = append(added, narrow)
			}
			backends = append(backends, loan.split(backend, service)...)
		}
		if len(backends) > maxBackends {
			return nil, fmt.Errorf("rules[%d] would have %d backends with one for each revision, and may have %d",
				i, len(backends), maxBackends)
		}
		rule.setBackends(backends)
	}
	if total := len(rules) + len(added); len(added) > 0 && total > maxRules {
		return nil, fmt.Errorf("it would have %d rules with those for the match, and may have %d", total, maxRules)
	}
	return append(rules, added...), nil
}

// split returns a backend with what is left of its weight, and then one for each revision.
func (l Loan) split(backend fields, service string) []fields {
	rest := backend.copy()
	parts := []fields{rest}
	left := backend.weight() * scale
	for _, revision := range l.Backends {
		part := backend.copy()
		part["name"] = ServiceName(service, revision.Revision)
		part.setWeight(backend.weight() * int64(revision.Weight))
		left -= part.weight()
		parts = append(parts, part)
	}
	rest.setWeight(left)
	return parts
}

// matchRule returns the rule that sends the matched requests of another to the new revision, or nil.
func (l Loan) matchRule(rule Rule, backend fields, service string) Rule {
	for _, revision := range l.Backends {
		if !revision.Matched || backend.weight() == 0 {
			continue
		}
		narrow := rule.narrowed(l.Match)
		if narrow != nil {
			only := backend.copy()
			only["name"] = ServiceName(service, revision.Revision)
			narrow.setBackends([]fields{only})
		}
		return narrow
	}
	return nil
}

// takeOut undoes putIn, and keeps whatever else has been changed since. It edits the rules.
func (h Hold) takeOut(rules []Rule, namespace string) (own []Rule) {
	standsFor := map[string]string{}
	for service, loan := range h.Loans {
		for _, revision := range loan.Backends {
			standsFor[ServiceName(service, revision.Revision)] = service
		}
	}
	for _, rule := range rules {
		backends := rule.backends()
		isAdded := func(backend fields) bool { return standsFor[backend.service(namespace)] != "" }
		switch {
		case !slices.ContainsFunc(backends, isAdded):
			own = append(own, rule)
		case len(backends) > 1:
			rule.setBackends(join(backends, namespace, standsFor))
			own = append(own, rule)
		}
	}
	return own
}

// join gives the weights of the revisions' backends back to the Service that they follow.
func join(backends []fields, namespace string, standsFor map[string]string) (joined []fields) {
	latest := map[string]fields{}
	for _, backend := range backends {
		service := backend.service(namespace)
		whole := standsFor[service]
		if into := latest[whole]; whole != "" && into != nil {
			into.setWeight(into.weight() + backend.weight())
			continue
		}
		if whole != "" {
			// Someone has deleted the Service's own backend, whose weight was 0.
			backend["name"] = whole
			service = whole
		}
		latest[service] = backend
		joined = append(joined, backend)
	}
	wasEdited := func(backend fields) bool { return backend.weight()%scale != 0 }
	if slices.ContainsFunc(joined, wasEdited) {
		return joined
	}
	for _, backend := range joined {
		backend.setWeight(backend.weight() / scale)
	}
	return joined
}

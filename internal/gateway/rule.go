package gateway

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// Rule is one of a route's rules, as JSON. Tidegate copies rules and backends, and a Go type would drop the fields of
// a newer Gateway API from the copies.
type Rule map[string]any

// DeepCopyInto is for the generated code.
func (r Rule) DeepCopyInto(out *Rule) { *out = r.DeepCopy() }

// DeepCopy returns a rule that shares nothing with this one.
func (r Rule) DeepCopy() Rule { return runtime.DeepCopyJSON(r) }

// fields is an object inside a rule.
type fields map[string]any

// items returns the objects of a list field. They are not copies.
func (f fields) items(name string) (items []fields) {
	list, _ := f[name].([]any)
	for _, item := range list {
		if object, isObject := item.(map[string]any); isObject {
			items = append(items, object)
		}
	}
	return items
}

func (f fields) setItems(name string, items []fields) {
	list := make([]any, len(items))
	for i, item := range items {
		list[i] = map[string]any(item)
	}
	f[name] = list
}

func (f fields) text(name string) string {
	text, _ := f[name].(string)
	return text
}

func (f fields) copy() fields { return runtime.DeepCopyJSON(f) }

// weight is that of a backend.
func (f fields) weight() int64 {
	if weight, isGiven := f["weight"].(float64); isGiven {
		return int64(weight)
	}
	return 1
}

func (f fields) setWeight(weight int64) { f["weight"] = float64(weight) }

// service returns the name of a backend that is a Service of the route's namespace, or else "".
func (f fields) service(namespace string) string {
	isService := f.text("group") == "" && cmp.Or(f.text("kind"), "Service") == "Service"
	if !isService || cmp.Or(f.text("namespace"), namespace) != namespace {
		return ""
	}
	return f.text("name")
}

func (r Rule) backends() []fields { return fields(r).items("backendRefs") }

func (r Rule) setBackends(backends []fields) { fields(r).setItems("backendRefs", backends) }

// narrowed returns a copy of the rule that takes only the requests which one of the matches picks too. It returns nil
// if there can be no such request.
func (r Rule) narrowed(matches []v1alpha1.RequestMatch) Rule {
	own := fields(r).items("matches")
	if len(own) == 0 {
		own = []fields{{}}
	}
	var both []fields
	for _, base := range own {
		for _, match := range matches {
			if joined := withHeaders(base, match.Headers); joined != nil {
				both = append(both, joined)
			}
		}
	}
	if len(both) == 0 {
		return nil
	}
	narrow := r.DeepCopy()
	delete(narrow, "name") // Names must be unique.
	fields(narrow).setItems("matches", both)
	return narrow
}

// withHeaders returns nil if the match has one of the headers already, with another value.
func withHeaders(match fields, headers []v1alpha1.HeaderMatch) fields {
	joined := match.copy()
	all := joined.items("headers")
	for _, header := range headers {
		kind := string(cmp.Or(header.Type, v1alpha1.HeaderMatchExact))
		i := slices.IndexFunc(all, func(own fields) bool { return strings.EqualFold(own.text("name"), header.Name) })
		switch {
		case i < 0:
			all = append(all, fields{"type": kind, "name": header.Name, "value": header.Value})
		case all[i].text("value") != header.Value || all[i].text("type") != kind:
			return nil
		}
	}
	joined.setItems("headers", all)
	return joined
}

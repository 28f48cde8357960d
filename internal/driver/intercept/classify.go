package intercept

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/kube/ownership"
)

// templateChange is what a write means for the template.
type templateChange int

const (
	// noChange is a write that leaves the template alone, or applies the latest one again.
	noChange templateChange = iota
	stableReturns
	// catchesUp is a write that applies the template which a rollout through the API has put in place.
	catchesUp
	// rejectedAnnotated is a write that only asks for a restart, of a workload whose template is rejected.
	rejectedAnnotated
	newTemplate
)

// classify compares the sent template with the one that was last applied. That is not always the stored one: a
// rollback, a scale to 0 and a rollout through the API each put another in its place.
func (a *admission) classify() templateChange {
	sent := a.Sent.Template()
	isStored := driver.Equal(sent, a.Stored.Template())
	last := a.last
	switch {
	case last == nil && isStored:
		return noChange
	case last == nil:
		return newTemplate
	case last.Withdrawn && isStored && !driver.Equal(sent, &last.Previous) && a.appliesAgain():
		return newTemplate
	case last.Withdrawn && (isStored || a.isMergeOf(&last.Previous)):
		return noChange
	case isStored && a.returnsUnseen():
		return stableReturns
	case isStored && a.appliesWhatTheAPIAsked():
		return catchesUp
	case isStored:
		return noChange
	case driver.Equal(sent, &last.Previous):
		return stableReturns
	case last.Rejects() && (a.isMergeOf(last.Wanted) || driver.Equal(sent, workload.WithoutRestart(last.Wanted))):
		return noChange
	case last.Rejected && a.onlyAsksForRestart():
		return rejectedAnnotated
	}
	return newTemplate
}

// onlyAsksForRestart reports whether the write changes nothing but the rejected template's annotations, and comes from
// someone who wrote none of its spec, such as a tool that reloads secrets. Nobody has then asked for that spec again.
// A chart that changes a checksum has.
func (a *admission) onlyAsksForRestart() bool {
	sent, rejected := a.Sent.Template(), a.last.Wanted
	return driver.Equal(&sent.Spec, &rejected.Spec) && maps.Equal(sent.Labels, rejected.Labels) &&
		!driver.Equal(&rejected.Spec, &a.last.Previous.Spec) &&
		ownership.IsChangedByAnnotators(a.Sent.GetManagedFields(), rejected, sent)
}

// returnsUnseen reports whether a write that does not change the template has applied the stable one all the same.
// Either that is in place already, or the first call for this write has put the stored one back.
func (a *admission) returnsUnseen() bool {
	if a.firstPass != nil {
		return a.firstPass.Rollout == a.last.Rollout && (a.firstPass.Withdrawn || a.firstPass.HandedBack)
	}
	if !a.last.Reverted || !a.last.Rejects() {
		return false
	}
	return a.namesChangeBetween(&a.last.Previous, a.last.Wanted)
}

// appliesWhatTheAPIAsked reports whether a write that does not change the template has applied it all the same, and the
// hold has yet to know.
func (a *admission) appliesWhatTheAPIAsked() bool {
	last := a.last
	if a.firstPass != nil {
		return a.firstPass.Rollout == last.Rollout && !driver.Equal(a.firstPass.Wanted, last.Wanted)
	}
	inPlace := a.Stored.Template()
	lastApplied := cmp.Or(last.Wanted, &last.Previous)
	return last.IsIntercepted() && last.Change == nil && !last.Reverted &&
		!driver.Equal(inPlace, lastApplied) && a.namesChangeBetween(lastApplied, inPlace)
}

// appliesAgain reports whether a write has applied a template that was withdrawn, and is still in place.
func (a *admission) appliesAgain() bool {
	if a.firstPass != nil {
		return a.firstPass.Rollout != a.last.Rollout
	}
	return a.namesChangeBetween(&a.last.Previous, a.Stored.Template())
}

// namesChangeBetween reports whether the writer has sent the fields in which two templates differ, and not just left
// them alone.
func (a *admission) namesChangeBetween(one, other *corev1.PodTemplateSpec) bool {
	replacesAll := workload.HoldOf(a.Sent) == nil
	// To stop naming a field is a way to send it too.
	appliedBefore := ownership.AppliedBy(a.Stored.GetManagedFields(), a.Manager)
	return replacesAll || a.changesLastApplied() ||
		a.applied.HasChangeBetween(one, other) || appliedBefore.HasChangeBetween(one, other)
}

func (a *admission) changesLastApplied() bool {
	const key = corev1.LastAppliedConfigAnnotation
	return a.Sent.GetAnnotations()[key] != a.Stored.GetAnnotations()[key]
}

// isMergeOf reports whether the sent template is what comes of applying a given one to the stored one. An apply keeps
// the fields that its manifest does not name, unless it knows that they were its own.
func (a *admission) isMergeOf(applied *corev1.PodTemplateSpec) bool {
	switch {
	case driver.Equal(a.Sent.Template(), applied):
		return true
	case driver.Equal(a.Stored.Template(), applied):
		return false
	}
	sent := leavesOf(a.Sent.Template())
	wanted := leavesOf(applied)
	kept := leavesOf(a.Stored.Template())
	if a.applied.Any() {
		// A server-side apply does know of the stable template's fields: see ownership.ReturnLeftovers.
		for path := range leavesOf(&a.last.Previous) {
			delete(kept, path)
		}
	}
	for path, value := range wanted {
		// A tool that reloads secrets annotates the template, and no manifest brings that annotation back.
		isOthersAnnotation := sent[path] == nil && strings.HasPrefix(path, annotationsPath)
		if !isOthersAnnotation && !reflect.DeepEqual(sent[path], value) {
			return false
		}
	}
	for path, value := range sent {
		if _, isWanted := wanted[path]; !isWanted && !reflect.DeepEqual(kept[path], value) {
			return false
		}
	}
	return true
}

// annotationsPath begins the path of each annotation, as leavesOf writes it.
const annotationsPath = `."metadata"."annotations".`

// listKeys are the fields by which an apply merges the items of a template's lists. The first that an item has counts.
var listKeys = []string{"mountPath", "devicePath", "containerPort", "name", "ip", "topologyKey"}

// leavesOf returns a template's values by their paths. A list whose items have no key is one value.
func leavesOf(template *corev1.PodTemplateSpec) map[string]any {
	tree, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(template) // Kubernetes' types always convert.
	leaves := map[string]any{}
	addLeaves(leaves, "", tree)
	return leaves
}

func addLeaves(leaves map[string]any, path string, node any) {
	if fields, isObject := node.(map[string]any); isObject {
		for name, child := range fields {
			addLeaves(leaves, fmt.Sprintf("%s.%q", path, name), child)
		}
		return
	}
	items, _ := node.([]any)
	if len(items) == 0 || keyOf(items[0]) == nil {
		leaves[path] = node
		return
	}
	for _, item := range items {
		addLeaves(leaves, fmt.Sprintf("%s[%#v]", path, keyOf(item)), item)
	}
}

func keyOf(item any) any {
	fields, _ := item.(map[string]any)
	for _, key := range listKeys {
		if value, ok := fields[key]; ok {
			return value
		}
	}
	return nil
}

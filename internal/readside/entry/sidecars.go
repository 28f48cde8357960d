package entry

import (
	"strconv"

	"tidegate.dev/tidegate/internal/readside/viewcache"
	"tidegate.dev/tidegate/store"
)

// TagOwn marks a sidecar set's entry in its own namespace, as opposed to those in its tenants'.
const TagOwn = "own"

// SidecarSet returns the entry of a set's view. A tenant's share of a platform-wide set has the key
// tenant/name/namespace, which sorts just after the tenant's own set of the same name.
func SidecarSet(set *store.SidecarSet) viewcache.Change {
	if set.Scope != "" {
		return New(store.SidecarSets, Key(set.Scope, set.Name, set.Namespace), 0, set)
	}
	return New(store.SidecarSets, Key(set.Namespace, set.Name), ParseVersion(set.ResourceVersion), set, TagOwn)
}

// SidecarFilter narrows a list of pods. Its zero value lets all pass.
type SidecarFilter struct {
	State    store.SidecarState
	Injected *bool
	Healthy  *bool
	// Reason goes with no other field. Each combination would cost every pod of a set more tags.
	Reason string
}

// SidecarTag returns the tag of the entries that pass a filter. It is empty for the filter that all pass.
func SidecarTag(f SidecarFilter) string {
	if f.Reason != "" {
		return "reason=" + f.Reason
	}
	tag := string(f.State)
	if f.Injected != nil {
		tag += "+" + strconv.FormatBool(*f.Injected)
	}
	if f.Healthy != nil {
		tag += "+healthy=" + strconv.FormatBool(*f.Healthy)
	}
	return tag
}

// SidecarPod returns the entry of a pod in a set, with a tag for every filter that it passes.
func SidecarPod(key string, pod store.PodSidecar) viewcache.Change {
	var tags []string
	for _, state := range []store.SidecarState{"", pod.State} {
		for _, injected := range []*bool{nil, &pod.Injected} {
			for _, healthy := range []*bool{nil, &pod.Healthy} {
				tags = append(tags, SidecarTag(SidecarFilter{State: state, Injected: injected, Healthy: healthy}))
			}
		}
	}
	if pod.Reason != "" {
		tags = append(tags, SidecarTag(SidecarFilter{Reason: pod.Reason}))
	}
	return New(store.SidecarPods, key, 0, pod, tags[1:]...) // The first is the empty tag, which every entry has.
}

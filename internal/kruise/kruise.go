// Package kruise has what Tidegate reads of OpenKruise: its CloneSet, and what it notes on the pods that it updates or
// injects sidecars into.
package kruise

import (
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/internal/kube/podinfo"
)

// OpenKruise's annotations. On a pod, each maps a set's name to an entry. On OpenKruise's own SidecarSet, the first two
// are plain hashes.
const (
	AnnotationHash = "kruise.io/sidecarset-hash"
	// AnnotationShape leaves the images out.
	AnnotationShape   = "kruise.io/sidecarset-hash-without-image"
	AnnotationInPlace = "kruise.io/sidecarset-inplace-update-state"
)

// The states of an Entry.
const (
	Normal   = "Normal"
	Updating = "Updating"
)

// kubeletReaction is how long after an image change the kubelet is taken to have stopped the old container.
const kubeletReaction = time.Minute

// Entry is what a pod says of one set's sidecars.
type Entry struct {
	SidecarSetName     string      `json:"sidecarSetName"`
	Hash               string      `json:"hash"`
	SidecarList        []string    `json:"sidecarList"`
	ControllerRevision string      `json:"controllerRevision"`
	UpdateTimestamp    metav1.Time `json:"updateTimestamp"`
	// State is derived from the containers' statuses, unless OpenKruise has recorded one.
	State string `json:"state"`
}

// inPlaceUpdate is a set's entry in AnnotationInPlace.
type inPlaceUpdate struct {
	UpdateTimestamp       time.Time                           `json:"updateTimestamp"`
	LastContainerStatuses map[string]struct{ ImageID string } `json:"lastContainerStatuses"`
}

// Entries returns a pod's entries by the name of their set.
func Entries(pod *corev1.Pod) map[string]Entry {
	entries := map[string]Entry{}
	updates := podinfo.Entries[inPlaceUpdate](pod, AnnotationInPlace)
	for name, text := range podinfo.Entries[json.RawMessage](pod, AnnotationHash) {
		entry, err := parseEntry(text)
		if err != nil {
			continue
		}
		var isHandingOver bool
		entry.SidecarList, isHandingOver = containersOf(pod, entry.SidecarList)
		update := updates[name]
		if entry.UpdateTimestamp.IsZero() {
			entry.UpdateTimestamp.Time = update.UpdateTimestamp
		}
		if entry.State != Updating && entry.State != Normal {
			entry.State = deriveState(pod, update, entry.UpdateTimestamp.Time)
		}
		if isHandingOver {
			entry.State = Updating
		}
		entries[name] = entry
	}
	return entries
}

// Set is what the annotations of an OpenKruise set say of its newest revision. It is zero if the set cannot be read.
type Set struct{ Hash, Shape string }

// SetOf reads a set's annotations.
func SetOf(set metav1.Object) Set {
	return Set{Hash: set.GetAnnotations()[AnnotationHash], Shape: set.GetAnnotations()[AnnotationShape]}
}

// NeedsNewPod reports whether more than images has changed in the set of that name since it injected a pod.
// OpenKruise then leaves the pod as it is.
func (s Set) NeedsNewPod(pod *corev1.Pod, name string) bool {
	entry, err := parseEntry(podinfo.Entries[json.RawMessage](pod, AnnotationShape)[name])
	return err == nil && s.Shape != "" && entry.Hash != s.Shape
}

// containersOf returns the names that sidecars have in a pod. One that is upgraded hot is two containers, of which
// one idles. It is handing over while neither does.
func containersOf(pod *corev1.Pod, sidecars []string) (names []string, isHandingOver bool) {
	// OpenKruise gives the idle one the version 0.
	works := func(name string) bool {
		version := pod.Annotations["version.sidecarset.kruise.io/"+name]
		return version != "" && version != "0"
	}
	for _, name := range sidecars {
		first, second := name+"-1", name+"-2"
		if podinfo.Container(pod, name) != nil || podinfo.Container(pod, first) == nil {
			names = append(names, name)
			continue
		}
		names = append(names, first, second)
		isHandingOver = isHandingOver || (works(first) && works(second))
	}
	return names, isHandingOver
}

// parseEntry also takes the older form of an entry, which is the hash alone.
func parseEntry(text json.RawMessage) (entry Entry, err error) {
	if err := json.Unmarshal(text, &entry.Hash); err == nil {
		return entry, nil
	}
	err = json.Unmarshal(text, &entry)
	return entry, err
}

func deriveState(pod *corev1.Pod, update inPlaceUpdate, changedAt time.Time) string {
	for container, last := range update.LastContainerStatuses {
		if isUpdating(pod, container, last.ImageID, changedAt) {
			return Updating
		}
	}
	return Normal
}

// isUpdating reports whether a container is still in the upgrade that began at changedAt. OpenKruise never removes the
// entry of an upgrade, so a sidecar that fails long afterwards must not look as if it were still in it.
func isUpdating(pod *corev1.Pod, container, oldImageID string, changedAt time.Time) bool {
	status := podinfo.Status(pod, container)
	if status == nil {
		return podinfo.Container(pod, container) != nil
	}
	var startedAt time.Time
	if running := status.State.Running; running != nil {
		startedAt = running.StartedAt.Time
	} else if last := status.LastTerminationState.Terminated; last != nil {
		startedAt = last.StartedAt.Time
	}
	// Times are in seconds, so only the image tells that a change back to the old one has ended within its second.
	spec := podinfo.Container(pod, container)
	runsSpec := spec != nil && status.State.Running != nil && podinfo.SameImage(status.Image, spec.Image)
	switch {
	case status.ImageID == oldImageID && !startedAt.After(changedAt) && !runsSpec:
		return true
	case status.Ready:
		return false
	}
	// The upgrade itself made the pod unready, unless that came after the new container's start, or much later.
	unreadySince := podinfo.Condition(pod, corev1.ContainersReady).LastTransitionTime.Time
	wasReady := startedAt.After(changedAt) && unreadySince.After(startedAt)
	return !wasReady && !unreadySince.After(changedAt.Add(kubeletReaction))
}

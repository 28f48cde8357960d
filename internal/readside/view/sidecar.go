package view

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/internal/kruise"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
	"tidegate.dev/tidegate/store"
)

// reasonNoSet is for a sidecar whose set is gone, or no longer selects the pod.
const reasonNoSet = "NoSet"

// SidecarSet shows a set with the counts of one namespace's pods, or with "" of all.
func SidecarSet(fleet *sidecar.Fleet, scope string) *store.SidecarSet {
	counts := fleet.Count(scope)
	strategy := &fleet.Spec.UpdateStrategy
	view := &store.SidecarSet{
		Namespace:         fleet.Namespace,
		Name:              fleet.Name,
		UID:               string(fleet.UID),
		ResourceVersion:   fleet.ResourceVersion,
		Generation:        fleet.Generation,
		PlatformWide:      fleet.Spec.NamespaceSelector != nil,
		Scope:             scope,
		Selector:          metav1.FormatLabelSelector(&fleet.Spec.Selector),
		UpdateStrategy:    store.UpdateStrategy{Paused: strategy.Paused, DrainSeconds: strategy.DrainSeconds},
		CreatedAt:         fleet.CreationTimestamp.UTC(),
		MatchedPods:       counts.Matched,
		UpdatedPods:       counts.Updated,
		UpdatingPods:      counts.Updating,
		NotInjectedPods:   counts.NotInjected,
		NeedsRecreatePods: counts.NeedsRecreate,
		UnhealthyPods:     fleet.Unhealthy(scope),
		Rollout:           heldBy(fleet),
	}
	view.Reason, view.Message = fleet.Summary(scope, counts)
	if view.UnhealthyPods > 0 {
		view.Message += fmt.Sprintf(" Pods with a sidecar that is not ready: %d.", view.UnhealthyPods)
	}
	if strategy.MaxUnavailable != nil {
		view.UpdateStrategy.MaxUnavailable = *intOrPercent(strategy.MaxUnavailable)
	}
	template := &fleet.Spec.SidecarTemplate
	if newest := fleet.Newest(); newest != nil {
		view.Revision = newest.Hash
		template = newest.Template
	}
	view.Containers = sidecarContainers(template)
	return view
}

func sidecarContainers(template *v1alpha1.SidecarTemplate) []store.Sidecar {
	views := []store.Sidecar{}
	for _, container := range template.InitContainers {
		kind := store.SidecarInit
		if container.IsNative() {
			kind = store.SidecarNative
		}
		views = append(views, store.Sidecar{Name: container.Name, Image: container.Image, Kind: kind})
	}
	for _, container := range template.Containers {
		views = append(views, store.Sidecar{Name: container.Name, Image: container.Image, Kind: store.SidecarPlain})
	}
	return views
}

// SidecarMember shows a pod's standing in a set that selects it.
func SidecarMember(m *sidecar.Member, set *sidecar.Set) store.PodSidecar {
	view := recordedSidecar(m.Pod, set.Key(), m.Record)
	view.UpToDate = m.Runs(set.Newest()) && !m.Updating()
	view.Reason, view.Message = m.Why(set)
	return view
}

// recordedSidecar shows what the pod alone says about a set. Record is nil for a pod that was not injected.
func recordedSidecar(pod *corev1.Pod, key string, record *sidecar.Record) store.PodSidecar {
	view := store.PodSidecar{
		Namespace:    pod.Namespace,
		Pod:          pod.Name,
		SidecarSet:   key[strings.LastIndex(key, "/")+1:],
		PlatformWide: strings.Contains(key, "/"),
		Manager:      store.ManagerTidegate,
		State:        store.SidecarNormal,
		Images:       map[string]string{},
		Since:        pod.CreationTimestamp.UTC(),
	}
	if record == nil {
		view.Healthy = true
		return view
	}
	view.Cause = record.UnhealthyCause(pod)
	view.Healthy = view.Cause == ""
	view.Injected = true
	view.Revision = record.Hash
	if record.State == sidecar.Updating {
		view.State = store.SidecarUpdating
	}
	if !record.UpdateTimestamp.IsZero() {
		view.Since = record.UpdateTimestamp.UTC()
	}
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		if slices.Contains(record.SidecarList, container.Name) {
			view.Images[container.Name] = container.Image
		}
	}
	return view
}

// PodSidecars shows a pod in each of the sets that select it, and in those that it only has a record of.
func PodSidecars(pod *corev1.Pod, sets []*sidecar.Set, kubeletVersion string, now time.Time) []store.PodSidecar {
	views := []store.PodSidecar{}
	records := maps.Clone(sidecar.Records(pod))
	for _, set := range sets {
		if set.Selects(pod) {
			m := set.Member(pod, kubeletVersion, now)
			views = append(views, SidecarMember(&m, set))
			delete(records, set.Key())
		}
	}
	for _, key := range slices.Sorted(maps.Keys(records)) {
		// No controller is left to record the end of an upgrade.
		record := records[key]
		if settled, _ := record.Settled(pod, now); settled {
			record.State = sidecar.Normal
		}
		view := recordedSidecar(pod, key, &record)
		view.Reason = reasonNoSet
		view.Message = "The set is gone, or no longer selects this pod."
		views = append(views, view)
	}
	return views
}

// KruiseSidecar shows a pod's standing in an OpenKruise set.
func KruiseSidecar(pod *corev1.Pod, set string, record sidecar.Record, newest kruise.Set) store.PodSidecar {
	view := recordedSidecar(pod, set, &record)
	view.Manager = store.ManagerOpenKruise
	view.PlatformWide = true
	switch {
	case view.State == store.SidecarUpdating:
		view.Reason = sidecar.ReasonRestarting
	case newest.Hash == "":
		view.Reason = reasonNoSet
		view.Message = "The OpenKruise SidecarSet cannot be read, so its newest revision is not known."
	case newest.Hash != record.Hash && newest.NeedsNewPod(pod, set):
		view.Reason = sidecar.ReasonNeedsRecreate
		view.Message = "Recreate it: more than images has changed in the set, so OpenKruise does not upgrade it."
	case newest.Hash != record.Hash:
		view.Reason = sidecar.ReasonWaiting
	default:
		view.UpToDate = true
	}
	return view
}

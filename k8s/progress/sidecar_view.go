package progress

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/k8s/plan/sidecar"
	"tidegate.dev/tidegate/store"
)

// reasonNoSet is for a sidecar whose set is gone, or no longer selects the pod.
const reasonNoSet = "NoSet"

// SidecarSetView shows a set with the counts of one namespace's pods, or with "" of all.
func SidecarSetView(fleet *sidecar.Fleet, scope string) *store.SidecarSet {
	counts, strategy := fleet.Count(scope), &fleet.Spec.UpdateStrategy
	view := &store.SidecarSet{
		Namespace:         fleet.Namespace,
		Name:              fleet.Name,
		UID:               string(fleet.UID),
		ResourceVersion:   fleet.ResourceVersion,
		Generation:        fleet.Generation,
		PlatformWide:      fleet.Spec.NamespaceSelector != nil,
		Scope:             scope,
		Selector:          metav1.FormatLabelSelector(&fleet.Spec.Selector),
		Containers:        []store.Sidecar{},
		UpdateStrategy:    store.UpdateStrategy{Paused: strategy.Paused},
		CreatedAt:         fleet.CreationTimestamp.UTC(),
		MatchedPods:       counts.Matched,
		UpdatedPods:       counts.Updated,
		UpdatingPods:      counts.Updating,
		NotInjectedPods:   counts.NotInjected,
		NeedsRecreatePods: counts.NeedsRecreate,
		Rollout:           heldBy(fleet),
	}
	view.UnhealthyPods, view.UpdateStrategy.DrainSeconds = fleet.Unhealthy(scope), strategy.DrainSeconds
	view.Reason, view.Message = fleet.Summary(scope, counts)
	if view.UnhealthyPods > 0 {
		view.Message += fmt.Sprintf(" Pods with a sidecar that is not ready: %d.", view.UnhealthyPods)
	}
	if strategy.MaxUnavailable != nil {
		view.UpdateStrategy.MaxUnavailable = *amount(strategy.MaxUnavailable)
	}
	template := &fleet.Spec.SidecarTemplate
	if newest := fleet.Newest(); newest != nil {
		view.Revision, template = newest.Hash, newest.Template
	}
	for _, container := range template.InitContainers {
		kind := store.SidecarInit
		if container.IsNative() {
			kind = store.SidecarNative
		}
		view.Containers = append(
			view.Containers,
			store.Sidecar{Name: container.Name, Image: container.Image, Kind: kind},
		)
	}
	for _, container := range template.Containers {
		view.Containers = append(
			view.Containers,
			store.Sidecar{Name: container.Name, Image: container.Image, Kind: store.SidecarPlain},
		)
	}
	return view
}

func memberView(m *sidecar.Member, set *sidecar.Set) store.PodSidecar {
	view := recordView(m.Pod, set.Key(), m.Record)
	view.UpToDate = m.Runs(set.Newest()) && !m.Updating()
	view.Reason, view.Message = m.Why(set)
	return view
}

// recordView shows what the pod alone says. Record is nil for a pod that was not injected.
func recordView(pod *corev1.Pod, key string, record *sidecar.Record) store.PodSidecar {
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
	if view.Injected, view.Revision = true, record.Hash; record.State == sidecar.Updating {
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

// sidecarsOf shows a pod in each of the sets that select it, and in those that it only has a record of.
func sidecarsOf(pod *corev1.Pod, sets []*sidecar.Set, kubeletVersion string, now time.Time) []store.PodSidecar {
	views, records := []store.PodSidecar{}, maps.Clone(sidecar.Records(pod))
	for _, set := range sets {
		if set.Selects(pod) {
			m := set.Member(pod, kubeletVersion, now)
			views = append(views, memberView(&m, set))
			delete(records, set.Key())
		}
	}
	for _, key := range slices.Sorted(maps.Keys(records)) {
		// No controller is left to record the end of an upgrade.
		record := records[key]
		if settled, _ := record.Settled(pod, now); settled {
			record.State = sidecar.Normal
		}
		view := recordView(pod, key, &record)
		view.Reason, view.Message = reasonNoSet, "The set is gone, or no longer selects this pod."
		views = append(views, view)
	}
	return views
}

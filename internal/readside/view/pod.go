package view

import (
	"tidegate.dev/tidegate/internal/podstatus"
	"tidegate.dev/tidegate/internal/restarts"
	"tidegate.dev/tidegate/store"
)

// Pod shows one pod of a rollout's target or of a pool.
func Pod(pod podstatus.View, sidecars []store.PodSidecar) store.Pod {
	object := pod.Object
	return store.Pod{
		Namespace:   object.Namespace,
		Name:        object.Name,
		Updated:     pod.Updated,
		Ready:       pod.Ready,
		Terminating: object.DeletionTimestamp != nil,
		Revision:    pod.Revision,
		Images:      pod.Images,
		Restarts:    restarts.Total(object),
		Reason:      pod.Reason,
		Node:        object.Spec.NodeName,
		CreatedAt:   object.CreationTimestamp.UTC(),
		Sidecars:    sidecars,
	}
}

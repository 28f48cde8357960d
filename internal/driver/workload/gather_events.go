package workload

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/podstatus"
)

// GatherFailedCreate returns why a held workload's controller last failed to create a pod during the rollout, for the
// kinds that report that only as an Event. No cache has those.
func (s *Snapshot) GatherFailedCreate(ctx context.Context, from read.Source) (message string) {
	if from.Indexed || s.Hold == nil {
		return ""
	}
	var events corev1.EventList
	failedCreates := client.MatchingFields{"involvedObject.uid": string(s.Object.GetUID()), "reason": "FailedCreate"}
	// The result only adds to a message, so a failure to read is let pass.
	_ = from.Targets.List(ctx, &events, client.InNamespace(s.Object.GetNamespace()), failedCreates)
	since := s.Rollout.CreationTimestamp.Time
	for i := range events.Items {
		if event := &events.Items[i]; !event.LastTimestamp.Time.Before(since) {
			since = event.LastTimestamp.Time
			message = podstatus.Shorten(event.Message)
		}
	}
	return message
}

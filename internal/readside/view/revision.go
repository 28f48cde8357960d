package view

import (
	corev1 "k8s.io/api/core/v1"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/kube/podinfo"
	"tidegate.dev/tidegate/internal/podstatus"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
)

// PodCounts counts a workload's pods by the value of their revision label.
type PodCounts map[string]struct{ all, ready int32 }

// Add counts one pod, unless it is being deleted or has ended.
func (c PodCounts) Add(pod podstatus.View) {
	if !podinfo.Active(pod.Object) {
		return
	}
	count := c[pod.Revision]
	count.all++
	if pod.Ready {
		count.ready++
	}
	c[pod.Revision] = count
}

// History is what tells a workload's revisions apart, besides their own records.
type History struct {
	Pods PodCounts
	// Stable is the stable template, or nil if that is not known.
	Stable *corev1.PodTemplateSpec
	// Hold is nil unless the workload has one.
	Hold *workload.Hold
	// Rollouts are those that have claimed this workload, in any order.
	Rollouts []v1alpha1.Rollout
}

// Revision shows one of a workload's revisions.
func Revision(revision workload.Revision, history *History) store.Revision {
	hold := history.Hold
	return store.Revision{
		Revision:      revision.Number,
		Hash:          revision.Label,
		Images:        podstatus.Images(&revision.Template.Spec),
		Replicas:      history.Pods[revision.Label].all,
		ReadyReplicas: history.Pods[revision.Label].ready,
		Stable:        driver.Equal(revision.Template, history.Stable),
		Rejected:      KeepsRejected(hold) && driver.Equal(revision.Template, hold.Wanted),
		Rollout:       latestRolloutTo(revision.Template, history.Rollouts),
		CreatedAt:     revision.CreatedAt.UTC(),
	}
}

// latestRolloutTo returns the name of the latest rollout that moved its workload to the template, or "".
func latestRolloutTo(template *corev1.PodTemplateSpec, rollouts []v1alpha1.Rollout) string {
	var latest *v1alpha1.Rollout
	for i := range rollouts {
		r := &rollouts[i]
		claimed, err := driver.ClaimedTemplates(r)
		if err != nil || !driver.Equal(claimed.Next, template) || driver.Equal(claimed.Previous, template) {
			continue
		}
		if latest == nil || isLater(r, latest) {
			latest = r
		}
	}
	if latest == nil {
		return ""
	}
	return latest.Name
}

// isLater compares two rollouts of one workload. Times have whole seconds, and within one a retry follows its original.
func isLater(a, b *v1alpha1.Rollout) bool {
	order := a.CreationTimestamp.Compare(b.CreationTimestamp.Time)
	return order > 0 || (order == 0 && (a.Spec.RetryOf == b.Name || b.Status.SupersededBy == a.Name))
}

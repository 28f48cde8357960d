package workload

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Revision is one of the templates that Kubernetes keeps for a workload.
type Revision struct {
	// Number is as `kubectl rollout history` shows it. A template that returns gets a new one.
	Number int64
	// Label is the value of the revision label on its pods.
	Label     string
	Template  *corev1.PodTemplateSpec
	CreatedAt time.Time
}

// Revisions reads a workload's revisions from kube-apiserver, the lowest number first.
func (d Driver) Revisions(ctx context.Context, kube client.Reader, workload Object) ([]Revision, error) {
	revisions, err := d.Type.ListRevisions(ctx, kube, workload)
	slices.SortFunc(revisions, func(a, b Revision) int { return cmp.Compare(a.Number, b.Number) })
	return revisions, err
}

// Stable is the last revision of a workload that was complete.
type Stable struct {
	// Label is the value of the revision label on its pods.
	Label string
	// Template is nil if it is the one that the snapshot has assumed.
	Template *corev1.PodTemplateSpec
	// Pods counts its pods, and Ready the ready ones among them.
	Pods, Ready int32
	// Mixed is true if there are pods of another revision, apart from those of an intercepted change.
	Mixed bool
}

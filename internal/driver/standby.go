package driver

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/watch"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/standby"
)

// StandbyHost is a Driver of a kind of workload that can have standby pods.
// The workload that a method is given must be of the driver's kind.
type StandbyHost interface {
	// LoadSite reads a workload with all that bears on its standby pods. It need not exist.
	LoadSite(ctx context.Context, from read.Source, key client.ObjectKey, now time.Time) (*standby.Site, error)
	// WatchSites reports a workload whenever something changes that LoadSite reads for it.
	WatchSites(ctx context.Context, informers cache.Cache, changed watch.Changed) error

	// WhyNoStandby returns why this workload cannot have standby pods, as the rest of a sentence about it, or "".
	WhyNoStandby(workload client.Object) string
	// EscapedPolicy names a NetworkPolicy that limits the egress of the workload's pods, if none would limit that of
	// its standby pods. Otherwise it returns "".
	EscapedPolicy(workload client.Object, around *standby.Surroundings) string
	// StandbyConditions returns a rollout's conditions about its standby pods. A rollout without any has none.
	StandbyConditions(ctx context.Context, from read.Source, r *v1alpha1.Rollout) ([]metav1.Condition, error)
}

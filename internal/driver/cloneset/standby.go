package cloneset

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver/cloneset/site"
	"tidegate.dev/tidegate/internal/kruise"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/watch"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/standby"
)

// LoadSite implements driver.StandbyHost.
func (Driver) LoadSite(
	ctx context.Context, from read.Source, key client.ObjectKey, now time.Time,
) (*standby.Site, error) {
	return site.Load(ctx, from, key, now)
}

// WatchSites implements driver.StandbyHost.
func (Driver) WatchSites(ctx context.Context, informers cache.Cache, changed watch.Changed) error {
	return site.Watch(ctx, informers, changed)
}

// WhyNoStandby implements driver.StandbyHost.
func (Driver) WhyNoStandby(workload client.Object) string {
	return site.Describe(workload.(*kruise.CloneSet)).Unfit
}

// EscapedPolicy implements driver.StandbyHost.
func (Driver) EscapedPolicy(workload client.Object, around *standby.Surroundings) string {
	set := workload.(*kruise.CloneSet)
	return around.EscapedPolicy(site.Describe(set), &set.Spec.Template)
}

// StandbyConditions implements driver.StandbyHost. A CloneSet's rollout has no standby pods of its own.
func (Driver) StandbyConditions(context.Context, read.Source, *v1alpha1.Rollout) ([]metav1.Condition, error) {
	return nil, nil
}

package deployment

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver/deployment/site"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/watch"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/standby"
)

// LoadSite implements driver.StandbyHost.
func (Driver) LoadSite(
	ctx context.Context,
	from read.Source,
	key client.ObjectKey,
	now time.Time,
) (*standby.Site, error) {
	return site.Load(ctx, from, key, now)
}

// WatchSites implements driver.StandbyHost.
func (Driver) WatchSites(ctx context.Context, informers cache.Cache, changed watch.Changed) error {
	return site.Watch(ctx, informers, changed)
}

// WhyNoStandby implements driver.StandbyHost.
func (Driver) WhyNoStandby(workload client.Object) string {
	return standby.Unfit(workload.(*appsv1.Deployment))
}

// EscapedPolicy implements driver.StandbyHost.
func (Driver) EscapedPolicy(workload client.Object, around *standby.Surroundings) string {
	return around.Unconfined(workload.(*appsv1.Deployment))
}

// StandbyConditions implements driver.StandbyHost.
func (Driver) StandbyConditions(
	ctx context.Context, from read.Source, r *v1alpha1.Rollout,
) ([]metav1.Condition, error) {
	return site.WarmRules(ctx, from, r)
}

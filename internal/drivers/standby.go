package drivers

import (
	"context"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/kube/watch"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/standby"
)

// StandbyHostOf returns the driver of a kind that can have standby pods.
func StandbyHostOf(name v1alpha1.TargetKind) (_ driver.StandbyHost, isHost bool) {
	d, _ := Of(name) // An unknown kind has no standby pods.
	host, isHost := d.(driver.StandbyHost)
	return host, isHost
}

// StandbyConditions returns a rollout's conditions about its standby pods, if its kind of target can have any.
func StandbyConditions(ctx context.Context, from read.Source, r *v1alpha1.Rollout) ([]metav1.Condition, error) {
	host, isHost := StandbyHostOf(r.Spec.Target.Kind)
	if !isHost {
		return nil, nil
	}
	return host.StandbyConditions(ctx, from, r)
}

// WatchSites reports the workloads of every kind that can have standby pods. A key's name is such as "Deployment/web".
func WatchSites(ctx context.Context, informers cache.Cache, changed watch.Changed) error {
	for _, d := range all {
		host, isHost := d.(driver.StandbyHost)
		if !isHost {
			continue
		}
		withKind := func(key client.ObjectKey, within time.Duration) {
			key.Name = string(d.Kind()) + "/" + key.Name
			changed(key, within)
		}
		if err := host.WatchSites(ctx, informers, withKind); err != nil {
			return err
		}
	}
	return nil
}

// LoadSite reads the site for a key that WatchSites has reported.
func LoadSite(ctx context.Context, from read.Source, key client.ObjectKey, now time.Time) (*standby.Site, error) {
	kindName, name, _ := strings.Cut(key.Name, "/")
	host, isHost := StandbyHostOf(v1alpha1.TargetKind(kindName))
	if !isHost {
		return nil, fmt.Errorf("%s cannot have standby pods", key.Name)
	}
	return host.LoadSite(ctx, from, client.ObjectKey{Namespace: key.Namespace, Name: name}, now)
}

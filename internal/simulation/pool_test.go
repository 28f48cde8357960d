package simulation

import (
	"testing"

	"tidegate.dev/tidegate/k8s/plan/standby"
)

func TestPoolsKeepTheirPromisesInRandomHistories(t *testing.T) {
	t.Parallel()
	runHistories(t, 8, poolHistories((*standby.Site).Plan))
}

func TestPlantedPoolBugsAreCaught(t *testing.T) {
	t.Parallel()
	for name, plant := range map[string]func(*standby.Site){
		"a Service is overlooked":              func(s *standby.Site) { s.Services = nil },
		"the pool follows an unapproved image": func(s *standby.Site) { s.Stable = &s.Deployment.Spec.Template },
		"every ReplicaSet passes for stable":   takesEverySetForStable,
	} {
		expectCaught(t, name, poolHistories(func(site *standby.Site) *standby.Step {
			plant(site)
			return site.Plan()
		}))
	}
}

func takesEverySetForStable(site *standby.Site) {
	for i := range site.Sets {
		site.Sets[i].Spec.Template.Spec = site.Stable.Spec
	}
}

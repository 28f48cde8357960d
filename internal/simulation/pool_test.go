package simulation

import (
	"cmp"
	"testing"

	"tidegate.dev/tidegate/k8s/plan/standby"
)

func TestPoolsKeepTheirPromisesInRandomHistories(t *testing.T) {
	t.Parallel()
	runHistories(t, 8, poolHistories(newDeploymentTarget, (*standby.Site).Plan))
}

func TestPlantedPoolBugsAreCaught(t *testing.T) {
	t.Parallel()
	for name, plant := range map[string]func(*standby.Site){
		"a Service is overlooked":              func(s *standby.Site) { s.Services = nil },
		"the pool follows an unapproved image": func(s *standby.Site) { s.Stable = &s.Deployment.Spec.Template },
		"every ReplicaSet passes for stable":   takesEverySetForStable,
	} {
		expectCaught(t, name, poolHistories(newDeploymentTarget, func(site *standby.Site) *standby.Step {
			plant(site)
			return site.Plan()
		}))
	}
}

func TestPoolsOfCloneSetsKeepTheirPromisesInRandomHistories(t *testing.T) {
	t.Parallel()
	runHistories(t, 12, poolHistories(newCloneSetTarget, (*standby.Site).Plan))
}

func TestPlantedBugsInPoolsOfCloneSetsAreCaught(t *testing.T) {
	t.Parallel()
	for name, plant := range map[string]func(*standby.Workload, *standby.PodSet){
		"any set takes promotions": func(_ *standby.Workload, set *standby.PodSet) { set.Closed = false },
		"the pool follows an unapproved image": func(w *standby.Workload, _ *standby.PodSet) {
			w.PoolTemplate = cmp.Or(w.Sets[0].Template, w.PoolTemplate)
		},
	} {
		expectCaught(t, name, poolHistories(newCloneSetTarget, func(site *standby.Site) *standby.Step {
			for i := range site.Workload.Sets {
				plant(site.Workload, &site.Workload.Sets[i])
			}
			return site.Plan()
		}))
	}
}

func takesEverySetForStable(site *standby.Site) {
	for i := range site.Sets {
		site.Sets[i].Spec.Template.Spec = site.Stable.Spec
	}
}

package telemetry

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/group"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

const (
	// mostNamed bounds the series of each metric that names an object. Only those in trouble are named.
	mostNamed = 100
	// startWithin is far more than a rollout needs to take its target.
	startWithin = time.Minute
)

var (
	leader = prometheus.NewDesc("tidegate_leader", "1 in the controller that leads. Only that one reports on objects.",
		nil, nil)
	rolloutsByPhase = prometheus.NewDesc("tidegate_rollouts", "Stored rollouts.", []string{"phase"}, nil)
	stuckRollout    = prometheus.NewDesc(
		"tidegate_rollout_stuck",
		"1 for a rollout or a group that has a failed batch, or cannot take or hand back its target.",
		[]string{"rollout", "reason"},
		nil,
	)
	groupsByPhase = prometheus.NewDesc("tidegate_rollout_groups", "Stored rollout groups.", []string{"phase"}, nil)
	standbyPods   = prometheus.NewDesc("tidegate_standby_pods", "The pods of all pools: wanted or ready.",
		[]string{"state"}, nil)
	emptyPool = prometheus.NewDesc("tidegate_standby_pool_empty", "1 for a pool that wants pods and has no ready one.",
		[]string{"pool"}, nil)
	clusters         = prometheus.NewDesc("tidegate_clusters", "Registered member clusters.", nil, nil)
	unreachedCluster = prometheus.NewDesc("tidegate_cluster_unreachable",
		"1 for a member cluster that does not answer.", []string{"member"}, nil)
)

// Census reports on the cluster's objects, from the leader's informers at each scrape. The zero value does not lead.
type Census struct{ informers atomic.Pointer[client.Reader] }

// Lead reports from the informers until ctx ends.
func (c *Census) Lead(ctx context.Context, informers client.Reader) {
	c.informers.Store(&informers)
	<-ctx.Done()
	c.informers.CompareAndSwap(&informers, nil)
}

// Describe implements prometheus.Collector.
func (c *Census) Describe(into chan<- *prometheus.Desc) {
	all := []*prometheus.Desc{
		leader, rolloutsByPhase, stuckRollout, groupsByPhase,
		standbyPods, emptyPool, clusters, unreachedCluster,
	}
	for _, desc := range all {
		into <- desc
	}
}

// Collect implements prometheus.Collector.
func (c *Census) Collect(into chan<- prometheus.Metric) {
	informers := c.informers.Load()
	into <- flag(leader, informers != nil)
	if informers == nil {
		return
	}
	var rollouts v1alpha1.RolloutList
	var groups v1alpha1.RolloutGroupList
	var pools v1alpha1.StandbyPoolList
	var members v1alpha1.ClusterList
	list := func(list client.ObjectList) error {
		return (*informers).List(context.Background(), list, client.UnsafeDisableDeepCopy)
	}
	if err := errors.Join(list(&rollouts), list(&groups), list(&pools), list(&members)); err != nil {
		return // The informers are stopping.
	}
	metrics := slices.Concat(
		ofRollouts(rollouts.Items, rolloutsByPhase),
		ofRollouts(standIns(groups.Items), groupsByPhase),
		ofPools(pools.Items),
		ofClusters(members.Items),
	)
	for _, metric := range metrics {
		into <- metric
	}
}

// standIns names each group/NAME, which no rollout can be called.
func standIns(groups []v1alpha1.RolloutGroup) []v1alpha1.Rollout {
	rollouts := make([]v1alpha1.Rollout, len(groups))
	for i := range groups {
		rollouts[i] = *group.AsRollout(&groups[i])
		rollouts[i].Name = "group/" + groups[i].Name
	}
	return rollouts
}

func ofRollouts(rollouts []v1alpha1.Rollout, byPhase *prometheus.Desc) []prometheus.Metric {
	var stuck [][]string
	phases := map[v1alpha1.Phase]int{
		v1alpha1.PhasePending:     0,
		v1alpha1.PhaseRolling:     0,
		v1alpha1.PhasePaused:      0,
		v1alpha1.PhaseSucceeded:   0,
		v1alpha1.PhaseRollingBack: 0,
		v1alpha1.PhaseRolledBack:  0,
		v1alpha1.PhaseFailed:      0,
	}
	for i := range rollouts {
		r := &rollouts[i]
		phase, reason := r.Status.Phase, r.Status.Reason
		if phase == "" {
			phase, reason = v1alpha1.PhasePending, v1alpha1.ReasonStarting
		}
		phases[phase]++
		cannotStart := phase == v1alpha1.PhasePending && time.Since(r.CreationTimestamp.Time) > startWithin
		if cannotStart || r.Status.Failure != nil || reason == v1alpha1.ReasonHandingBack {
			stuck = append(stuck, []string{r.Namespace + "/" + r.Name, reason})
		}
	}
	metrics := named(stuckRollout, stuck)
	for phase, n := range phases {
		metrics = append(metrics, gauge(byPhase, n, string(phase)))
	}
	return metrics
}

func ofPools(pools []v1alpha1.StandbyPool) []prometheus.Metric {
	var empty [][]string
	var wanted, ready int
	for i := range pools {
		pool := &pools[i]
		wanted += int(pool.Spec.Replicas)
		ready += int(pool.Status.Ready)
		if pool.Spec.Replicas > 0 && pool.Status.Ready == 0 {
			empty = append(empty, []string{pool.Namespace + "/" + pool.Name})
		}
	}
	return append(named(emptyPool, empty), gauge(standbyPods, wanted, "wanted"), gauge(standbyPods, ready, "ready"))
}

func ofClusters(members []v1alpha1.Cluster) []prometheus.Metric {
	var unreachable [][]string
	for i := range members {
		if meta.IsStatusConditionFalse(members[i].Status.Conditions, v1alpha1.ConditionReachable) {
			unreachable = append(unreachable, []string{members[i].Name})
		}
	}
	return append(named(unreachedCluster, unreachable), gauge(clusters, len(members)))
}

// named returns a series for each of the first mostNamed objects. It sorts them, so that each scrape has the same
// ones and an alert can stay pending for its whole duration.
func named(desc *prometheus.Desc, labels [][]string) (metrics []prometheus.Metric) {
	slices.SortFunc(labels, slices.Compare)
	for _, values := range labels[:min(len(labels), mostNamed)] {
		metrics = append(metrics, gauge(desc, 1, values...))
	}
	return metrics
}

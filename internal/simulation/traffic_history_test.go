package simulation

import (
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"tidegate.dev/tidegate/internal/traffic"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/batch"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// trafficHistory is a rollout with traffic, and those that supersede it, behind a gateway that lags.
type trafficHistory struct {
	*world
	gateway  *gatewayModel
	original *appsv1.Deployment
	decide   decider
	// runs has every rollout, the latest last.
	runs []*rolloutRun
	// images has the new image of each.
	images map[*rolloutRun]string
	// isIntercepted is true if the rollouts come from changes of the template.
	isIntercepted bool

	// A calm history has no scaling and no failures, so nothing is excused in it.
	calm bool
	// scaledAt and failedAt are zero until that has happened.
	scaledAt, failedAt time.Time
	// isKubernetes is true while one of Kubernetes' controllers runs.
	isKubernetes bool
}

func newTrafficHistory(seed uint64, decide decider) *trafficHistory {
	h := &trafficHistory{world: newWorld(seed), decide: decide, images: map[*rolloutRun]string{}}
	h.isIntercepted = h.chance(35)
	h.calm = h.chance(50)
	h.original = h.randomDeployment(h.randomSize())
	if *h.original.Spec.Replicas == 1 {
		h.original.Spec.Strategy.RollingUpdate.MaxSurge = new(intstr.FromInt32(1))
	}
	h.store.create(h.original.DeepCopy())
	h.store.create(&corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: workloadName},
		Spec:       corev1.ServiceSpec{Selector: map[string]string{"app": workloadName}},
	})
	h.store.create(newRoute())
	h.settleDeployments()
	h.store.now = h.store.now.Add(time.Hour)
	h.settleDeployments()
	h.syncEndpoints()
	h.kubelet.startup[oldImage] = pick(h.world, 0, time.Second, 4*time.Second)

	h.gateway = &gatewayModel{world: h.world, inForce: routingOf(newRoute()), onApply: h.checkApplied}
	h.gateway.confirm()
	h.store.watchers = append(h.store.watchers, h.checkWrite)
	h.start(false)
	return h
}

func (h *trafficHistory) randomSize() int32 {
	return 1 + h.random.Int32N(pick[int32](h.world, 3, 7, 12, 12, 30))
}

func (h *trafficHistory) deployment() *appsv1.Deployment {
	return get[*appsv1.Deployment](h.store, workloadName)
}

func (h *trafficHistory) size() int32       { return *h.deployment().Spec.Replicas }
func (h *trafficHistory) image() string     { return h.images[h.run()] }
func (h *trafficHistory) isHealthy() bool   { return h.kubelet.startup[h.image()] != never }
func (h *trafficHistory) isDisturbed() bool { return !h.scaledAt.IsZero() || !h.failedAt.IsZero() }

// run returns the latest rollout, apart from one that has ended without taking over.
func (h *trafficHistory) run() *rolloutRun {
	for _, run := range slices.Backward(h.runs[1:]) {
		if !run.hasEnded() || run.status().Claim != nil || run.status().Traffic != nil {
			return run
		}
	}
	return h.runs[0]
}

func (h *trafficHistory) budgetOf(spec *v1alpha1.RolloutSpec) batch.Budget {
	own := h.original.Spec.Strategy.RollingUpdate
	if spec.MaxSurge != nil {
		return batch.NewBudget(*spec.MaxSurge, *own.MaxUnavailable, h.size())
	}
	return batch.NewBudget(*own.MaxSurge, *own.MaxUnavailable, h.size())
}

func (h *trafficHistory) capacityOf(spec *v1alpha1.RolloutSpec) traffic.Capacity {
	return traffic.NewCapacity(h.size(), h.budgetOf(spec), 0)
}

func (h *trafficHistory) start(supersede bool) {
	image := fmt.Sprint("web:", len(h.runs)+2)
	h.kubelet.startup[image] = pick(h.world, 0, 0, time.Second, time.Second, 3*time.Second, never)
	spec := h.randomSpec(v1alpha1.Target{Kind: v1alpha1.KindDeployment, Name: workloadName}, "app", image)
	spec.Supersede = supersede
	spec.Traffic = &v1alpha1.Traffic{HTTPRoute: workloadName, Service: workloadName, DrainSeconds: drainSeconds}
	switch {
	case h.chance(25):
		all := batch.Percent(100)
		spec.MaxSurge = &all
		spec.Batches = []v1alpha1.Batch{
			{Replicas: all, Weight: new(int32(0)), Pause: true},
			{Replicas: all, Weight: new(int32(100)), BakeSeconds: 5},
		}
	case supersede && h.run().status().Claim != nil && h.chance(30):
		spec.Traffic = nil // It is inherited.
	default:
		spec.Batches = h.withWeights(&spec, 0)
	}
	var run *rolloutRun
	if h.isIntercepted {
		run = h.setImage(image, spec.Plan())
	} else {
		run = h.startRollout(spec, h.checkStatus)
	}
	if run == nil {
		return
	}
	h.images[run] = image
	run.decide = h.decide
	run.meanwhile = func() {
		if h.chance(15) {
			h.syncKubernetes(true)
		}
	}
	h.runs = append(h.runs, run)
}

// withWeights returns the spec's batches with such weights and matches, from an index on, as the API would accept.
func (h *trafficHistory) withWeights(spec *v1alpha1.RolloutSpec, from int) []v1alpha1.Batch {
	plan := slices.Clone(spec.Batches)
	for i := from; i < len(plan); i++ {
		if h.chance(30) {
			plan[i].Match = []v1alpha1.RequestMatch{{Headers: []v1alpha1.HeaderMatch{{Name: "x-canary", Value: "1"}}}}
		}
		for range 3 {
			plan[i].Weight = new(pick(h.world, 0, 5, 100, h.random.Int32N(101)))
			if len(v1alpha1.ValidateBatches(plan)) == 0 && h.capacityOf(spec).CheckPlan(plan, from) == nil {
				break
			}
			plan[i].Weight = nil
		}
	}
	return plan
}

func (h *trafficHistory) resize() {
	r := h.run().stored().DeepCopy()
	kept := min(len(r.Spec.Batches), int(r.Status.CurrentBatch)+1)
	spec := r.Spec
	spec.Batches = h.randomBatches(r.Spec.Batches[:kept])
	if spec.Traffic != nil {
		spec.Batches = h.withWeights(&spec, kept)
	}
	if changed, _ := rollout.Resize(r, spec.Batches, "someone", h.store.now); changed {
		h.store.update(r)
	}
}

func (h *trafficHistory) supersede() {
	if status := h.run().status(); len(h.runs) < 3 && (status.Claim != nil || h.isIntercepted) &&
		status.Outcome == nil {
		h.start(true)
	}
}

func (h *trafficHistory) scale(size int32) {
	h.scaledAt = h.store.now
	scaled := h.deployment().DeepCopy()
	scaled.Spec.Replicas = &size
	h.store.update(scaled)
}

func (h *trafficHistory) failPod() {
	pods := all[*corev1.Pod](h.store)
	if len(pods) == 0 {
		return
	}
	h.failedAt = h.store.now
	if pod := pick(h.world, pods...); h.chance(50) {
		h.store.lose(pod)
	} else if isReady(pod) {
		h.kubelet.blip(pod)
	}
}

// syncKubernetes runs one of Kubernetes' controllers.
func (h *trafficHistory) syncKubernetes(lags bool) {
	h.isKubernetes = true
	defer func() { h.isKubernetes = false }()
	writesStatus := !lags || h.chance(80)
	switch sets := all[*appsv1.ReplicaSet](h.store); {
	case h.chance(20):
		h.syncEndpoints()
	case h.chance(40) || len(sets) == 0:
		h.syncDeployment(h.deployment(), writesStatus)
	default:
		h.syncReplicaSet(pick(h.world, sets...), writesStatus)
	}
}

func (h *trafficHistory) tick() {
	h.world.tick()
	h.gateway.catchUp()
}

// step is one random event.
func (h *trafficHistory) step() {
	switch n := h.random.IntN(1000); {
	case n < 300:
		h.run().reconcile(true)
	case n < 320:
		pick(h.world, h.runs...).reconcile(true)
	case n < 720:
		h.syncKubernetes(true)
	case n < 800:
		pick(h.world, h.gateway.confirm, h.gateway.confirm, h.gateway.applyNext, h.gateway.learnEndpoints)()
	case n < 940:
		h.tick()
	case n < 975:
		h.run().command(pick(h.world, v1alpha1.ActionResume, v1alpha1.ActionResume, v1alpha1.ActionRetry))
	case n < 979:
		h.run().command(v1alpha1.ActionPause)
	case n < 984:
		h.resize()
	case n < 985:
		h.run().command(pick(h.world, v1alpha1.ActionAbort, v1alpha1.ActionAbort, v1alpha1.ActionPromote))
	case n < 986:
		h.supersede()
	case n < 987 && h.isIntercepted && h.run().status().Outcome == nil && h.chance(30):
		h.setImage(oldImage, h.run().stored().Spec.Plan())
	case n < 990:
		h.gateway.isDown = h.chance(20)
	case h.calm:
	case n < 993 && h.chance(10):
		h.scale(0)
	case n < 993:
		h.scale(h.randomSize())
	case n < 995:
		h.failPod()
	}
}

// finish lets everything run without faults, and answers each wait as a person would.
func (h *trafficHistory) finish() {
	h.gateway.isDown = false
	if h.size() == 0 {
		h.scale(h.randomSize())
	}
	if h.chance(25) {
		h.run().command(v1alpha1.ActionAbort)
	}
	isLive := func(run *rolloutRun) bool { return !run.hasEnded() }
	failures := 0
	for round := 0; slices.ContainsFunc(h.runs, isLive) && h.isSound(); round++ {
		if round > 5000 {
			h.fail("it never ends: %s", h.run().status().Message)
		}
		for _, run := range h.runs {
			run.reconcile(false)
		}
		for range 8 {
			h.syncKubernetes(false)
		}
		h.gateway.confirm()
		h.tick()
		switch status := h.run().status(); {
		case status.Failure != nil && h.isHealthy() && failures > 2 && !h.hasNoRoom():
			h.fail("a healthy rollout is stuck: %s", status.Message)
		case status.Failure != nil && (!h.isHealthy() || failures > 2):
			h.run().command(v1alpha1.ActionAbort)
		case status.Failure != nil && status.ObservedCommands == int32(len(h.run().stored().Spec.Commands)):
			failures++
			h.run().command(v1alpha1.ActionRetry)
		case status.Phase == v1alpha1.PhasePaused:
			h.run().command(v1alpha1.ActionResume)
		}
	}
	h.checkEnd()
}

// hasNoRoom is true after a scale-in to one pod without a surge.
func (h *trafficHistory) hasNoRoom() bool {
	capacity := h.capacityOf(&h.run().stored().Spec)
	return capacity.Size+capacity.Surge <= capacity.Full
}

func trafficHistories(decide decider) history {
	return func(seed uint64, ended ends) error {
		h := newTrafficHistory(seed, decide)
		for range h.random.IntN(2500) {
			if h.isSound() && !h.run().hasEnded() {
				h.step()
			}
		}
		h.finish()
		ended[h.run().status().Phase]++
		return h.firstBroken()
	}
}

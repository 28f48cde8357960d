package simulation

import (
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/gateway"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/batch"
)

func serviceOf(set *appsv1.ReplicaSet) string {
	return gateway.ServiceName(workloadName, set.Labels[appsv1.DefaultDeploymentUniqueLabelKey])
}

// holder returns the rollout that steers the Deployment, or nil.
func (h *trafficHistory) holder() *rolloutRun {
	hold := workload.HoldOf(h.deployment())
	for _, run := range h.runs {
		if hold != nil && !hold.HandedBack && !hold.Rejected && run.stored().HoldID() == hold.Rollout {
			return run
		}
	}
	return nil
}

// checkWrite checks promise 6, and promises 1 and 2 beside it.
func (h *trafficHistory) checkWrite(before, after client.Object) {
	switch was := before.(type) {
	case *appsv1.ReplicaSet:
		if set, exists := after.(*appsv1.ReplicaSet); exists && *set.Spec.Replicas < *was.Spec.Replicas {
			h.checkShrink(was, set)
		} else if exists && *set.Spec.Replicas > *was.Spec.Replicas {
			h.checkGrowth(set)
		}
	case *corev1.Service:
		if after == nil && h.gateway.mostFor(was.Name) > 0 && !h.gaveUpOnGateway() {
			h.fail("Service %s was deleted while it had requests", was.Name)
		}
	case *gateway.HTTPRoute:
		h.checkWeights(routingOf(was), routingOf(after.(*gateway.HTTPRoute)))
	}
}

// gaveUpOnGateway is true for a hand-back that the gateway has not confirmed by the deadline.
func (h *trafficHistory) gaveUpOnGateway() bool {
	status := h.run().status()
	return status.Outcome != nil && status.Traffic != nil && status.Traffic.ConfirmedAt == nil &&
		h.store.now.Sub(status.Traffic.ShiftedAt.Time).Seconds() >= 60
}

func (h *trafficHistory) checkShrink(before, after *appsv1.ReplicaSet) {
	weight := h.gateway.mostFor(serviceOf(after))
	holder := h.holder()
	if weight > 0 && *after.Spec.Replicas == 0 && h.size() > 0 && !h.gaveUpOnGateway() {
		h.fail("%s lost its last pod at weight %d", after.Name, weight)
	}
	// Where there are three revisions, Kubernetes may pick one of them itself.
	if holder == nil || h.isDisturbed() || (h.isKubernetes && len(h.runs) > 1) {
		return
	}
	capacity := h.capacityOf(&holder.stored().Spec)
	if h.stayingReady(after) < min(h.stayingReady(before), capacity.PodsFor(weight)) {
		h.fail("%s fell to %d ready pods at weight %d", after.Name, h.stayingReady(after), weight)
	}
	var staying int32
	for _, set := range all[*appsv1.ReplicaSet](h.store) {
		staying += h.stayingReady(set)
	}
	if h.stayingReady(after) < h.stayingReady(before) &&
		staying < h.size()-h.budgetOf(&holder.stored().Spec).Unavailable {
		h.fail("ready pods fell to %d of %d", staying, h.size())
	}
}

func (h *trafficHistory) checkGrowth(set *appsv1.ReplicaSet) {
	holder := h.holder()
	if holder == nil || h.isDisturbed() {
		return
	}
	spec := &holder.stored().Spec
	// A superseded rollout's surge stays until its pods have gone.
	total := wantedBy(all[*appsv1.ReplicaSet](h.store))
	if len(h.runs) == 1 && total > h.size()+h.budgetOf(spec).Surge {
		h.fail("%d pods are asked for at size %d", total, h.size())
	}
	if imageOf(&set.Spec.Template.Spec) != h.images[holder] {
		return
	}
	if approved := holder.approved(h.size()); *set.Spec.Replicas > approved {
		h.fail("%d new pods are asked for, and %d approved", *set.Spec.Replicas, approved)
	}
	if h.gateway.mostFor(workloadName) > 0 {
		h.fail("a new pod starts while the route sends requests to every pod")
	}
}

// checkWeights requires that a revision's weight rises only as far as the started batches and its pods allow.
func (h *trafficHistory) checkWeights(before, after routing) {
	holder := h.holder()
	if holder == nil || h.isDisturbed() {
		return
	}
	r := holder.stored()
	for _, set := range all[*appsv1.ReplicaSet](h.store) {
		weight := after[serviceOf(set)]
		if weight <= max(1, before[serviceOf(set)]) {
			continue
		}
		if needed := h.capacityOf(&r.Spec).PodsFor(weight); h.stayingReady(set) < needed && len(h.runs) == 1 {
			h.fail("%s got weight %d with %d ready pods", set.Name, weight, h.stayingReady(set))
		}
		if imageOf(&set.Spec.Template.Spec) == h.images[holder] && weight > h.approvedWeight(r) {
			h.fail("the new revision got weight %d, and %d is approved", weight, h.approvedWeight(r))
		}
	}
}

func (h *trafficHistory) approvedWeight(r *v1alpha1.Rollout) (highest int32) {
	records := slices.Clone(r.Status.Batches)
	batch.SetTargets(records, h.size())
	for i, record := range records {
		switch given := r.Spec.Batches[i].Weight; {
		case record.State == v1alpha1.BatchPending:
		case given != nil:
			highest = max(highest, *given)
		default:
			highest = max(highest, (100*record.TargetReplicas+h.size()-1)/h.size())
		}
	}
	return highest
}

// checkApplied requires that the proxy knows an endpoint of each Service that it begins to send requests to.
func (h *trafficHistory) checkApplied(next routing) {
	for service, weight := range next {
		begins := weight > 0 && h.gateway.inForce[service] == 0 && service != workloadName
		if begins && h.gateway.endpoints[service] == 0 && h.failedAt.IsZero() && h.scaledAt.IsZero() {
			h.fail("%s got requests before the gateway knew an endpoint", service)
		}
	}
}

// checkStatus requires that a gate shows the weight that the requests have.
func (h *trafficHistory) checkStatus(status *v1alpha1.RolloutStatus) {
	holder := h.holder()
	if holder == nil || !reflect.DeepEqual(holder.status(), status) || h.isDisturbed() {
		return
	}
	if status.Reason != v1alpha1.ReasonAwaitingApproval && status.Reason != v1alpha1.ReasonBaking {
		return
	}
	r := holder.stored()
	if given := r.Spec.Batches[status.CurrentBatch].Weight; given != nil && status.Traffic.Weight < *given {
		h.fail("batch %d waits at weight %d, and asks for %d", status.CurrentBatch, status.Traffic.Weight, *given)
	}
}

func (h *trafficHistory) checkEnd() {
	if !h.isSound() {
		return
	}
	status := h.run().status()
	route := h.gateway.route()
	h.run().checkUnmarked(route)
	if hold := workload.HoldOf(h.deployment()); hold == nil || !hold.Rejected {
		h.run().checkUnmarked(h.deployment())
	}
	if !reflect.DeepEqual(route.Spec, newRoute().Spec) {
		h.fail("the route was handed back as %v", route.Spec.Rules)
	}
	if services := all[*corev1.Service](h.store); len(services) > 1 {
		h.fail("Service %s is left", services[1].Name)
	}
	for _, set := range all[*appsv1.ReplicaSet](h.store) {
		if set.Labels[v1alpha1.LabelTraffic] != "" {
			h.fail("%s is still guarded", set.Name)
		}
	}
	isRefused := status.Claim == nil && !h.scaledAt.IsZero()
	if status.Phase == v1alpha1.PhaseFailed && !isRefused && !h.hasNoRoom() {
		h.fail("it failed: %s", status.Message)
	}
}

package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/batch"
)

const whyNoGroup = "the plan shifts traffic, which a group's members cannot; give this workload a rollout of its own"

// whyOtherTraffic returns "" if a plan has the route and the Service of a required one, and drains as long.
func whyOtherTraffic(offered, required *v1alpha1.Traffic) string {
	switch {
	case required == nil:
		return ""
	case offered == nil || !offered.SameBackend(required):
		return fmt.Sprintf("traffic must name %s and Service %s", required.RouteName(), required.Service)
	case offered.DrainSeconds < required.DrainSeconds:
		return fmt.Sprintf("traffic.drainSeconds must be at least %d", required.DrainSeconds)
	}
	return ""
}

// whyFewerStablePods returns "" unless a required plan is blue-green, and another has less surge. The surge is all
// that keeps stable pods at a gate where every new pod runs.
func whyFewerStablePods(offered, required *v1alpha1.RolloutPlan, size int32) string {
	isBlueGreen := func(b v1alpha1.Batch) bool { return hasGate(&b) && hasAllPods(&b) && !hasAllRequests(&b) }
	least := required.MaxSurge
	if least == nil || !slices.ContainsFunc(required.Batches, isBlueGreen) {
		return ""
	}
	if offered.MaxSurge == nil || compareReplicas(*offered.MaxSurge, *least, size) < 0 {
		return fmt.Sprintf("maxSurge must be given, and at least %s", least)
	}
	return ""
}

func hasAllPods(b *v1alpha1.Batch) bool { return b.Replicas == intstr.FromString("100%") }

// hasAllRequests reports whether a batch is written to take every request, whatever the size of the workload.
func hasAllRequests(b *v1alpha1.Batch) bool {
	if b.Weight == nil {
		return hasAllPods(b)
	}
	return *b.Weight == 100
}

// requestsOf returns a batch's share of the requests, where 100 * size is all of them. Of 3 pods, a weight of 5 is 15,
// and one pod without a weight is 100.
func requestsOf(b *v1alpha1.Batch, size int32) int64 {
	if b.Weight != nil {
		return int64(*b.Weight) * int64(size)
	}
	return 100 * int64(podsOf(b.Replicas, size))
}

// compareWeights compares the requests of two batches. It is 0 if neither has a weight, since their pods then decide.
func compareWeights(offered, required *v1alpha1.Batch, size int32) int {
	switch {
	case offered.Weight == nil && required.Weight == nil:
		return 0
	case hasAllRequests(offered) && !hasAllRequests(required):
		return 1
	case required.Weight == nil && required.Replicas.Type == intstr.String:
		// As it is written: by its pods, 10% of a workload that has been scaled to 1 would allow any weight.
		return cmp.Compare(*offered.Weight, batch.RoundUp(required.Replicas, 100))
	}
	return cmp.Compare(requestsOf(offered, size), requestsOf(required, size))
}

// withholdsRequests reports whether a batch has a weight of 0 where the required one has more. Its checks would have
// nothing to judge.
func withholdsRequests(offered, required *v1alpha1.Batch) bool {
	return ptr.Deref(offered.Weight, 1) == 0 && ptr.Deref(required.Weight, 1) > 0
}

// addsMatch reports whether a batch picks requests that none of the allowed batches picks. Nobody can tell how many
// those are: every request may have the header.
func addsMatch(offered, allowed []v1alpha1.Batch) bool {
	known := matchesOf(allowed)
	return slices.ContainsFunc(matchesOf(offered), func(m v1alpha1.RequestMatch) bool {
		return !slices.ContainsFunc(known, func(wider v1alpha1.RequestMatch) bool { return hasHeadersOf(m, wider) })
	})
}

func matchesOf(batches []v1alpha1.Batch) (matches []v1alpha1.RequestMatch) {
	for i := range batches {
		matches = append(matches, batches[i].Match...)
	}
	return matches
}

func hasHeadersOf(offered, required v1alpha1.RequestMatch) bool {
	isMissing := func(wanted v1alpha1.HeaderMatch) bool {
		return !slices.ContainsFunc(offered.Headers, func(h v1alpha1.HeaderMatch) bool {
			return strings.EqualFold(h.Name, wanted.Name) && h.Value == wanted.Value &&
				cmp.Or(h.Type, v1alpha1.HeaderMatchExact) == cmp.Or(wanted.Type, v1alpha1.HeaderMatchExact)
		})
	}
	return !slices.ContainsFunc(required.Headers, isMissing)
}

// untilFirstPause returns the batches that go out before anyone has approved.
func untilFirstPause(batches []v1alpha1.Batch) []v1alpha1.Batch {
	if i := slices.IndexFunc(batches, func(b v1alpha1.Batch) bool { return b.Pause }); i >= 0 {
		return batches[:i+1]
	}
	return batches
}

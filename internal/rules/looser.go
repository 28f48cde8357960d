package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/batch"
)

const whyNoPrewarm = "prewarm would start the next batch's pods before its gate has opened"

// whyLooser returns "" if a plan is at least as strict as a required one. Both must have their defaults.
func whyLooser(offered, required *v1alpha1.RolloutPlan, size int32) string {
	rollsBack := required.OnFailure == v1alpha1.OnFailureRollback
	switch {
	case rollsBack && offered.OnFailure != required.OnFailure:
		return "onFailure must be Rollback"
	case rollsBack && offered.ProgressDeadlineSeconds > required.ProgressDeadlineSeconds:
		return fmt.Sprintf("progressDeadlineSeconds must be at most %d", required.ProgressDeadlineSeconds)
	case offered.Prewarm && !required.Prewarm:
		return whyNoPrewarm
	}
	if most := required.MaxUnavailable; most != nil {
		asked := offered.MaxUnavailable
		if asked == nil || batch.RoundDown(*asked, size) > batch.RoundDown(*most, size) {
			return fmt.Sprintf("maxUnavailable must be given, and at most %s", most)
		}
	}
	if !keepsOrderOfNodes(offered.Batches, required.Batches) {
		return "batches must have the nodeSelectors of the plan, in its order and before any other"
	}
	return cmp.Or(
		whyOtherTraffic(offered.Traffic, required.Traffic),
		whyLooserBatches(offered.Batches, required.Batches, size),
		whyFewerStablePods(offered, required, size),
	)
}

// whyLooserBatches returns "" if each required batch has an offered one of its own, and in the same order.
func whyLooserBatches(offered, required []v1alpha1.Batch, size int32) string {
	used := 0
	for i := range required {
		wanted := &required[i]
		at := findStandIn(offered[used:], required, i, size)
		if at < 0 {
			const format = "batches must include %s, or smaller steps that each have as much"
			return fmt.Sprintf(format, describeBatch(wanted))
		}
		used += at + 1
		if hasGate(wanted) && !hasAllRequests(wanted) && addsMatch(offered[:used], required[:i+1]) {
			return fmt.Sprintf("batches up to %s can have only the plan's matches", describeBatch(wanted))
		}
	}
	return ""
}

// keepsOrderOfNodes reports whether two plans take the nodes that the required one picks in the same order. That order
// follows from the selectors alone, whichever batches have them.
func keepsOrderOfNodes(offered, required []v1alpha1.Batch) bool {
	have, want := nodeSelectorsOf(offered), nodeSelectorsOf(required)
	return len(have) >= len(want) && slices.Equal(have[:len(want)], want)
}

func nodeSelectorsOf(batches []v1alpha1.Batch) (selectors []string) {
	for i := range batches {
		selector := labels.Set(batches[i].NodeSelector).String()
		if selector != "" && !slices.Contains(selectors, selector) {
			selectors = append(selectors, selector)
		}
	}
	return selectors
}

// findStandIn returns the index of the first offered batch that can stand for required[index], or -1.
//
// That is one with the same pods, the same weight and at least the same gates. A first batch with a gate may have less
// of either, as a smaller canary. Any other may if the step to the next batch with those gates is no larger than the
// required plan's. Where gates at 10% and 50% are required, gates at 1%, 40% and 60% will do. Gates at 1% and 11% will
// not, since 89% of the pods would follow the last.
func findStandIn(offered, required []v1alpha1.Batch, index int, size int32) int {
	wanted := &required[index]
	isLast := index == len(required)-1
	isCanary := index == 0 && hasGate(wanted)
	hasItsGates := func(b v1alpha1.Batch) bool { return hasGatesOf(&b, wanted) }
	for i := range offered {
		candidate := &offered[i]
		order := compareBatches(candidate, wanted, size)
		switch {
		case order > 0:
			return -1
		case !hasItsGates(*candidate):
			continue
		case order == 0:
			return i
		case isLast, hasGate(wanted) && withholdsRequests(candidate, wanted):
			continue
		case isCanary:
			return i
		}
		later := offered[i+1:]
		next := slices.IndexFunc(later, hasItsGates)
		if next < 0 || compareBatches(&later[next], wanted, size) <= 0 {
			continue
		}
		pods, requests := stepBetween(candidate, &later[next], size)
		mostPods, mostRequests := stepBetween(wanted, &required[index+1], size)
		if pods <= mostPods && requests <= mostRequests {
			return i
		}
	}
	return -1
}

// stepBetween returns the pods and the requests that a batch adds to an earlier one.
func stepBetween(from, to *v1alpha1.Batch, size int32) (pods int32, requests int64) {
	return podsOf(to.Replicas, size) - podsOf(from.Replicas, size), requestsOf(to, size) - requestsOf(from, size)
}

// compareBatches is positive if the offered batch has more pods or more requests, and 0 if it has as many of both.
func compareBatches(offered, required *v1alpha1.Batch, size int32) int {
	pods := compareReplicas(offered.Replicas, required.Replicas, size)
	requests := compareWeights(offered, required, size)
	if pods > 0 || requests > 0 {
		return 1
	}
	return min(pods, requests)
}

// compareReplicas compares two percentages, or two counts, as they are written. By their pods, 10% and 100% would be
// the same for a workload that has been scaled to 1 for a moment.
func compareReplicas(a, b intstr.IntOrString, size int32) int {
	switch {
	case a.Type != b.Type:
		return cmp.Compare(podsOf(a, size), podsOf(b, size))
	case a.Type == intstr.Int:
		return cmp.Compare(a.IntVal, b.IntVal)
	}
	return cmp.Compare(batch.RoundUp(a, 100), batch.RoundUp(b, 100))
}

func podsOf(replicas intstr.IntOrString, size int32) int32 {
	return min(batch.RoundUp(replicas, size), size)
}

func hasGate(b *v1alpha1.Batch) bool { return !hasGatesOf(&v1alpha1.Batch{}, b) }

func hasGatesOf(offered, required *v1alpha1.Batch) bool {
	isMissing := func(wanted v1alpha1.Check) bool {
		return !slices.ContainsFunc(offered.Checks, func(c v1alpha1.Check) bool { return isAsStrict(&c, &wanted) })
	}
	return (offered.Pause || !required.Pause) && offered.BakeSeconds >= required.BakeSeconds &&
		!slices.ContainsFunc(required.Checks, isMissing)
}

func isAsStrict(offered, required *v1alpha1.Check) bool {
	failsAsSoon := offered.IntervalSeconds <= required.IntervalSeconds &&
		offered.TimeoutSeconds <= required.TimeoutSeconds &&
		offered.FailureThreshold <= required.FailureThreshold
	if required.Prometheus == nil || offered.Prometheus == nil {
		return failsAsSoon && required.HTTP != nil && ptr.Equal(offered.HTTP, required.HTTP)
	}
	asked, wanted := offered.Prometheus, required.Prometheus
	keepsMin := wanted.Min == nil || (asked.Min != nil && *asked.Min >= *wanted.Min)
	keepsMax := wanted.Max == nil || (asked.Max != nil && *asked.Max <= *wanted.Max)
	return failsAsSoon && asked.Query == wanted.Query && keepsMin && keepsMax
}

// describeBatch writes a batch much as a plan does, such as {replicas: 10%, pause: true}.
func describeBatch(b *v1alpha1.Batch) string {
	fields := []string{"replicas: " + b.Replicas.String()}
	if b.Weight != nil {
		fields = append(fields, fmt.Sprint("weight: ", *b.Weight))
	}
	if b.Pause {
		fields = append(fields, "pause: true")
	}
	if b.BakeSeconds > 0 {
		fields = append(fields, fmt.Sprint("bakeSeconds: ", b.BakeSeconds))
	}
	if len(b.Checks) > 0 {
		fields = append(fields, fmt.Sprintf("checks: [%s]", strings.Join(b.Summary().Checks, ", ")))
	}
	return "{" + strings.Join(fields, ", ") + "}"
}

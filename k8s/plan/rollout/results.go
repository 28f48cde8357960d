package rollout

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// These keep a status small however long its checks run. The second is the first for each of a batch's 8 checks.
const (
	maxResultsOfCheck   = 40
	maxResultsOfRollout = 320
)

// addResult adds a run to the current batch's results. A check that has too many is thinned out, and a rollout that
// has too many loses its oldest.
func addResult(status *v1alpha1.RolloutStatus, run *v1alpha1.CheckStatus) {
	record := current(status)
	// The time is stored in whole seconds.
	at := metav1.NewTime(run.At.Truncate(time.Second))
	result := v1alpha1.CheckResult{Check: run.Name, At: at, Verdict: run.Verdict, Value: run.Value}
	record.CheckResults = thinOut(append(record.CheckResults, result), run.Name)

	excess := -maxResultsOfRollout
	for i := range status.Batches {
		excess += len(status.Batches[i].CheckResults)
	}
	for i := 0; excess > 0; i++ {
		batch := &status.Batches[i]
		dropped := min(excess, len(batch.CheckResults))
		batch.CheckResults = batch.CheckResults[dropped:]
		excess -= dropped
	}
}

// thinOut drops one result of a check that has too many. The first and the last stay. Of the others it takes the one
// that leaves the shortest gap in time, and one that has failed only if all have.
func thinOut(results []v1alpha1.CheckResult, check string) []v1alpha1.CheckResult {
	var own []int
	for i := range results {
		if results[i].Check == check {
			own = append(own, i)
		}
	}
	if len(own) <= maxResultsOfCheck {
		return results
	}
	hasFailed := func(place int) bool { return results[own[place]].Verdict == v1alpha1.VerdictFailed }
	gapLeftBy := func(place int) time.Duration { return results[own[place+1]].At.Sub(results[own[place-1]].At.Time) }
	best := 1
	for place := 2; place < len(own)-1; place++ {
		isBetter := gapLeftBy(place) < gapLeftBy(best)
		if hasFailed(place) != hasFailed(best) {
			isBetter = hasFailed(best)
		}
		if isBetter {
			best = place
		}
	}
	return slices.Delete(results, own[best], own[best]+1)
}

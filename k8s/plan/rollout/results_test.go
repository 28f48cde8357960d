package rollout

import (
	"fmt"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

func runAt(name string, second int64, verdict v1alpha1.Verdict) *v1alpha1.CheckStatus {
	return &v1alpha1.CheckStatus{Name: name, Verdict: verdict, At: metav1.NewMicroTime(time.Unix(second, 0))}
}

func TestALongBakesResultsKeepItsSpanAndItsFailures(t *testing.T) {
	status := &v1alpha1.RolloutStatus{Batches: make([]v1alpha1.BatchStatus, 1)}
	const runs = 1000
	failures := []int64{17, 18, 500}
	for second := range int64(runs) {
		verdict := v1alpha1.VerdictPassed
		if slices.Contains(failures, second) {
			verdict = v1alpha1.VerdictFailed
		}
		addResult(status, runAt("errors", second, verdict))
	}
	var seconds []int64
	for _, result := range status.Batches[0].CheckResults {
		seconds = append(seconds, result.At.Unix())
	}
	if len(seconds) != maxResultsOfCheck {
		t.Errorf("%d results are kept", len(seconds))
	}
	for _, second := range append(failures, 0, runs-1) {
		if !slices.Contains(seconds, second) {
			t.Errorf("%d is not among %v", second, seconds)
		}
	}
	for i := 1; i < len(seconds); i++ {
		if gap := seconds[i] - seconds[i-1]; gap < 1 || gap > 3*runs/maxResultsOfCheck {
			t.Errorf("a gap of %d in %v", gap, seconds)
		}
	}
}

func TestTheOldestBatchesLoseTheirResultsFirst(t *testing.T) {
	status := &v1alpha1.RolloutStatus{Batches: make([]v1alpha1.BatchStatus, 3)}
	for batch, checks := range []int{8, 3, 2} {
		status.CurrentBatch = int32(batch)
		for run := range checks * maxResultsOfCheck {
			addResult(status, runAt(fmt.Sprint(run%checks), int64(run), v1alpha1.VerdictPassed))
		}
	}
	var kept []int
	for _, batch := range status.Batches {
		kept = append(kept, len(batch.CheckResults))
	}
	if !slices.Equal(kept, []int{120, 120, 80}) {
		t.Errorf("the batches keep %v", kept)
	}
}

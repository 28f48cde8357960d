package checks

import (
	"math"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/check"
)

// reading is the result of a run, with the value that stands for it in a chart.
type reading struct {
	check.Result
	// value is nil for an HTTP check, and for a query without a finite one.
	value *float64
}

func failed(cause string) reading { return reading{Result: check.Failed(cause)} }

func inconclusive(message string) reading {
	return reading{Result: check.Result{Verdict: v1alpha1.VerdictInconclusive, Message: message}}
}

func (r reading) status(name string, at metav1.MicroTime) v1alpha1.CheckStatus {
	return v1alpha1.CheckStatus{Name: name, Verdict: r.Verdict, Message: r.Message, Value: r.value, At: at}
}

// worstValue returns the value that is nearest to a bound, or furthest beyond one. JSON has no infinity, so if that
// is the worst there is no value: a finite one within the bounds would belie the verdict.
func worstValue(spec *v1alpha1.PrometheusCheck, samples []check.Sample) (worst *float64) {
	low, high := spec.Bounds()
	leastMargin := math.Inf(1)
	for _, sample := range samples {
		value := sample.Value
		if math.IsInf(value, 0) && (value < low || value > high) {
			return nil
		}
		// The margin of a NaN, and of an infinity that passes, is NaN, for which every comparison is false.
		if margin := min(value-low, high-value); margin < leastMargin {
			worst = &value
			leastMargin = margin
		}
	}
	return worst
}

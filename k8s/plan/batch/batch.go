// Package batch turns counts and percentages into numbers of pods.
package batch

import (
	"strconv"

	"k8s.io/apimachinery/pkg/util/intstr"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// SetTargets gives each record its number of pods for a target of the given size.
//
// Percentages round up, counts are capped at the size, and no batch is below an earlier one.
// A count that has started keeps its proportion: 4, started at size 10, is 8 at size 20 and 2 at size 5.
func SetTargets(records []v1alpha1.BatchStatus, size int32) {
	var highest int32
	for i := range records {
		record := &records[i]
		pods := RoundUp(record.Replicas, size)
		if then := int64(record.SizeAtStart); record.Replicas.Type == intstr.Int && then > 0 {
			share := min(int64(pods), then)
			// This is share * size / then, rounded to the nearest whole pod.
			pods = max(1, int32((2*share*int64(size)+then)/(2*then)))
		}
		highest = max(highest, min(pods, size))
		record.TargetReplicas = highest
	}
}

// Percent returns n%.
func Percent(n int) intstr.IntOrString { return intstr.FromString(strconv.Itoa(n) + "%") }

// RoundUp resolves a count or a percentage of size, rounding up.
func RoundUp(amount intstr.IntOrString, size int32) int32 { return resolve(amount, size, true) }

// RoundDown resolves a count or a percentage of size, rounding down.
func RoundDown(amount intstr.IntOrString, size int32) int32 { return resolve(amount, size, false) }

// IsZero reports whether an amount is 0 or "0%", and so no pod at any size.
func IsZero(amount intstr.IntOrString) bool { return RoundUp(amount, 100) == 0 }

func resolve(amount intstr.IntOrString, size int32, up bool) int32 {
	// The schema refuses a malformed percentage. Reading one as 0 would move nothing.
	pods, _ := intstr.GetScaledValueFromIntOrPercent(&amount, int(size), up)
	return int32(pods)
}

// Budget is how far a workload may stray from its size while pods are replaced.
type Budget struct {
	Surge, Unavailable int32
}

// NewBudget resolves maxSurge and maxUnavailable as Kubernetes does: the first rounds up, the
// second down, and if both come to 0, one pod may be unavailable.
func NewBudget(maxSurge, maxUnavailable intstr.IntOrString, size int32) Budget {
	budget := Budget{Surge: RoundUp(maxSurge, size), Unavailable: RoundDown(maxUnavailable, size)}
	if budget == (Budget{}) {
		budget.Unavailable = 1
	}
	return budget
}

// Spread reports whether more pods run the new revision than were approved. Scaling rounds, so one
// pod too many is let be, unless it took the place of the last old one.
func Spread(size, updated, approved int32) bool {
	return updated > approved+1 || (updated > approved && (updated >= size || approved == 0))
}

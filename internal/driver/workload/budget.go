package workload

import (
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"tidegate.dev/tidegate/k8s/plan/batch"
)

// IsBudget reports whether kube-apiserver takes a value as a count or a percentage.
func IsBudget(value intstr.IntOrString) bool {
	if value.Type == intstr.String {
		return len(validation.IsValidPercent(value.StrVal)) == 0
	}
	return value.IntVal >= 0
}

// AreBothZero is true for any mix of 0 and "0%".
func AreBothZero(surge, unavailable intstr.IntOrString) bool {
	return batch.IsZero(surge) && batch.IsZero(unavailable)
}

// ResolveBudgets takes each budget from the rollout, or else from the workload. If that makes two zeros, the one that
// the rollout left open becomes 1.
func ResolveBudgets(
	askedSurge, askedUnavailable *intstr.IntOrString, ownSurge, ownUnavailable intstr.IntOrString,
) (surge, unavailable intstr.IntOrString) {
	surge = ptr.Deref(askedSurge, ownSurge)
	unavailable = ptr.Deref(askedUnavailable, ownUnavailable)
	switch {
	case !AreBothZero(surge, unavailable):
		return surge, unavailable
	case askedSurge == nil:
		return intstr.FromInt32(1), unavailable
	}
	return surge, intstr.FromInt32(1)
}

// IsAboveAll reports whether a budget is more than 100%.
func IsAboveAll(value intstr.IntOrString) bool {
	return value.Type == intstr.String && batch.RoundUp(value, 100) > 100
}

package workload

import (
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"tidegate.dev/tidegate/k8s/plan/batch"
)

// IsBudget reports whether kube-apiserver takes a value as a count or a percentage.
func IsBudget(value intstr.IntOrString) bool {
	if value.Type == intstr.String {
		return len(validation.IsValidPercent(value.StrVal)) == 0
	}
	return value.IntVal >= 0
}

// IsAboveAll reports whether a budget is more than 100%.
func IsAboveAll(value intstr.IntOrString) bool {
	return value.Type == intstr.String && batch.RoundUp(value, 100) > 100
}

package v1alpha1

import (
	"cmp"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

// Default fills in what kube-apiserver would, and appends the last batch if it is missing.
func (s *RolloutSpec) Default() {
	s.ProgressDeadlineSeconds = cmp.Or(s.ProgressDeadlineSeconds, 600)
	s.OnFailure = cmp.Or(s.OnFailure, OnFailurePause)
	s.Batches = DefaultBatches(s.Batches)
	s.Traffic = s.Traffic.For(s.Target)
}

// ClearDefaults empties each field that has its default. kube-apiserver fills those in before admission, so this is all
// that a webhook can know of which fields were left out.
func (s *RolloutSpec) ClearDefaults() {
	var defaults RolloutSpec
	defaults.Default()
	if s.ProgressDeadlineSeconds == defaults.ProgressDeadlineSeconds {
		s.ProgressDeadlineSeconds = 0
	}
	if s.OnFailure == defaults.OnFailure {
		s.OnFailure = ""
	}
}

// DefaultBatches returns a copy of a plan as it would be stored: checks have their defaults and
// the last batch is "100%", with all requests. Only plans in this form can be compared with a stored one.
func DefaultBatches(batches []Batch) []Batch {
	plan := make([]Batch, len(batches), len(batches)+1)
	for i := range batches {
		batches[i].DeepCopyInto(&plan[i])
		if len(plan[i].Checks) == 0 {
			plan[i].Checks = nil
		}
		if len(plan[i].NodeSelector) == 0 {
			plan[i].NodeSelector = nil
		}
		if len(plan[i].Match) == 0 {
			plan[i].Match = nil
		}
		for j := range plan[i].Checks {
			check := &plan[i].Checks[j]
			check.IntervalSeconds = cmp.Or(check.IntervalSeconds, 10)
			check.TimeoutSeconds = cmp.Or(check.TimeoutSeconds, 10)
			check.FailureThreshold = cmp.Or(check.FailureThreshold, 3)
		}
	}
	all := intstr.FromString("100%")
	if last := len(plan) - 1; last < 0 || plan[last].Replicas != all || ptr.Deref(plan[last].Weight, 100) < 100 {
		plan = append(plan, Batch{Replicas: all})
	}
	return plan
}

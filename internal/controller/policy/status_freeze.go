package policy

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"tidegate.dev/tidegate/internal/rules"
	"tidegate.dev/tidegate/internal/wake"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/condition"
)

// reportFreeze names the freeze that ends last among those in force.
func reportFreeze(policy *v1alpha1.RolloutPolicy, conditions condition.Writer) {
	inForce := rules.Of(policy).JudgeFreezes(&v1alpha1.RolloutSpec{}, conditions.Now)
	if len(inForce) == 0 {
		meta.RemoveStatusCondition(conditions.Into, v1alpha1.ConditionFrozen)
		return
	}
	last := &inForce[0]
	message := fmt.Sprintf("No batch starts in the freeze %s, which ends at %s.",
		last.Freeze, last.Until.Format(time.RFC3339))
	conditions.Set(v1alpha1.ConditionFrozen, true, v1alpha1.ReasonFrozen, message)
}

// nextFreezeChange returns when one of a policy's freezes next begins or ends, or zero for never.
func nextFreezeChange(policy *v1alpha1.RolloutPolicy, now time.Time) time.Time {
	if policy.Spec.Rules == nil {
		return time.Time{}
	}
	var next time.Time
	for _, freeze := range policy.Spec.Rules.Freezes {
		change := freeze.End(now)
		if change.IsZero() {
			change = freeze.NextStart(now)
		}
		next = wake.Earliest(next, change)
	}
	return next
}

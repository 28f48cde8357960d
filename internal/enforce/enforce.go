// Package enforce holds a person's request to a rollout's rules, and signs it. The API and the webhook share it.
//
// Each function takes a rollout whose status.rules the caller has completed, in memory, with the rules in force. A
// refusal is a *rules.Violation.
package enforce

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/internal/rules"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/rollout"
)

// Author is who makes a request, as their token or kube-apiserver has established.
type Author struct {
	Name   string
	Groups []string
	// IsAdmin reports whether the author may override the policy of a violation.
	IsAdmin func(*rules.Violation) bool
	Now     time.Time
}

// Why is what an author says of a resize or a deletion.
type Why struct {
	Reason   string
	Override bool
}

// Create judges a new rollout, which has its defaults.
func (a Author) Create(r *v1alpha1.Rollout, judge rules.PlanJudge) error {
	set := rules.Set(r.Status.Rules)
	r.Spec.Verified = nil
	found := append(judge(&r.Spec, nil), set.JudgeFreezes(&r.Spec, a.Now)...)
	override, err := a.excuse(found, r.Spec.Override)
	if override != nil {
		r.Spec.Verified = &v1alpha1.Verified{Override: override}
	}
	return err
}

// IsStop reports whether an action is one that no rule limits.
func IsStop(action v1alpha1.Action) bool {
	return action == v1alpha1.ActionPause || action == v1alpha1.ActionAbort
}

// Command judges the command that is to follow those that a rollout has, and returns it as it is to be stored.
func (a Author) Command(r *v1alpha1.Rollout, command v1alpha1.Command) (v1alpha1.Command, error) {
	set := rules.Set(r.Status.Rules)
	command.Verified = nil
	if len(set) == 0 {
		return command, nil
	}
	command.Actor = a.Name
	command.At = new(a.time())
	command.Verified = &v1alpha1.Verified{Groups: set.Groups(a.Groups)}
	override, err := a.excuse(rollout.Judge(r, command, a.Now), command.Override)
	command.Verified.Override = override
	return command, err
}

// Resize judges the plan that a rollout has been given in the place of an earlier one, and signs that.
func (a Author) Resize(
	r *v1alpha1.Rollout, earlier *v1alpha1.RolloutPlan, judge rules.PlanJudge, why Why,
) (*v1alpha1.RuleOverride, error) {
	if r.Status.Forbidden != "" {
		earlier = r.Status.AcceptedPlan
	}
	override, err := a.excuse(judge(&r.Spec, earlier), why.Override)
	if err != nil {
		return nil, err
	}
	rollout.SignResize(r, a.sign(why, override))
	return override, nil
}

// Delete judges the deletion of a rollout that is under rules, and asks the controller to carry it out.
func (a Author) Delete(r *v1alpha1.Rollout, why Why) (*v1alpha1.RuleOverride, error) {
	override, err := a.excuse(rules.Set(r.Status.Rules).JudgeDeletion(), why.Override)
	if err != nil {
		return nil, err
	}
	if rollout.Deletion(r) == nil {
		rollout.SignDeletion(r, a.sign(why, override))
	}
	return override, nil
}

// excuse returns the override that a request needs, which is nil if no rule stands against it.
func (a Author) excuse(found rules.Violations, wantsOverride bool) (*v1alpha1.RuleOverride, error) {
	var overridden []v1alpha1.OverriddenRule
	for i := range found {
		violation := &found[i]
		switch {
		case wantsOverride && a.IsAdmin(violation):
			overridden = append(overridden, violation.OverriddenRule)
		case violation.OnlyDelays:
		case wantsOverride:
			violation.Detail += fmt.Sprintf("; only an admin of namespace %s may override that", violation.Namespace())
			return nil, violation
		default:
			return nil, violation
		}
	}
	if len(overridden) == 0 {
		return nil, nil
	}
	return &v1alpha1.RuleOverride{Rules: overridden}, nil
}

func (a Author) sign(why Why, override *v1alpha1.RuleOverride) v1alpha1.Signature {
	return v1alpha1.Signature{Actor: a.Name, At: a.time(), Reason: why.Reason, Override: override}
}

// time is in whole seconds, as it is stored.
func (a Author) time() metav1.Time { return metav1.NewTime(a.Now.Truncate(time.Second)) }

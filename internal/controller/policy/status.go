package policy

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/policies"
	"tidegate.dev/tidegate/internal/rules"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/condition"
)

// The reasons of the conditions Ready, Reconciling and Stalled.
const (
	reasonInForce          = "InForce"
	reasonInvalidSelectors = "InvalidSelectors"
	reasonInvalidPlan      = "InvalidPlan"
	reasonInvalidRules     = "InvalidRules"
	reasonNotRegistered    = "WebhookNotRegistered"
)

// maxQuoted is how many characters of an error go into a message. An error quotes the user's values, and
// kube-apiserver refuses a status with a message above 32 KiB.
const maxQuoted = 2000

// observation is all that a policy's status is worked out from.
type observation struct {
	systemNamespace string
	namespaces      []coveredNamespace
	// registerErr is why the webhook is not registered for this generation of the policy.
	registerErr error
}

// coveredNamespace is a namespace whose scope has the policy.
type coveredNamespace struct {
	scope     policies.Scope
	workloads []candidate
}

// candidate is a workload that the policy may select.
type candidate struct {
	namespace string
	target    v1alpha1.Target
	labels    map[string]string
	// whyUnserved completes a sentence on why it cannot go in batches. It is empty if it can.
	whyUnserved string
}

func newCandidate(kind v1alpha1.TargetKind, object workload.Object) candidate {
	return candidate{
		namespace:   object.GetNamespace(),
		target:      v1alpha1.Target{Kind: kind, Name: object.GetName()},
		labels:      object.GetLabels(),
		whyUnserved: whyUnserved(object),
	}
}

func whyUnserved(object workload.Object) string {
	// A rollout pauses its own target, or sets OnDelete, for a while.
	if _, isHeld := object.GetLabels()[v1alpha1.LabelHold]; isHeld {
		return ""
	}
	return object.WhyNoBatches()
}

func isReady(policy *v1alpha1.RolloutPolicy) bool {
	ready := condition.At(policy.Status.Conditions, v1alpha1.ConditionReady, policy.Generation)
	return ready.Status == metav1.ConditionTrue
}

func is(policy *v1alpha1.RolloutPolicy) func(*v1alpha1.RolloutPolicy) bool {
	return func(other *v1alpha1.RolloutPolicy) bool { return other.UID == policy.UID }
}

// newStatus returns a policy's status. Its conditions mean what kstatus expects.
func newStatus(policy *v1alpha1.RolloutPolicy, seen observation, now time.Time) v1alpha1.RolloutPolicyStatus {
	served, overlaps := selectWorkloads(policy, seen.namespaces)
	unserved := listUnserved(served)
	status := v1alpha1.RolloutPolicyStatus{
		ObservedGeneration: policy.Generation,
		Workloads:          int32(len(served)),
		UnservedWorkloads:  int32(len(unserved)),
		Unserved:           unserved[:min(len(unserved), v1alpha1.MaxUnserved)],
		Conditions:         slices.Clone(policy.Status.Conditions),
	}

	conditions := condition.Writer{Into: &status.Conditions, Generation: policy.Generation, Now: now}
	reason, message := summarize(policy, seen)
	stalled := reason == reasonInvalidSelectors || reason == reasonInvalidPlan || reason == reasonInvalidRules
	conditions.Summary(reason == reasonInForce, stalled, reason, message)
	overlaps.report(conditions)
	reportFreeze(policy, conditions)
	return status
}

// selectWorkloads returns the workloads whose plan is the policy's, and counts those that others select too.
func selectWorkloads(policy *v1alpha1.RolloutPolicy, namespaces []coveredNamespace) ([]candidate, overlaps) {
	var won []candidate
	shared := overlaps{lostTo: map[string]int{}, wonFrom: map[string]int{}}
	for _, namespace := range namespaces {
		for _, one := range namespace.workloads {
			matching := namespace.scope.Matching(one.labels)
			if !slices.ContainsFunc(matching, is(policy)) {
				continue
			}
			if winner := matching.For(one.labels); winner.UID != policy.UID {
				shared.lostTo[policies.Key(winner)]++
				continue
			}
			won = append(won, one)
			for _, loser := range slices.DeleteFunc(matching, is(policy)) {
				shared.wonFrom[policies.Key(loser)]++
			}
		}
	}
	return won, shared
}

// listUnserved sorts its result: a cache lists in any order, and each new order would be a write.
func listUnserved(workloads []candidate) (unserved []v1alpha1.UnservedWorkload) {
	for _, one := range workloads {
		if one.whyUnserved == "" {
			continue
		}
		unserved = append(unserved, v1alpha1.UnservedWorkload{
			Namespace: one.namespace,
			Kind:      one.target.Kind,
			Name:      one.target.Name,
			Message:   fmt.Sprintf("%s %s %s.", one.target.Kind, one.target.Name, one.whyUnserved),
		})
	}
	slices.SortFunc(unserved, func(a, b v1alpha1.UnservedWorkload) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	return unserved
}

func summarize(policy *v1alpha1.RolloutPolicy, seen observation) (reason, message string) {
	scopeErr := policy.Spec.ValidateScope(policy.Namespace, seen.systemNamespace).ToAggregate()
	planErr := policy.Spec.Plan.Validate().ToAggregate()
	rulesErr := policy.Spec.ValidateRules().ToAggregate()
	switch {
	case scopeErr != nil:
		return reasonInvalidSelectors, explain("The policy selects nothing", scopeErr)
	case planErr != nil:
		return reasonInvalidPlan, explain("No rollout can take the plan", planErr)
	case rulesErr != nil:
		return reasonInvalidRules, explain("A rule is not valid", rulesErr)
	case seen.registerErr != nil:
		return reasonNotRegistered, explain("Template changes may not reach Tidegate yet", seen.registerErr)
	case rules.Has(policy) && !policies.Guards(policy):
		return reasonInForce, "The policy is in force. With onTemplateChange: Allow, its rules hold only for " +
			"rollouts: whoever may write a workload can still change its template."
	}
	return reasonInForce, "The policy is in force."
}

func explain(effect string, cause error) string {
	return fmt.Sprintf("%s: %.*s.", effect, maxQuoted, cause.Error())
}

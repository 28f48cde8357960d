package drivers

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/driver/workload"
	"tidegate.dev/tidegate/internal/policies"
	"tidegate.dev/tidegate/internal/rules"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// Terms is what policies say about one rollout. Its parts may belong to a cache, and must not be changed.
type Terms struct {
	// Policy is the one whose plan applies to the target, or nil.
	Policy *v1alpha1.RolloutPolicy
	// Rules are those that the rollout has recorded, and those that apply to its target now.
	Rules rules.Set
	// Size is the target's. It is read only if there is a policy or a rule.
	Size int32
}

// JudgePlan is the rollout's rules.PlanJudge.
func (t Terms) JudgePlan(spec *v1alpha1.RolloutSpec, accepted *v1alpha1.RolloutPlan) rules.Violations {
	return t.Rules.JudgePlan(spec, accepted, t.Size)
}

// LoadTerms reads the terms of a rollout, which need not be stored. Only a workload's has any.
func LoadTerms(ctx context.Context, from client.Reader, r *v1alpha1.Rollout, systemNamespace string) (Terms, error) {
	if _, isWorkload := WorkloadOf(r.Spec.Target.Kind); !isWorkload {
		return Terms{}, nil
	}
	scope, err := policies.Load(ctx, from, r.Namespace, systemNamespace)
	if err != nil {
		return Terms{}, err
	}
	return TermsIn(ctx, from, r, scope)
}

// TermsIn is LoadTerms for a caller who has the policies of the rollout's namespace.
func TermsIn(ctx context.Context, from client.Reader, r *v1alpha1.Rollout, scope policies.Scope) (Terms, error) {
	terms := Terms{Rules: r.Status.Rules}
	takesOver := (r.Spec.Supersede || r.Spec.TemplateChange != "") && r.Status.Claim == nil && r.Status.Outcome == nil
	if len(scope)+len(terms.Rules) == 0 && !takesOver {
		return terms, nil
	}
	object, _, err := GetWorkload(ctx, from, r.Namespace, r.Spec.Target)
	if err != nil {
		return terms, err
	}
	if object != nil {
		terms.Policy = scope.For(object.GetLabels())
		terms.Rules = terms.Rules.With(scope.Rules(object.GetLabels()))
		terms.Size, _ = object.Replicas()
	}
	if !takesOver {
		return terms, nil
	}
	// A policy's present plan goes before an inherited one: only the rollout that began under that one keeps it.
	others, err := listRollouts(ctx, from, r.Namespace)
	terms.Rules = terms.Rules.With(inheritedRules(r, others, object))
	return terms, err
}

func listRollouts(ctx context.Context, from client.Reader, namespace string) ([]v1alpha1.Rollout, error) {
	var list v1alpha1.RolloutList
	err := from.List(ctx, &list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy)
	return list.Items, err
}

// inheritedRules returns those of the rollouts that a new one takes over from. Otherwise a relabelled workload would
// be freed by a supersede. The target is nil if it is gone.
func inheritedRules(r *v1alpha1.Rollout, others []v1alpha1.Rollout, target workload.Object) (set rules.Set) {
	for i := range others {
		other := &others[i]
		isPredecessor := !other.Status.Phase.Ended() || other.Status.SupersededBy == r.Name
		if isPredecessor && other.Spec.Target == r.Spec.Target {
			set = set.With(other.Status.Rules)
		}
	}
	if target == nil {
		return set
	}
	return set.With(rulesWithPredecessors(liveHoldOf(target), others))
}

// RulesOfHold returns the rules of a workload's live rollout, and of those that it has superseded.
func RulesOfHold(ctx context.Context, from client.Reader, object client.Object) (rules.Set, error) {
	hold := liveHoldOf(object)
	if hold == nil {
		return nil, nil
	}
	rollouts, err := listRollouts(ctx, from, object.GetNamespace())
	return rulesWithPredecessors(hold, rollouts), err
}

func liveHoldOf(object metav1.Object) *workload.Hold {
	if hold := workload.HoldOf(object); hold != nil && !hold.Rejected && !hold.HandedBack {
		return hold
	}
	return nil
}

// rulesWithPredecessors goes back through a hold and those that it has replaced. The newest of them may have no
// status yet, and one that was replaced at once never gets a Rollout. The hold may be nil.
func rulesWithPredecessors(hold *workload.Hold, rollouts []v1alpha1.Rollout) (set rules.Set) {
	if hold == nil {
		return nil
	}
	for _, id := range slices.Backward(append(slices.Clip(hold.Superseded), hold.Rollout)) {
		i := slices.IndexFunc(rollouts, func(r v1alpha1.Rollout) bool { return r.HoldID() == id })
		if i < 0 {
			continue
		}
		status := &rollouts[i].Status
		if status.Outcome != nil && status.SupersededBy == "" {
			break // It had ended by itself, and only left a rejected template.
		}
		set = set.With(status.Rules)
	}
	return set
}

// NoteTerms tells a snapshot its rules, and one that is about to take a workload whether its policy leaves the
// template to others.
func NoteTerms(snapshot driver.Snapshot, terms Terms) {
	snapshot.Observe().Rules = terms.Rules
	if s, isWorkload := snapshot.(*workload.Snapshot); isWorkload && s.Object != nil && s.IsAboutToTake() {
		s.Intercepted = terms.Policy != nil && terms.Policy.Spec.OnTemplateChange == v1alpha1.TemplateChangeRollout
	}
}

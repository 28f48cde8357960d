package drivers

import (
	"context"
	"slices"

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
	inherited, err := inheritedRules(ctx, from, r)
	terms := Terms{Rules: rules.Set(r.Status.Rules).With(inherited)}
	d, isWorkload := WorkloadOf(r.Spec.Target.Kind)
	if err != nil || !isWorkload || len(scope)+len(terms.Rules) == 0 {
		return terms, err
	}
	object := d.Type.New()
	key := client.ObjectKey{Namespace: r.Namespace, Name: r.Spec.Target.Name}
	if err := from.Get(ctx, key, object, client.UnsafeDisableDeepCopy); err != nil {
		return terms, client.IgnoreNotFound(err)
	}
	terms.Policy = scope.For(object.GetLabels())
	// A policy's present plan goes before an inherited one: only the rollout that began under that one keeps it.
	terms.Rules = rules.Set(r.Status.Rules).With(scope.Rules(object.GetLabels())).With(inherited)
	terms.Size, _ = d.Type.Wrap(object).Replicas()
	return terms, nil
}

// inheritedRules returns those of the rollouts that a new one takes over from. Otherwise a relabelled workload would
// be freed by a supersede.
func inheritedRules(ctx context.Context, from client.Reader, r *v1alpha1.Rollout) (set rules.Set, _ error) {
	takesOver := r.Spec.Supersede || r.Spec.TemplateChange != ""
	if !takesOver || r.Status.Claim != nil || r.Status.Outcome != nil {
		return nil, nil
	}
	var list v1alpha1.RolloutList
	if err := from.List(ctx, &list, client.InNamespace(r.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	for i := range list.Items {
		other := &list.Items[i]
		isPredecessor := !other.Status.Phase.Ended() || other.Status.SupersededBy == r.Name
		if isPredecessor && other.Spec.Target == r.Spec.Target {
			set = set.With(other.Status.Rules)
		}
	}
	d, isWorkload := WorkloadOf(r.Spec.Target.Kind)
	if !isWorkload {
		return set, nil
	}
	object := d.Type.New()
	key := client.ObjectKey{Namespace: r.Namespace, Name: r.Spec.Target.Name}
	if err := from.Get(ctx, key, object, client.UnsafeDisableDeepCopy); err != nil {
		return set, client.IgnoreNotFound(err)
	}
	held, err := RulesOfHold(ctx, from, object)
	return set.With(held), err
}

// RulesOfHold returns the rules of a workload's live rollout, and of those that it has superseded. The last in that
// line may have no status yet, and one that was replaced at once never gets a Rollout.
func RulesOfHold(ctx context.Context, from client.Reader, object client.Object) (set rules.Set, _ error) {
	hold := workload.HoldOf(object)
	if hold == nil || hold.Rejected || hold.HandedBack {
		return nil, nil
	}
	var list v1alpha1.RolloutList
	inNamespace := client.InNamespace(object.GetNamespace())
	if err := from.List(ctx, &list, inNamespace, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	for _, id := range slices.Backward(append(slices.Clip(hold.Superseded), hold.Rollout)) {
		i := slices.IndexFunc(list.Items, func(r v1alpha1.Rollout) bool { return r.HoldID() == id })
		if i < 0 {
			continue
		}
		status := &list.Items[i].Status
		if status.Outcome != nil && status.SupersededBy == "" {
			break // It had ended by itself, and only left a rejected template.
		}
		set = set.With(status.Rules)
	}
	return set, nil
}

// NoteTerms tells a snapshot its rules, and one that is about to take a workload whether its policy leaves the
// template to others.
func NoteTerms(snapshot driver.Snapshot, terms Terms) {
	snapshot.Observe().Rules = terms.Rules
	if s, isWorkload := snapshot.(*workload.Snapshot); isWorkload && s.Object != nil && s.IsAboutToTake() {
		s.Intercepted = terms.Policy != nil && terms.Policy.Spec.OnTemplateChange == v1alpha1.TemplateChangeRollout
	}
}

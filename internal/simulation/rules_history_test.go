package simulation

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/policies"
	"tidegate.dev/tidegate/internal/rules"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/batch"
)

const (
	labelTier      = "tier"
	tierProduction = "production"
)

// ruledHistory is a changeHistory whose policies have rules, and are edited as it goes.
type ruledHistory struct {
	*changeHistory
	// names are those of the policies, of which some may be deleted.
	names   []string
	freezes int
	// cameInFreeze is true for each hold that the webhook has made in one.
	cameInFreeze map[types.UID]bool
	// replaced has the line of rollouts that each hold has taken over from, the oldest first.
	replaced map[types.UID][]replacedRun
}

func newRuledHistory(seed uint64, code changeRules) *ruledHistory {
	h := &ruledHistory{
		changeHistory: newChangeHistory(seed, code),
		names:         []string{tierProduction},
		cameInFreeze:  map[types.UID]bool{},
		replaced:      map[types.UID][]replacedRun{},
	}
	h.ruled = h
	if h.policy != nil {
		h.names = append(h.names, h.policy.Name)
	}
	if h.chance(85) {
		h.relabel()
	}
	h.editPolicy(tierProduction)
	for range h.random.IntN(3) {
		h.editPolicy(pick(h.world, h.names...))
	}
	h.cache.catchUp(false)
	h.store.watchers = append(h.store.watchers, h.followArrival)
	return h
}

// policyToEdit returns a copy of a stored policy, or else a new one for the production tier.
func (h *ruledHistory) policyToEdit(name string) *v1alpha1.RolloutPolicy {
	policy := get[*v1alpha1.RolloutPolicy](h.store, name).DeepCopy()
	if policy == nil {
		policy = &v1alpha1.RolloutPolicy{ObjectMeta: metav1.ObjectMeta{Name: name}}
		policy.Spec.Selector.MatchLabels = labels.Set{labelTier: tierProduction}
		policy.Spec.OnTemplateChange = v1alpha1.TemplateChangeAllow
		if h.policy != nil {
			policy.Spec.OnTemplateChange = v1alpha1.TemplateChangeRollout
		}
		policy.Spec.Plan = h.randomGatedPlan()
	}
	if policy.Spec.Rules == nil {
		policy.Spec.Rules = &v1alpha1.Rules{}
	}
	return policy
}

func (h *ruledHistory) randomGatedPlan() v1alpha1.RolloutPlan {
	spec := h.randomRollout("")
	canary := v1alpha1.Batch{Replicas: pick(h.world, intstr.FromInt32(1), batch.Percent(20)), Pause: true}
	spec.Batches = h.randomBatches([]v1alpha1.Batch{canary})
	return *spec.Plan()
}

func (h *ruledHistory) storePolicy(policy *v1alpha1.RolloutPolicy) {
	if faults := policy.Spec.Validate(namespace, systemNamespace); len(faults) > 0 {
		h.fail("the policy is not valid: %v", faults)
	}
	if h.store.find(policy) == nil {
		h.store.create(policy)
	} else {
		h.store.update(policy)
	}
}

// editPolicy gives a policy other rules, and perhaps another plan.
func (h *ruledHistory) editPolicy(name string) {
	policy := h.policyToEdit(name)
	edited := policy.Spec.Rules
	edited.RequirePlan = h.chance(40)
	edited.AllowPromote = pick(h.world, nil, nil, new(true), new(false))
	edited.Approvers = nil
	if h.chance(50) {
		edited.Approvers = &v1alpha1.Approvers{
			Groups:     pick(h.world, nil, []string{groupSRE}, []string{groupQA}, []string{groupSRE, groupQA}),
			Count:      pick[int32](h.world, 1, 1, 2),
			NotCreator: h.chance(60),
		}
	}
	if h.chance(30) || !policy.Spec.Plan.HasEarlyGate() {
		policy.Spec.Plan = h.randomGatedPlan()
	}
	if h.chance(30) {
		edited.Freezes = nil
	}
	if h.chance(50) {
		edited.Freezes = append(edited.Freezes, h.randomFreeze())
	}
	h.storePolicy(policy)
}

func (h *ruledHistory) addFreeze() {
	policy := h.policyToEdit(pick(h.world, h.names...))
	policy.Spec.Rules.Freezes = append(policy.Spec.Rules.Freezes, h.randomFreeze())
	h.storePolicy(policy)
}

// randomFreeze has begun or soon will. It may outlast a progress deadline.
func (h *ruledHistory) randomFreeze() v1alpha1.Freeze {
	h.freezes++
	from := h.store.now.Add(time.Duration(pick(h.world, 0, h.random.IntN(8), h.random.IntN(40))) * time.Second)
	until := from.Add(time.Duration(1+h.random.IntN(pick(h.world, 5, 20, 50))) * time.Second)
	return v1alpha1.Freeze{
		Name:  fmt.Sprint("freeze-", h.freezes),
		From:  from.UTC().Format(time.RFC3339),
		Until: until.UTC().Format(time.RFC3339),
	}
}

func (h *ruledHistory) deletePolicy() {
	if policy := get[*v1alpha1.RolloutPolicy](h.store, tierProduction); policy != nil {
		h.store.delete(policy)
	}
}

func isProduction(object client.Object) bool { return object.GetLabels()[labelTier] == tierProduction }

// relabel moves the workload into the production tier or out of it. The tool keeps that label.
func (h *ruledHistory) relabel() {
	object := h.object().DeepCopyObject().(client.Object)
	tier := labels.Set{labelTier: tierProduction}
	if isProduction(object) {
		tier[labelTier] = "staging"
	}
	tracef("RELABEL: %s", tier)
	object.SetLabels(labels.Merge(object.GetLabels(), tier))
	h.store.update(object)
}

// webhookTerms returns what the webhook finds for a write of the workload.
func (h *ruledHistory) webhookTerms() (*v1alpha1.RolloutPolicy, rules.Set) {
	scope, err := policies.Load(context.Background(), h.store, namespace, systemNamespace)
	h.must(err)
	object := h.object()
	held, err := drivers.RulesOfHold(context.Background(), h.store, object)
	h.must(err)
	return scope.For(object.GetLabels()), scope.Rules(object.GetLabels()).With(held)
}

// stepWithRules is one random event.
func (h *ruledHistory) stepWithRules() {
	live := h.liveRuns()
	switch n := h.random.IntN(1000); {
	case n < 6:
		h.addFreeze()
	case n < 10:
		h.editPolicy(pick(h.world, h.names...))
	case n < 11:
		h.deletePolicy()
	case n < 14:
		h.relabel()
	case n < 34 && len(live) > 0:
		pick(h.world, live...).command(v1alpha1.ActionResume)
	case n < 38 && len(live) > 0:
		pick(h.world, live...).command(v1alpha1.ActionPromote)
	case n < 42 && len(live) > 0:
		h.runAhead()
	default:
		h.step()
	}
}

// ruledHistories returns the histories with rules. Nobody ends a freeze at their end: it is waited out.
func ruledHistories(code changeRules) history {
	return func(seed uint64, ended ends) error {
		h := newRuledHistory(seed, code)
		for range 100 + h.random.IntN(600) {
			if h.isSound() {
				h.stepWithRules()
			}
		}
		h.finish()
		h.checkEnd()
		for _, run := range h.runs {
			ended[run.status().Phase]++
		}
		if err := h.firstBroken(); err != nil {
			return fmt.Errorf("%s: %w", h.target.kind(), err)
		}
		return nil
	}
}

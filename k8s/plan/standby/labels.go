package standby

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// Surroundings is what selects pods in a namespace.
type Surroundings struct {
	Services []corev1.Service
	Budgets  []policyv1.PodDisruptionBudget
	Policies []networkingv1.NetworkPolicy
}

// splitLabels divides a template's labels into those that a standby pod has, and those that it goes without.
func (s *Surroundings) splitLabels(w *Workload, all labels.Set) (kept, withheld labels.Set) {
	selectors := []*metav1.LabelSelector{w.Selector}
	for i := range s.Services {
		selectors = append(selectors, &metav1.LabelSelector{MatchLabels: s.Services[i].Spec.Selector})
	}
	for i := range s.Budgets {
		selectors = append(selectors, s.Budgets[i].Spec.Selector)
	}
	kept = labels.Merge(all, labels.Set{v1alpha1.LabelStandbyPool: w.Target.Name})
	withheld = labels.Set{}
	for _, selector := range selectors {
		for _, key := range requiredKeys(selector) {
			if all.Has(key) && matches(selector, all) {
				withheld[key] = all[key]
				delete(kept, key)
			}
		}
	}
	return kept, withheld
}

// EscapedPolicy names a NetworkPolicy that limits the egress of a workload's pods of a template, if none would
// limit that of its standby pods.
func (s *Surroundings) EscapedPolicy(w *Workload, template *corev1.PodTemplateSpec) (escaped string) {
	kept, _ := s.splitLabels(w, template.Labels)
	for i := range s.Policies {
		policy := &s.Policies[i]
		if !slices.Contains(policy.Spec.PolicyTypes, networkingv1.PolicyTypeEgress) {
			continue
		}
		switch {
		case matches(&policy.Spec.PodSelector, kept):
			return ""
		case matches(&policy.Spec.PodSelector, template.Labels):
			escaped = policy.Name
		}
	}
	return escaped
}

// rulesDiffer returns the condition RulesDiffer.
func (s *Surroundings) rulesDiffer(w *Workload, template *corev1.PodTemplateSpec) metav1.Condition {
	found := s.differences(w, template)
	if len(found) == 0 {
		return metav1.Condition{Type: conditionRulesDiffer, Status: metav1.ConditionFalse, Reason: "SameRules"}
	}
	const rulesShown = 10
	return metav1.Condition{
		Type:    conditionRulesDiffer,
		Status:  metav1.ConditionTrue,
		Reason:  "LabelsWithheld",
		Message: "Standby pods lack some labels, so " + strings.Join(found[:min(len(found), rulesShown)], "; ") + ".",
	}
}

// differences words each rule that misses standby pods, and each PodDisruptionBudget that counts them.
func (s *Surroundings) differences(w *Workload, template *corev1.PodTemplateSpec) (found []string) {
	kept, _ := s.splitLabels(w, template.Labels)
	misses := func(selector *metav1.LabelSelector) bool {
		return matches(selector, template.Labels) && !matches(selector, kept)
	}
	for i := range s.Policies {
		if slices.ContainsFunc(podSelectors(&s.Policies[i].Spec), misses) {
			found = append(found, "NetworkPolicy "+s.Policies[i].Name+" misses them")
		}
	}
	if affinity := template.Spec.Affinity; affinity != nil && affinity.PodAntiAffinity != nil {
		terms := slices.Clone(affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
		for _, weighted := range affinity.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution {
			terms = append(terms, weighted.PodAffinityTerm)
		}
		termMisses := func(term corev1.PodAffinityTerm) bool { return misses(term.LabelSelector) }
		if i := slices.IndexFunc(terms, termMisses); i >= 0 {
			found = append(found, "the anti-affinity over "+terms[i].TopologyKey+" misses them")
		}
	}
	for _, rule := range template.Spec.TopologySpreadConstraints {
		if misses(rule.LabelSelector) {
			found = append(found, "the spread rule over "+rule.TopologyKey+" misses them")
		}
	}
	for i := range s.Budgets {
		if matches(s.Budgets[i].Spec.Selector, kept) {
			found = append(found, "PodDisruptionBudget "+s.Budgets[i].Name+" counts them")
		}
	}
	slices.Sort(found)
	return found
}

// podSelectors returns a policy's own selector and those of its peers. The latter matter because a database that admits
// only serving pods keeps standby ones from starting.
func podSelectors(policy *networkingv1.NetworkPolicySpec) []*metav1.LabelSelector {
	var peers []networkingv1.NetworkPolicyPeer
	for _, rule := range policy.Ingress {
		peers = append(peers, rule.From...)
	}
	selectors := []*metav1.LabelSelector{&policy.PodSelector}
	for _, peer := range peers {
		selectors = append(selectors, peer.PodSelector)
	}
	return selectors
}

// requiredKeys returns the labels that a pod must have to match the selector.
func requiredKeys(selector *metav1.LabelSelector) []string {
	if selector == nil {
		return nil
	}
	keys := slices.Collect(maps.Keys(selector.MatchLabels))
	for _, expression := range selector.MatchExpressions {
		// Under the other operators, a pod that lacks the label matches all the more.
		if expression.Operator == metav1.LabelSelectorOpIn || expression.Operator == metav1.LabelSelectorOpExists {
			keys = append(keys, expression.Key)
		}
	}
	return keys
}

func matches(selector *metav1.LabelSelector, set labels.Set) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && parsed.Matches(set)
}

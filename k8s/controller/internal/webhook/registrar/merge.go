package registrar

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"tidegate.dev/tidegate/k8s/plan/revision"
)

const (
	// hookSuffix ends the name of each webhook that is ours.
	hookSuffix = ".tidegate.dev"

	// annotationOwnTerms lists, for each of our selectors, the hashes of the terms that we put there. A managed
	// cluster adds terms of its own, and server-side apply cannot share a selector between two writers.
	annotationOwnTerms = "tidegate.dev/own-selector-terms"
)

// ownTerms maps a selector, such as "tenants.sidecars.tidegate.dev/namespaces", to the hashes of our terms.
type ownTerms map[string][]string

// mergeRegistration puts the wanted webhooks into a registration. It keeps what others have added: webhooks,
// selector terms, and fields that we do not set.
func mergeRegistration(registration *admissionv1.MutatingWebhookConfiguration, wanted []admissionv1.MutatingWebhook) {
	var before ownTerms
	if err := json.Unmarshal([]byte(registration.Annotations[annotationOwnTerms]), &before); err != nil {
		before = nil
	}

	after := ownTerms{}
	var ours []admissionv1.MutatingWebhook
	for _, want := range wanted {
		var stored admissionv1.MutatingWebhook
		sameName := func(hook admissionv1.MutatingWebhook) bool { return hook.Name == want.Name }
		if i := slices.IndexFunc(registration.Webhooks, sameName); i >= 0 {
			stored = registration.Webhooks[i]
		}
		ours = append(ours, mergeWebhook(stored, want, before, after))
	}

	// Other people's webhooks keep their places, and ours fill the rest in order.
	var all []admissionv1.MutatingWebhook
	for _, stored := range registration.Webhooks {
		if !strings.HasSuffix(stored.Name, hookSuffix) {
			all = append(all, stored)
		} else if len(ours) > 0 {
			all = append(all, ours[0])
			ours = ours[1:]
		}
	}
	registration.Webhooks = append(all, ours...)

	delete(registration.Annotations, annotationOwnTerms)
	if len(after) > 0 {
		text, _ := json.Marshal(after) // Strings always marshal.
		metav1.SetMetaDataAnnotation(&registration.ObjectMeta, annotationOwnTerms, string(text))
	}
}

// mergeWebhook sets our fields in a stored webhook, and records our terms in after.
func mergeWebhook(hook, want admissionv1.MutatingWebhook, before, after ownTerms) admissionv1.MutatingWebhook {
	hook.Name = want.Name
	hook.ClientConfig = want.ClientConfig
	hook.Rules = want.Rules
	hook.FailurePolicy = want.FailurePolicy
	hook.TimeoutSeconds = want.TimeoutSeconds
	hook.MatchPolicy = want.MatchPolicy
	hook.SideEffects = want.SideEffects
	hook.ReinvocationPolicy = want.ReinvocationPolicy
	hook.AdmissionReviewVersions = want.AdmissionReviewVersions
	for _, condition := range want.MatchConditions {
		if !slices.Contains(hook.MatchConditions, condition) {
			sameName := func(other admissionv1.MatchCondition) bool { return other.Name == condition.Name }
			hook.MatchConditions = append(slices.DeleteFunc(slices.Clone(hook.MatchConditions), sameName), condition)
		}
	}

	merge := func(key string, stored, wanted *metav1.LabelSelector) *metav1.LabelSelector {
		written, recorded := before[key]
		if !recorded || stored == nil {
			// Without a record, a term may be one that a set has dropped since. Kept, it would hold sidecars
			// back for ever, whereas a cluster that enforces a term adds it again.
			stored = &metav1.LabelSelector{}
		}
		merged, own := mergeSelector(stored, wanted, sets.New(written...))
		after[key] = own
		return merged
	}
	hook.NamespaceSelector = merge(want.Name+"/namespaces", hook.NamespaceSelector, want.NamespaceSelector)
	hook.ObjectSelector = merge(want.Name+"/objects", hook.ObjectSelector, want.ObjectSelector)
	return hook
}

// mergeSelector returns the stored selector with the wanted terms in place of those that we had written, and the
// hashes of the terms that are ours now. Terms that stay keep their order, so that a reordering starts no fight.
func mergeSelector(
	stored, wanted *metav1.LabelSelector, written sets.Set[string],
) (merged *metav1.LabelSelector, own []string) {
	merged = stored.DeepCopy()
	ours := sets.New[string]()

	maps.DeleteFunc(merged.MatchLabels, func(key, _ string) bool { return written.Has(revision.Hash(key)) })
	for key, value := range wanted.MatchLabels {
		if merged.MatchLabels == nil {
			merged.MatchLabels = map[string]string{}
		}
		merged.MatchLabels[key] = value
		ours.Insert(revision.Hash(key))
	}

	for _, term := range wanted.MatchExpressions {
		ours.Insert(revision.Hash(term))
	}
	isOutdated := func(term metav1.LabelSelectorRequirement) bool {
		hash := revision.Hash(term)
		return !ours.Has(hash) && (written.Has(hash) || editsOurList(term, wanted))
	}
	merged.MatchExpressions = slices.DeleteFunc(merged.MatchExpressions, isOutdated)
	for _, term := range wanted.MatchExpressions {
		implied := slices.ContainsFunc(merged.MatchExpressions, func(other metav1.LabelSelectorRequirement) bool {
			return implies(other, term)
		})
		if !implied {
			merged.MatchExpressions = append(merged.MatchExpressions, term)
		}
	}
	return merged, sets.List(ours)
}

// editsOurList reports whether a term lists the allowed values of a key for which we do so. It is taken for an
// edited copy of ours: kept beside that, it would shut out every value that we add later.
func editsOurList(term metav1.LabelSelectorRequirement, wanted *metav1.LabelSelector) bool {
	return term.Operator == metav1.LabelSelectorOpIn &&
		slices.ContainsFunc(wanted.MatchExpressions, func(ours metav1.LabelSelectorRequirement) bool {
			return ours.Key == term.Key && ours.Operator == metav1.LabelSelectorOpIn
		})
}

// implies reports whether a stored term makes ours needless: it is the same, or excludes more values.
func implies(stored, ours metav1.LabelSelectorRequirement) bool {
	if stored.Key != ours.Key || stored.Operator != ours.Operator {
		return false
	}
	if ours.Operator == metav1.LabelSelectorOpNotIn {
		return sets.New(stored.Values...).HasAll(ours.Values...)
	}
	return slices.Equal(stored.Values, ours.Values)
}

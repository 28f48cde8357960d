// Package policies finds the RolloutPolicy of a workload.
package policies

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/rules"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// Scope is the policies that cover one namespace, in their order of precedence: the namespace's own before the
// platform's, and then the oldest first. They may belong to a cache, and must not be changed.
type Scope []*v1alpha1.RolloutPolicy

// NewScope picks those of the policies that cover a namespace. One whose selectors are not valid covers none.
func NewScope(all []v1alpha1.RolloutPolicy, namespace *corev1.Namespace, systemNamespace string) Scope {
	if namespace.Name == systemNamespace || namespace.Name == metav1.NamespaceSystem {
		return nil
	}
	var scope Scope
	for i := range all {
		policy := &all[i]
		covers := policy.Namespace == namespace.Name
		if selector := policy.Spec.NamespaceSelector; selector != nil {
			covers = matches(selector, namespace.Labels)
		}
		if covers && IsInForce(policy, systemNamespace) {
			scope = append(scope, policy)
		}
	}
	slices.SortFunc(scope, byPrecedence)
	return scope
}

// Load reads the policies that cover a namespace, from a cache or from kube-apiserver.
func Load(ctx context.Context, from client.Reader, namespace, systemNamespace string) (Scope, error) {
	var own, platform v1alpha1.RolloutPolicyList
	if err := from.List(ctx, &own, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	if err := from.List(ctx, &platform, client.InNamespace(systemNamespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	// A namespace that is too new for a cache has at least the label with its name.
	object := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name:   namespace,
		Labels: map[string]string{corev1.LabelMetadataName: namespace},
	}}
	if len(platform.Items) > 0 {
		if err := from.Get(ctx, client.ObjectKey{Name: namespace}, object); client.IgnoreNotFound(err) != nil {
			return nil, err
		}
	}
	return NewScope(append(own.Items, platform.Items...), object, systemNamespace), nil
}

// IsInForce reports whether a policy selects anything.
func IsInForce(policy *v1alpha1.RolloutPolicy, systemNamespace string) bool {
	return policy.DeletionTimestamp == nil && len(policy.Spec.ValidateScope(policy.Namespace, systemNamespace)) == 0
}

// Guards reports whether a policy, which may be nil, has a say in changes of pod templates.
func Guards(policy *v1alpha1.RolloutPolicy) bool {
	return policy != nil && policy.Spec.OnTemplateChange != v1alpha1.TemplateChangeAllow
}

// With returns the scope with one more policy, of which the caller knows that it covers the namespace.
func (s Scope) With(policy *v1alpha1.RolloutPolicy) Scope {
	if slices.ContainsFunc(s, func(other *v1alpha1.RolloutPolicy) bool { return other.UID == policy.UID }) {
		return s
	}
	return slices.SortedFunc(slices.Values(append(slices.Clip(s), policy)), byPrecedence)
}

// Matching returns the policies that select a workload with these labels, in their order of precedence.
func (s Scope) Matching(workloadLabels map[string]string) Scope {
	return slices.DeleteFunc(slices.Clone(s), func(policy *v1alpha1.RolloutPolicy) bool {
		return !matches(&policy.Spec.Selector, workloadLabels)
	})
}

// For returns the policy whose plan and onTemplateChange apply to a workload with these labels, or nil. That is the
// first which selects it and undercuts no other's rules. If there is none, it is the first of those that guard the
// template best.
func (s Scope) For(workloadLabels map[string]string) *v1alpha1.RolloutPolicy {
	matching := s.Matching(workloadLabels)
	if len(matching) == 0 {
		return nil
	}
	for _, policy := range matching {
		isUndercut := func(other *v1alpha1.RolloutPolicy) bool { return other != policy && undercuts(policy, other) }
		if !slices.ContainsFunc(matching, isUndercut) {
			return policy
		}
	}
	return slices.MaxFunc(matching, func(a, b *v1alpha1.RolloutPolicy) int { return strictness(a) - strictness(b) })
}

// Rules returns those of every policy that selects a workload with these labels.
func (s Scope) Rules(workloadLabels map[string]string) rules.Set {
	return rules.Of(s.Matching(workloadLabels)...)
}

// undercuts reports whether one policy would let a change out in a way that the rules of another forbid.
func undercuts(policy, other *v1alpha1.RolloutPolicy) bool {
	theirs := rules.Of(other)
	if len(theirs) == 0 {
		return false
	}
	hasLooserPlan := !theirs.Allow(&policy.Spec.Plan) && theirs.Allow(&other.Spec.Plan)
	return hasLooserPlan || strictness(policy) < strictness(other)
}

func strictness(policy *v1alpha1.RolloutPolicy) int {
	order := []v1alpha1.TemplateChangePolicy{v1alpha1.TemplateChangeRollout, v1alpha1.TemplateChangeRefuse}
	return slices.Index(order, policy.Spec.OnTemplateChange)
}

// Key names a policy as namespace/name.
func Key(policy *v1alpha1.RolloutPolicy) string { return client.ObjectKeyFromObject(policy).String() }

func matches(selector *metav1.LabelSelector, objectLabels map[string]string) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && parsed.Matches(labels.Set(objectLabels))
}

func byPrecedence(a, b *v1alpha1.RolloutPolicy) int {
	isPlatform := a.Spec.NamespaceSelector != nil
	switch {
	case isPlatform == (b.Spec.NamespaceSelector != nil):
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	case isPlatform:
		return 1
	}
	return -1
}

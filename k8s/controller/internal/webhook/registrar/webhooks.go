package registrar

import (
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/controller/internal/webhook/ca"
	"tidegate.dev/tidegate/k8s/controller/internal/webhook/endpoint"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
)

// timeoutSeconds is how long a hung webhook delays a write. A pod then starts without its sidecars.
const timeoutSeconds = 3

// webhookBuilder makes the entries of the registration. It does no I/O.
type webhookBuilder struct {
	endpoint endpoint.Endpoint
	secret   *corev1.Secret
}

// all returns every entry.
func (b webhookBuilder) all(
	sets []v1alpha1.SidecarSet, policies []v1alpha1.RolloutPolicy,
) []admissionv1.MutatingWebhook {
	// The rules judge a Rollout once it has its plan, and a workload before it has been given a hold.
	return slices.Concat(
		b.forSets(sets),
		[]admissionv1.MutatingWebhook{b.forPlans()},
		b.forRules(policies),
		[]admissionv1.MutatingWebhook{b.forDryRuns()},
		b.forWorkloads(policies),
		[]admissionv1.MutatingWebhook{b.forLastCalls(), b.forRoutes()},
	)
}

// forSets returns two entries for each platform-wide set, and one for the namespaces that have sets of their own.
// kube-apiserver then judges a pod's namespace, also one that is too new for our cache.
func (b webhookBuilder) forSets(sets []v1alpha1.SidecarSet) []admissionv1.MutatingWebhook {
	slices.SortFunc(sets, func(x, y v1alpha1.SidecarSet) int { return strings.Compare(x.Name, y.Name) })
	var hooks []admissionv1.MutatingWebhook
	var tenants []string
	for i := range sets {
		set := sidecar.NewSet(&sets[i]) // Its selectors are those in force, and never refused ones.
		if faults := set.Spec.ValidateScope(set.Namespace, b.endpoint.SystemNamespace); len(faults) > 0 {
			continue
		}
		if set.Spec.NamespaceSelector == nil {
			tenants = append(tenants, set.Namespace)
		} else {
			hooks = append(hooks, b.forPlatformSet(set.Name, set.Spec.NamespaceSelector, &set.Spec.Selector)...)
		}
	}
	if len(tenants) > 0 {
		hooks = append(hooks, b.forTenants(tenants))
	}
	return hooks
}

func (b webhookBuilder) forPlatformSet(
	name string, namespaces, pods *metav1.LabelSelector,
) []admissionv1.MutatingWebhook {
	namespaces = b.withoutSystem(namespaces)
	// Standby pods lack the labels that a set selects on, so they need an entry of their own.
	standbyPods := hasLabel(v1alpha1.LabelStandbyPool)
	return []admissionv1.MutatingWebhook{
		b.forPods(name+".platform", name, namespaces, pods),
		b.forPods(name+".standby", name, namespaces, standbyPods),
	}
}

func (b webhookBuilder) forTenants(names []string) admissionv1.MutatingWebhook {
	return b.forPods("tenants", "", onlyNamespaces(names), &metav1.LabelSelector{})
}

func (b webhookBuilder) forPods(
	prefix, platformSet string, namespaces, pods *metav1.LabelSelector,
) admissionv1.MutatingWebhook {
	hook := b.onCreate(prefix+".sidecars", corev1.SchemeGroupVersion.WithResource("pods"), platformSet)
	hook.NamespaceSelector = namespaces
	hook.ObjectSelector = pods
	return hook
}

// forDryRuns is called for dry runs of new Rollouts and RolloutGroups, and for nothing that is stored. Through it a
// dry run meets the policies that guard the target, as the controller: the API may not write a workload.
func (b webhookBuilder) forDryRuns() admissionv1.MutatingWebhook {
	hook := b.onCreate("dry-runs.rollouts", v1alpha1.GroupVersion.WithResource(endpoint.RolloutsResource), "")
	hook.Rules[0].Resources = append(hook.Rules[0].Resources, endpoint.GroupsResource)
	hook.MatchConditions = onlyDryRuns()
	return hook
}

func onlyDryRuns() []admissionv1.MatchCondition {
	return condition("dry-run", "request.?dryRun.orValue(false)")
}

// onCreate returns a webhook for every new object of a resource.
func (b webhookBuilder) onCreate(
	name string, resource schema.GroupVersionResource, platformSet string,
) admissionv1.MutatingWebhook {
	return b.webhook(name, platformSet, rule(admissionv1.Create, resource.Group, resource.Version, resource.Resource))
}

func rule(operation admissionv1.OperationType, group, version, resource string) admissionv1.RuleWithOperations {
	return admissionv1.RuleWithOperations{
		Operations: []admissionv1.OperationType{operation},
		Rule: admissionv1.Rule{
			APIGroups:   []string{group},
			APIVersions: []string{version},
			Resources:   []string{resource},
			Scope:       new(admissionv1.NamespacedScope),
		},
	}
}

// webhook sets each field that has a default, so that the entry equals its stored form.
func (b webhookBuilder) webhook(
	name, platformName string, rules ...admissionv1.RuleWithOperations,
) admissionv1.MutatingWebhook {
	return admissionv1.MutatingWebhook{
		Name:                    name + hookSuffix,
		ClientConfig:            b.clientConfig(endpoint.Call{PlatformName: platformName}),
		NamespaceSelector:       &metav1.LabelSelector{},
		ObjectSelector:          &metav1.LabelSelector{},
		Rules:                   rules,
		FailurePolicy:           new(admissionv1.Ignore),
		TimeoutSeconds:          new(int32(timeoutSeconds)),
		MatchPolicy:             new(admissionv1.Equivalent),
		SideEffects:             new(admissionv1.SideEffectClassNone),
		ReinvocationPolicy:      new(admissionv1.NeverReinvocationPolicy),
		AdmissionReviewVersions: []string{"v1"},
	}
}

func (b webhookBuilder) clientConfig(call endpoint.Call) admissionv1.WebhookClientConfig {
	path := endpoint.Path(endpoint.Token(b.secret), call)
	config := admissionv1.WebhookClientConfig{CABundle: ca.Parse(b.secret.Data[endpoint.KeyAuthorities]).Bundle()}
	if b.endpoint.URL != nil {
		config.URL = new(b.endpoint.URL.JoinPath(path).String())
		return config
	}
	config.Service = &admissionv1.ServiceReference{
		Namespace: b.endpoint.SystemNamespace,
		Name:      endpoint.Name,
		Path:      &path,
		Port:      new(int32(443)),
	}
	return config
}

// withoutSystem narrows a selector to the namespaces that Tidegate may touch.
func (b webhookBuilder) withoutSystem(namespaces *metav1.LabelSelector) *metav1.LabelSelector {
	notSystem := namespaceNames(metav1.LabelSelectorOpNotIn, metav1.NamespaceSystem, b.endpoint.SystemNamespace)
	namespaces = namespaces.DeepCopy()
	namespaces.MatchExpressions = append(namespaces.MatchExpressions, notSystem)
	return namespaces
}

func onlyNamespaces(names []string) *metav1.LabelSelector {
	isListed := namespaceNames(metav1.LabelSelectorOpIn, slices.Compact(slices.Sorted(slices.Values(names)))...)
	return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{isListed}}
}

func namespaceNames(operator metav1.LabelSelectorOperator, names ...string) metav1.LabelSelectorRequirement {
	return metav1.LabelSelectorRequirement{Key: corev1.LabelMetadataName, Operator: operator, Values: names}
}

func hasLabel(key string) *metav1.LabelSelector {
	exists := metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpExists}
	return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{exists}}
}

func condition(name, expression string) []admissionv1.MatchCondition {
	return []admissionv1.MatchCondition{{Name: name, Expression: expression}}
}

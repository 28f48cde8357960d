package registrar

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/internal/kind"
	"tidegate.dev/tidegate/internal/kube/write"
	"tidegate.dev/tidegate/internal/policies"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/controller/internal/webhook/endpoint"
	"tidegate.dev/tidegate/k8s/plan/revision"
)

// statusTimeoutSeconds is how long a hung webhook delays Kubernetes' controller of an intercepted workload.
const statusTimeoutSeconds = 1

// The parts of the entries' conditions, in CEL.
const (
	isByOthers = "!has(dyn(request.options).fieldManager) || dyn(request.options).fieldManager != '" +
		write.FieldManager + "'"
	wasIntercepted = "oldObject.metadata.?labels[?'" + v1alpha1.LabelIntercept + "'].hasValue()"
	isIntercepted  = "object.metadata.?labels[?'" + v1alpha1.LabelIntercept + "'].hasValue()"
	// needsShowing is true for each status that workload.Interceptable's ShowHold may change.
	needsShowing = "request.kind.kind != 'Deployment' || " +
		"oldObject.metadata.?labels[?'" + v1alpha1.LabelIntercept + "'].orValue('') == '" + v1alpha1.InterceptRejected +
		"' || object.status.?updatedReplicas.orValue(0) >= oldObject.spec.replicas || " +
		"object.status.?conditions.orValue([]).exists(c, c.?reason.orValue('') == 'ProgressDeadlineExceeded')"
	// adoptsWithoutPods is true for a status that makes a template current only because there is no pod.
	adoptsWithoutPods = "object.status.?replicas.orValue(0) == 0 && " +
		"object.status.?currentRevision != oldObject.status.?currentRevision"
)

// forWorkloads returns the entries for intercepted workloads, and then those for the template changes that policies
// guard. In this order a write is sent to one of them: the label that a policy's entry adds comes too late for the
// others.
func (b webhookBuilder) forWorkloads(all []v1alpha1.RolloutPolicy) []admissionv1.MutatingWebhook {
	return slices.Concat(b.forIntercepted(), b.forPolicies(all))
}

func (b webhookBuilder) forIntercepted() []admissionv1.MutatingWebhook {
	isGuarded := fmt.Sprintf("%s && (%s) && (%s)", wasIntercepted, isByOthers, changesGuardedFields())

	// Writes that need no answer to be safe, such as scaling and Tidegate's own, go through while Tidegate is down.
	others := b.onUpdate("other-writes.intercepted", "", "")
	others.MatchConditions = condition("unguarded", "!("+isGuarded+")")

	guarded := b.onUpdate("changes.intercepted", "", "")
	guarded.MatchConditions = condition("guarded", isGuarded)
	failClosed(&guarded)

	status := b.onUpdate("status.intercepted", "/status", "")
	status.MatchConditions = condition("needs-showing", needsShowing)
	status.TimeoutSeconds = new(int32(statusTimeoutSeconds))

	// The entry before has kept the revision, unless Tidegate is down. To lose the status then costs less than a
	// workload that scales up on a template which was rejected or waits at a gate.
	revisionAtZero := b.onUpdate("revision.intercepted", "/status", "")
	// kube-apiserver converts both objects for each entry whose conditions it has to evaluate.
	revisionAtZero.Rules = updatesOf(adoptsAtZero, "/status")
	revisionAtZero.MatchConditions = condition("adopts-without-pods", adoptsWithoutPods)
	revisionAtZero.TimeoutSeconds = status.TimeoutSeconds
	revisionAtZero.FailurePolicy = new(admissionv1.Fail)

	hooks := []admissionv1.MutatingWebhook{others, guarded, status, revisionAtZero}
	for i := range hooks {
		hooks[i].ObjectSelector = hasLabel(v1alpha1.LabelIntercept)
	}
	return hooks
}

// forPolicies returns an entry for each platform-wide policy, and one for each selector that namespaces' own policies
// have. Those share it, since the registration is one object and has a limit on its size.
func (b webhookBuilder) forPolicies(all []v1alpha1.RolloutPolicy) []admissionv1.MutatingWebhook {
	hooks := map[string]admissionv1.MutatingWebhook{}
	tenants := map[string][]string{}
	for i := range all {
		policy := &all[i]
		if !policies.Guards(policy) || !policies.IsInForce(policy, b.endpoint.SystemNamespace) {
			continue
		}
		if policy.Spec.NamespaceSelector != nil {
			name := revision.Hash(policy.Name) + ".platform"
			hooks[name] = b.forTemplates(name, policy.Name, b.withoutSystem(policy.Spec.NamespaceSelector), policy)
			continue
		}
		name := revision.Hash(policy.Spec.Selector) + ".tenants"
		tenants[name] = append(tenants[name], policy.Namespace)
		hooks[name] = b.forTemplates(name, "", onlyNamespaces(tenants[name]), policy)
	}
	byName := func(x, y admissionv1.MutatingWebhook) int { return strings.Compare(x.Name, y.Name) }
	return slices.SortedFunc(maps.Values(hooks), byName)
}

func (b webhookBuilder) forTemplates(
	name, platformPolicy string, namespaces *metav1.LabelSelector, policy *v1alpha1.RolloutPolicy,
) admissionv1.MutatingWebhook {
	// kube-apiserver's refusal has only this name to say what is down.
	hook := b.onUpdate(name+".template-changes-need-tidegate", "", platformPolicy)
	hook.NamespaceSelector = namespaces
	hook.ObjectSelector = policy.Spec.Selector.DeepCopy()
	// The label is for a second call, after another webhook has rewritten the template into the stored one.
	changesTemplate := "object.spec.template != oldObject.spec.template || " + isIntercepted
	hook.MatchConditions = condition("template-change",
		fmt.Sprintf("!%s && (%s) && (%s)", wasIntercepted, isByOthers, changesTemplate))
	failClosed(&hook)
	return hook
}

// forPlans is called for a new Rollout that has no batches.
func (b webhookBuilder) forPlans() admissionv1.MutatingWebhook {
	hook := b.onCreate("plans.rollouts", v1alpha1.GroupVersion.WithResource(endpoint.RolloutsResource), "")
	hook.MatchConditions = condition("no-batches", "has(object.spec) && !has(object.spec.batches)")
	return hook
}

// onUpdate returns a webhook for every update of any kind of workload, or of one of its subresources.
func (b webhookBuilder) onUpdate(name, subresource, platformPolicy string) admissionv1.MutatingWebhook {
	return b.webhook(name, platformPolicy, updatesOf(kind.IsWorkload, subresource)...)
}

func updatesOf(matches func(kind.Kind) bool, subresource string) (rules []admissionv1.RuleWithOperations) {
	for _, row := range kind.All() {
		if matches(row) {
			rules = append(rules, rule(admissionv1.Update, row.Group, "*", row.Resource+subresource))
		}
	}
	return rules
}

func adoptsAtZero(row kind.Kind) bool { return row.AdoptsTemplateAtZero }

// failClosed makes kube-apiserver refuse a write that the webhook cannot see, and show it one that others have edited.
func failClosed(hook *admissionv1.MutatingWebhook) {
	hook.FailurePolicy = new(admissionv1.Fail)
	hook.ReinvocationPolicy = new(admissionv1.IfNeededReinvocationPolicy)
}

// changesGuardedFields returns the CEL for a write that changes a hold's marks, or a field that the guard protects.
func changesGuardedFields() string {
	var fields []string
	for _, row := range kind.All() {
		if row.Workload {
			fields = append(fields, row.Guarded...)
		}
	}
	slices.Sort(fields)
	differs := func(path string, keys ...string) string {
		return fmt.Sprintf("['%s'].exists(k, object.%s[?k] != oldObject.%[2]s[?k])", strings.Join(keys, "', '"), path)
	}
	return strings.Join([]string{
		differs("spec", slices.Compact(fields)...),
		differs("metadata.?labels", v1alpha1.LabelHold, v1alpha1.LabelIntercept),
		differs("metadata.?annotations", v1alpha1.AnnotationHold, v1alpha1.AnnotationHeldBy),
	}, " || ")
}

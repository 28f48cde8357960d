package registrar

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/internal/kind"
	"tidegate.dev/tidegate/internal/policies"
	"tidegate.dev/tidegate/internal/rules"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/controller/internal/webhook/endpoint"
	"tidegate.dev/tidegate/k8s/plan/revision"
)

// The parts of the conditions of the entries for rules, in CEL.
const (
	// mayBypass is true for Tidegate's accounts, and for the cluster's administrators.
	mayBypass = "authorizer.group('tidegate.dev').resource('rolloutpolicies').check('bypass').allowed()"
	// claimsToBeTidegate keeps an administrator's kubectl from bypassing the rules unawares. A delete has no field
	// manager, but Tidegate's has a precondition, and kubectl's has none.
	claimsToBeTidegate = "(request.operation == 'DELETE' ? has(dyn(request.options).preconditions) : !(" +
		isByOthers + "))"
	isNotTidegates = "!(" + claimsToBeTidegate + " && " + mayBypass + ")"

	hasRules = "(oldObject != null && oldObject.?status.?rules.hasValue())"
	// mayInheritRules is true for a new rollout that takes over from another.
	mayInheritRules = "(oldObject == null && object.?spec.?supersede.orValue(false) == true)"
	// claimsVerification is true for a rollout with anything that only Tidegate may put there.
	claimsVerification = "(object != null && (object.?spec.?verified.hasValue() || " +
		"object.?spec.?commands.orValue([]).exists(c, has(c.verified)) || " +
		"object.metadata.?annotations[?'" + v1alpha1.AnnotationDeletion + "'].hasValue()))"
	keepsAnnotations = "['" + v1alpha1.AnnotationCreatedBy + "', '" + v1alpha1.AnnotationResizes + "', '" +
		v1alpha1.AnnotationDeletion + "', '" + v1alpha1.AnnotationDelete + "', '" + v1alpha1.AnnotationReason +
		"', '" + v1alpha1.AnnotationOverride + "']" +
		".all(k, object.metadata.?annotations[?k] == oldObject.metadata.?annotations[?k])"
	// onlyStops is true for an update that asks for nothing, or only adds a pause or an abort. The CRD keeps the
	// commands that are there from changing.
	onlyStops = "(request.operation == 'UPDATE' && has(object.spec) && " + keepsAnnotations +
		" && object.spec.all(k, k == 'commands' || object.spec[?k] == oldObject.spec[?k])" +
		" && oldObject.spec.all(k, k in object.spec)" +
		" && size(object.spec.?commands.orValue([]).filter(c, " + isMoreThanStop + "))" +
		" == size(oldObject.spec.?commands.orValue([]).filter(c, " + isMoreThanStop + ")))"
	isMoreThanStop = "!(c.?action.orValue('') in ['pause', 'abort']) || c.?verified.?override.hasValue()"
)

// ruledScope is the namespaces that one entry stands for.
type ruledScope struct {
	// platformPolicy is empty for the namespaces that have rules of their own.
	platformPolicy string
	namespaces     *metav1.LabelSelector
	// labelKeys are those by which the policies select workloads.
	labelKeys []string
}

// forRules returns the entries that hold other people's writes to the rules. Without a policy that has rules, they
// refuse no write that has nothing to do with rules.
func (b webhookBuilder) forRules(all []v1alpha1.RolloutPolicy) []admissionv1.MutatingWebhook {
	// This entry fails open. A stop must be stored even while Tidegate is down, and only gets its actor here. A rollout
	// that takes over may be under no policy at all, and the controller judges it too.
	isStop := hasRules + " && " + onlyStops + " && object.spec != oldObject.spec"
	optional := b.onRollouts("optional.rules", "", fmt.Sprintf("((%s) || %s)", isStop, mayInheritRules))
	optional.FailurePolicy = new(admissionv1.Ignore)

	// A rollout keeps its rules when its policy goes.
	inAnyNamespace := fmt.Sprintf("(%s || %s)", hasRules, claimsVerification)
	ruled := b.onRollouts("rules-need-tidegate", "", inAnyNamespace+" && !"+onlyStops)
	hooks := []admissionv1.MutatingWebhook{b.forPolicyRules(), optional, ruled}

	for _, scope := range b.ruledScopes(all) {
		name := revision.Hash(scope.platformPolicy)
		rollouts := b.onRollouts(name+".rollouts.rules-need-tidegate", scope.platformPolicy,
			fmt.Sprintf("%s && !%s && !%s", targetsWorkload(), inAnyNamespace, onlyStops))
		rollouts.NamespaceSelector = scope.namespaces
		hooks = append(hooks, rollouts, b.forRuledWorkloads(name+".workloads.rules-need-tidegate", scope))
	}
	return hooks
}

func (b webhookBuilder) ruledScopes(all []v1alpha1.RolloutPolicy) (scopes []ruledScope) {
	var tenants, tenantKeys []string
	for i := range all {
		policy := &all[i]
		if !rules.Has(policy) || !policies.IsInForce(policy, b.endpoint.SystemNamespace) {
			continue
		}
		keys := slices.Collect(maps.Keys(policy.Spec.Selector.MatchLabels))
		for _, requirement := range policy.Spec.Selector.MatchExpressions {
			keys = append(keys, requirement.Key)
		}
		if selector := policy.Spec.NamespaceSelector; selector != nil {
			scopes = append(scopes, ruledScope{policy.Name, b.withoutSystem(selector), keys})
			continue
		}
		tenants = append(tenants, policy.Namespace)
		tenantKeys = append(tenantKeys, keys...)
	}
	if len(tenants) > 0 {
		scopes = append(scopes, ruledScope{"", onlyNamespaces(tenants), tenantKeys})
	}
	slices.SortFunc(scopes, func(x, y ruledScope) int { return strings.Compare(x.platformPolicy, y.platformPolicy) })
	return scopes
}

// onRollouts returns an entry that fails closed, for those writes of Rollouts and RolloutGroups that meet a condition
// and are not Tidegate's own.
func (b webhookBuilder) onRollouts(name, platformPolicy, when string) admissionv1.MutatingWebhook {
	writes := rule(admissionv1.Create, v1alpha1.GroupVersion.Group, "*", endpoint.RolloutsResource)
	writes.Resources = append(writes.Resources, endpoint.GroupsResource)
	writes.Operations = append(writes.Operations, admissionv1.Update, admissionv1.Delete)
	hook := b.webhook(name, platformPolicy, writes)
	hook.ClientConfig = b.clientConfig(endpoint.Call{PlatformName: platformPolicy, ForRules: true})
	hook.MatchConditions = condition("under-rules", when+" && "+isNotTidegates)
	hook.FailurePolicy = new(admissionv1.Fail)
	return hook
}

// forRuledWorkloads is called for the writes that would take a workload round the other entries: one that poses as
// Tidegate's, one that brings a hold of its own, and one that changes a label by which a policy selects.
func (b webhookBuilder) forRuledWorkloads(name string, scope ruledScope) admissionv1.MutatingWebhook {
	const isChanged = "object.metadata.?labels[?k] != oldObject.metadata.?labels[?k]"
	suspect := fmt.Sprintf("['%s', '%s'].exists(k, object.metadata.?labels[?k].hasValue() && %s)",
		v1alpha1.LabelHold, v1alpha1.LabelIntercept, isChanged)
	if keys := slices.Compact(slices.Sorted(slices.Values(scope.labelKeys))); len(keys) > 0 {
		// A valid key has no quote in it.
		suspect += fmt.Sprintf(" || ['%s'].exists(k, %s)", strings.Join(keys, "', '"), isChanged)
	}
	hook := b.onUpdate(name, "", scope.platformPolicy)
	hook.ClientConfig = b.clientConfig(endpoint.Call{PlatformName: scope.platformPolicy, ForRules: true})
	hook.NamespaceSelector = scope.namespaces
	hook.MatchConditions = condition("under-rules", fmt.Sprintf("(%s) ? (%s) : !%s", isByOthers, suspect, mayBypass))
	hook.FailurePolicy = new(admissionv1.Fail)
	return hook
}

// forPolicyRules refuses rules that the schema cannot judge, such as a schedule. A policy's status names them too.
func (b webhookBuilder) forPolicyRules() admissionv1.MutatingWebhook {
	writes := rule(admissionv1.Create, v1alpha1.GroupVersion.Group, "*", endpoint.PoliciesResource)
	writes.Operations = append(writes.Operations, admissionv1.Update)
	hook := b.webhook("policies.rules", "", writes)
	hook.MatchConditions = condition("new-rules",
		"object.?spec.?rules.hasValue() && (oldObject == null || object.spec != oldObject.spec)")
	return hook
}

func targetsWorkload() string {
	kinds := kind.Names(kind.IsWorkload)
	const spec = "(object == null ? oldObject : object).?spec"
	isWorkload := fmt.Sprintf(".?target.?kind.orValue('') in ['%s']", strings.Join(kinds, "', '"))
	return fmt.Sprintf("(%[1]s%[2]s || %[1]s.?members.orValue([]).exists(m, m%[2]s))", spec, isWorkload)
}

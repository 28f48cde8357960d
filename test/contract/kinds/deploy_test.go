package kinds

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"tidegate.dev/tidegate/internal/kind"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// renderedChart spares these tests Helm. `make check-generated` fails if it differs from the templates.
const renderedChart = "deploy/manifests/tidegate.yaml"

func TestTheGuardCoversEveryKind(t *testing.T) {
	guard := policy(t, "deploy/guard.yaml", "tidegate-hold")

	var matched, resources []string
	for _, rule := range guard.MatchConstraints.ResourceRules {
		wantSame(t, "the operations of a rule", rule.Operations, []string{"UPDATE"})
		for _, group := range rule.APIGroups {
			for _, resource := range rule.Resources {
				matched = append(matched, resource+"."+group)
			}
		}
	}
	for _, k := range kind.All() {
		resources = append(resources, k.Resource+"."+k.Group)
	}
	wantSame(t, "the guard's resources", matched, resources)

	// A CEL literal of a map of lists of strings is YAML too.
	literal, isLookup := strings.CutSuffix(variable(t, guard, "fields"), "[request.kind.kind]")
	if !isLookup {
		t.Fatalf("the variable fields is not a map that the request's kind indexes: %s", literal)
	}
	var fields map[string][]string
	must(t, yaml.UnmarshalStrict([]byte(literal), &fields))
	wantSame(t, "the guard's kinds", slices.Collect(maps.Keys(fields)), kind.Names(nil))
	for _, k := range kind.All() {
		wantSame(t, "the guarded fields of "+k.Name, fields[k.Name], k.Guarded)
	}
}

// The guard compares optional values, so it would pass every change to a field whose name is misspelt.
func TestTheGuardedFieldsOfOurOwnKindsExist(t *testing.T) {
	for _, k := range kind.All() {
		if !isOurs(k) {
			continue
		}
		spec := specOf(t, k.Resource)
		for _, field := range k.Guarded {
			if _, exists := spec.Properties[field]; !exists {
				t.Errorf("%s has no field spec.%s", k.Name, field)
			}
		}
	}
}

func TestTheChartGivesTheRightsThatEachKindNeeds(t *testing.T) {
	for _, k := range kind.All() {
		wantRights(t, "tidegate-controller", k, true, "get", "list", "watch", "patch")
		wantRights(t, "tidegate-api", k, true, "get", "list")
		if isOurs(k) {
			wantRights(t, "tidegate-api", k, true, "create", "update", "delete")
			wantRights(t, "tidegate-view", k, true, "get", "list", "watch")
		} else {
			wantRights(t, "tidegate-api", k, false, "create", "update", "patch", "delete", "deletecollection")
		}
	}
}

// The role edit may write rollouts. Through one it must not reach other clusters, nor change a target that it may
// not change directly.
func TestARolloutAcrossClustersNeedsTheRightToItsTarget(t *testing.T) {
	limit := policy(t, renderedChart, "tidegate-placement-rollouts")
	kindIsNamed := regexp.MustCompile(`spec\.target\.kind == '(\w+)'`)
	var limited []string
	for _, condition := range limit.MatchConditions {
		for _, match := range kindIsNamed.FindAllStringSubmatch(condition.Expression, -1) {
			limited = append(limited, match[1])
		}
	}
	wantSame(t, "the kinds that the policy limits", limited, kind.Names(spansClusters))

	for _, k := range kind.All() {
		check := "authorizer.group('" + k.Group + "').resource('" + k.Resource + "')"
		if spansClusters(k) && !strings.HasPrefix(variable(t, limit, "placement"), check) {
			t.Errorf("the policy does not ask %s", check)
		}
		if isOurs(k) {
			wantRights(t, "tidegate-edit", k, !spansClusters(k), "update", "patch")
		}
	}
}

func isOurs(k kind.Kind) bool { return k.Group == v1alpha1.GroupVersion.Group }

func spansClusters(k kind.Kind) bool { return k.Unit == "cluster" }

// wantRights checks whether a ClusterRole of the chart allows each verb on all objects of a kind.
func wantRights(t *testing.T, role string, k kind.Kind, want bool, verbs ...string) {
	t.Helper()
	covers := func(list []string, item string) bool {
		return slices.Contains(list, item) || slices.Contains(list, "*")
	}
	rules := object[rbacv1.ClusterRole](t, renderedChart, "ClusterRole", role).Rules
	for _, verb := range verbs {
		allowed := slices.ContainsFunc(rules, func(rule rbacv1.PolicyRule) bool {
			return covers(rule.APIGroups, k.Group) && covers(rule.Resources, k.Resource) &&
				covers(rule.Verbs, verb) && len(rule.ResourceNames) == 0
		})
		if allowed != want {
			t.Errorf("%s may %s %s: got %t, want %t", role, verb, k.Resource, allowed, want)
		}
	}
}

func policy(t *testing.T, path, name string) admissionv1.ValidatingAdmissionPolicySpec {
	return object[admissionv1.ValidatingAdmissionPolicy](t, path, "ValidatingAdmissionPolicy", name).Spec
}

func variable(t *testing.T, policy admissionv1.ValidatingAdmissionPolicySpec, name string) string {
	i := slices.IndexFunc(policy.Variables, func(v admissionv1.Variable) bool { return v.Name == name })
	if i < 0 {
		t.Fatalf("the policy has no variable %s", name)
	}
	return policy.Variables[i].Expression
}

// object returns one of the objects in a YAML file.
func object[T any](t *testing.T, path, objectKind, name string) (found T) {
	for document := range strings.SplitSeq(string(read(t, path)), "\n---\n") {
		var header metav1.PartialObjectMetadata
		must(t, yaml.Unmarshal([]byte(document), &header))
		if header.Kind == objectKind && header.Name == name {
			must(t, yaml.Unmarshal([]byte(document), &found))
			return found
		}
	}
	t.Fatalf("%s has no %s %s", path, objectKind, name)
	return found
}

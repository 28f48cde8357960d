package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/policies"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

const system = "tidegate-system"

var (
	noon = time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)
	web  = map[string]string{"tier": "web"}
)

// newPolicy returns a policy that is younger, the higher its order.
func newPolicy(namespace, name string, order int, selects map[string]string) v1alpha1.RolloutPolicy {
	policy := v1alpha1.RolloutPolicy{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:         namespace,
			Name:              name,
			UID:               types.UID(namespace + name),
			Generation:        3,
			CreationTimestamp: metav1.NewTime(noon.Add(time.Duration(order) * time.Second)),
		},
		Spec: v1alpha1.RolloutPolicySpec{Selector: metav1.LabelSelector{MatchLabels: selects}},
	}
	if namespace == system {
		policy.Spec.NamespaceSelector = &metav1.LabelSelector{}
	}
	return policy
}

func inShop(name string, labels map[string]string, whyUnserved string) candidate {
	target := v1alpha1.Target{Kind: v1alpha1.KindDeployment, Name: name}
	return candidate{namespace: "shop", target: target, labels: labels, whyUnserved: whyUnserved}
}

func observeShop(all []v1alpha1.RolloutPolicy, workloads ...candidate) observation {
	scope := policies.NewScope(all, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}}, system)
	return observation{systemNamespace: system, namespaces: []coveredNamespace{{scope: scope, workloads: workloads}}}
}

func TestAWorkloadCountsForThePolicyThatWins(t *testing.T) {
	platform := newPolicy(system, "all", 0, nil)
	older := newPolicy("shop", "older", 1, web)
	newer := newPolicy("shop", "newer", 2, nil)
	idle := newPolicy("shop", "idle", 3, map[string]string{"tier": "none"})
	crowd := []v1alpha1.RolloutPolicy{older}
	for i := range 7 {
		crowd = append(crowd, newPolicy("shop", fmt.Sprint("p", i), 5, web))
	}
	type all = []v1alpha1.RolloutPolicy
	// The status is the first policy's.
	for name, test := range map[string]struct {
		policies  all
		workloads int32
		overlap   string
	}{
		"alone":           {all{older}, 2, "False NoOverlap "},
		"selects nothing": {all{idle, platform}, 0, "False NoOverlap "},
		"over the platform's": {
			all{older, platform}, 2, "True TakesPrecedence This policy wins over tidegate-system/all for 2 workloads.",
		},
		"under a namespace's": {
			all{platform, older}, 1, "True Overridden This policy gives way to shop/older for 2 workloads.",
		},
		"between two": {
			all{newer, older, platform}, 1,
			"True Overridden This policy wins over tidegate-system/all for 1 workload. " +
				"This policy gives way to shop/older for 2 workloads.",
		},
		"over many": {
			crowd, 2,
			"True TakesPrecedence This policy wins over shop/p0 for 2 workloads, shop/p1 for 2 workloads, " +
				"shop/p2 for 2 workloads, shop/p3 for 2 workloads, shop/p4 for 2 workloads, and 2 more.",
		},
	} {
		t.Run(name, func(t *testing.T) {
			seen := observeShop(test.policies, inShop("a", web, ""), inShop("b", web, ""), inShop("c", nil, ""))
			status := newStatus(&test.policies[0], seen, noon)
			overlap := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionOverlap)
			got := fmt.Sprintf("%s %s %s", overlap.Status, overlap.Reason, overlap.Message)
			if status.Workloads != test.workloads || got != test.overlap {
				t.Errorf("got %d and %q, want %d and %q", status.Workloads, got, test.workloads, test.overlap)
			}
		})
	}
}

func TestConditions(t *testing.T) {
	type spec = v1alpha1.RolloutPolicySpec
	badLabel := metav1.LabelSelector{MatchLabels: map[string]string{"tier": strings.Repeat("é ", 1<<16)}}
	badPlan := v1alpha1.RolloutPlan{Batches: []v1alpha1.Batch{{Replicas: intstr.FromString("half")}}}
	for name, test := range map[string]struct {
		spec                    spec
		registerErr             error
		isTrue, reason, message string
	}{
		"in force":     {spec{}, nil, "Ready", "InForce", "in force"},
		"unregistered": {spec{}, errors.New("it is gone"), "Reconciling", "WebhookNotRegistered", "it is gone"},
		"a bad label":  {spec{Selector: badLabel}, nil, "Stalled", "InvalidSelectors", "selector.matchLabels"},
		"a bad plan":   {spec{Plan: badPlan}, nil, "Stalled", "InvalidPlan", "plan.batches[0].replicas"},
		"reaches too far": {
			spec{NamespaceSelector: &metav1.LabelSelector{}}, nil, "Stalled", "InvalidSelectors", "namespaceSelector",
		},
	} {
		t.Run(name, func(t *testing.T) {
			policy := newPolicy("shop", "web", 0, nil)
			policy.Spec = test.spec
			status := newStatus(&policy, observation{systemNamespace: system, registerErr: test.registerErr}, noon)
			for _, c := range status.Conditions {
				if (c.Status == metav1.ConditionTrue) != (c.Type == test.isTrue) || len(c.Message) > 32<<10 {
					t.Errorf("%s is %s, with a message of %d bytes", c.Type, c.Status, len(c.Message))
				}
			}
			ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady)
			if ready.Reason != test.reason || !strings.Contains(ready.Message, test.message) {
				t.Errorf("got %s: %s", ready.Reason, ready.Message)
			}
			if status.ObservedGeneration != policy.Generation {
				t.Errorf("got observedGeneration %d", status.ObservedGeneration)
			}
		})
	}
}

func TestTheFirstUnservedWorkloadsAreListedWhateverTheirOrder(t *testing.T) {
	all := []v1alpha1.RolloutPolicy{newPolicy("shop", "web", 0, web)}
	workloads := []candidate{inShop("fine", web, ""), inShop("unselected", nil, "is paused")}
	for i := range 25 {
		workloads = append(workloads, inShop(fmt.Sprintf("w%02d", i), web, "is paused"))
	}
	status := newStatus(&all[0], observeShop(all, workloads...), noon)
	if status.Workloads != 26 || status.UnservedWorkloads != 25 || len(status.Unserved) != v1alpha1.MaxUnserved {
		t.Fatalf("got %+v", status)
	}
	first := v1alpha1.UnservedWorkload{
		Namespace: "shop", Kind: v1alpha1.KindDeployment, Name: "w00", Message: "Deployment w00 is paused.",
	}
	if diff := cmp.Diff(first, status.Unserved[0]); diff != "" {
		t.Error(diff)
	}

	all[0].Status = status
	slices.Reverse(workloads)
	later := newStatus(&all[0], observeShop(all, workloads...), noon.Add(time.Hour))
	if diff := cmp.Diff(status, later); diff != "" {
		t.Errorf("nothing has changed, but the status would be written: %s", diff)
	}
}

func TestOnlyWhatCountsCausesARecount(t *testing.T) {
	type deployment = appsv1.Deployment
	held := map[string]string{v1alpha1.LabelHold: "uid"}
	for name, test := range map[string]struct {
		labels  map[string]string
		change  func(*deployment)
		recount bool
	}{
		"status":            {nil, func(d *deployment) { d.Status.ReadyReplicas++ }, false},
		"size":              {nil, func(d *deployment) { d.Spec.Replicas = new(int32(5)) }, false},
		"template":          {nil, func(d *deployment) { d.Spec.Template.Labels = web }, false},
		"a rollout's pause": {held, func(d *deployment) { d.Spec.Paused = true }, false},
		"pause":             {nil, func(d *deployment) { d.Spec.Paused = true }, true},
		"strategy":          {nil, func(d *deployment) { d.Spec.Strategy.Type = "Recreate" }, true},
		"labels":            {nil, func(d *deployment) { d.Labels = web }, true},
	} {
		t.Run(name, func(t *testing.T) {
			before := &deployment{ObjectMeta: metav1.ObjectMeta{Labels: test.labels}}
			before.Spec.Strategy.Type = appsv1.RollingUpdateDeploymentStrategyType
			after := before.DeepCopy()
			test.change(after)
			d, _ := drivers.WorkloadOf(v1alpha1.KindDeployment)
			if got := countsDiffer(d)(before, after); got != test.recount {
				t.Errorf("got %t", got)
			}
		})
	}
}

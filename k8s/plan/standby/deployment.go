package standby

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// ReplicaSet is one of the Deployment's, with its pods.
type ReplicaSet struct {
	*appsv1.ReplicaSet
	Pods []*corev1.Pod
}

// deploymentWorkload returns what the Deployment alone tells.
func deploymentWorkload(deployment *appsv1.Deployment) *Workload {
	return &Workload{
		Target:    v1alpha1.Target{Kind: v1alpha1.KindDeployment, Name: deployment.Name},
		Namespace: deployment.Namespace,
		Selector:  deployment.Spec.Selector,
		Unfit:     Unfit(deployment),
	}
}

func (set ReplicaSet) podSet() PodSet {
	return PodSet{
		Owner:      *metav1.NewControllerRef(set, appsv1.SchemeGroupVersion.WithKind("ReplicaSet")),
		Template:   &set.Spec.Template,
		Size:       *set.Spec.Replicas,
		Pods:       set.Pods,
		Closed:     set.DeletionTimestamp != nil,
		OutOfQuota: OutOfQuota(set.ReplicaSet),
	}
}

// poolTemplate returns the template of the pool's pods, which is the stable one. While a person has paused the
// Deployment, it is the one that most of its pods run: what they have staged since must not start.
func (s *Site) poolTemplate() *corev1.PodTemplateSpec {
	if !s.Deployment.Spec.Paused || s.Deployment.Labels[v1alpha1.LabelHold] != "" || len(s.Sets) == 0 {
		return s.Stable
	}
	largest := slices.MaxFunc(s.Sets, func(a, b ReplicaSet) int {
		return cmp.Or(
			cmp.Compare(*a.Spec.Replicas, *b.Spec.Replicas),
			b.CreationTimestamp.Compare(a.CreationTimestamp.Time),
			strings.Compare(a.Name, b.Name),
		)
	})
	return &largest.Spec.Template
}

// Unfit says why a Deployment cannot have standby pods. It is empty if it can.
func Unfit(deployment *appsv1.Deployment) string {
	if deployment.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType {
		return "has the strategy Recreate, so it must never run two revisions at once, and a pool would"
	}
	return UnfitSelector(deployment.Spec.Selector, &deployment.Spec.Template)
}

// OutOfQuota reports whether a quota has refused a ReplicaSet's last pod.
func OutOfQuota(set *appsv1.ReplicaSet) bool {
	isQuotaFailure := func(c appsv1.ReplicaSetCondition) bool {
		return c.Type == appsv1.ReplicaSetReplicaFailure && IsQuotaRefusal(c.Message)
	}
	return set.Status.Replicas < *set.Spec.Replicas && slices.ContainsFunc(set.Status.Conditions, isQuotaFailure)
}

// Unconfined is EscapedPolicy for a Deployment.
func (s *Surroundings) Unconfined(deployment *appsv1.Deployment) (escaped string) {
	return s.EscapedPolicy(deploymentWorkload(deployment), &deployment.Spec.Template)
}

// RulesDiffer returns the condition that names the rules that treat standby pods unlike what their owner would expect.
func (s *Surroundings) RulesDiffer(deployment *appsv1.Deployment, template *corev1.PodTemplateSpec) metav1.Condition {
	return s.rulesDiffer(deploymentWorkload(deployment), template)
}

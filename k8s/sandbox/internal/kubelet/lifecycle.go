package kubelet

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// downAnnotation, set to "true" on a simulated Node, stops its kubelet.
const downAnnotation = "sandbox.tidegate.dev/down"

// syncNode stands in for a node's heartbeats, and for the node lifecycle controller. It makes one write, and the event
// of that brings the next.
func (k *Kubelet) syncNode(ctx context.Context, name string) error {
	node := k.simulatedNode(name)
	if node == nil {
		return nil
	}
	isDown := node.Annotations[downAnnotation] == "true"
	if readiness(node) == "" || isDown != isUnreachable(node) {
		_, err := k.core.Nodes().UpdateStatus(ctx, withReadiness(node, isDown, time.Now()), metav1.UpdateOptions{})
		return err
	}
	taints := taintsOf(node)
	if slices.EqualFunc(taints, node.Spec.Taints, func(a, b corev1.Taint) bool { return a.MatchTaint(&b) }) {
		return nil
	}
	tainted := node.DeepCopy()
	tainted.Spec.Taints = taints
	_, err := k.core.Nodes().Update(ctx, tainted, metav1.UpdateOptions{})
	return err
}

// readiness returns the status of a node's Ready condition, or "" if it has none.
func readiness(node *corev1.Node) corev1.ConditionStatus {
	if i := slices.IndexFunc(node.Status.Conditions, isReadyCondition); i >= 0 {
		return node.Status.Conditions[i].Status
	}
	return ""
}

func isReadyCondition(condition corev1.NodeCondition) bool { return condition.Type == corev1.NodeReady }

func isUnreachable(node *corev1.Node) bool { return readiness(node) == corev1.ConditionUnknown }

func withReadiness(node *corev1.Node, isDown bool, now time.Time) *corev1.Node {
	ready := readyCondition(now)
	if isDown {
		ready.Status = corev1.ConditionUnknown
		ready.Reason = "NodeStatusUnknown"
	}
	node = node.DeepCopy()
	node.Status.Conditions = append(slices.DeleteFunc(node.Status.Conditions, isReadyCondition), ready)
	return node
}

func readyCondition(now time.Time) corev1.NodeCondition {
	return corev1.NodeCondition{
		Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady",
		LastHeartbeatTime: apiTime(now), LastTransitionTime: apiTime(now),
	}
}

// taintsOf returns a node's own taints, and then those that Kubernetes gives one that is unreachable or cordoned.
func taintsOf(node *corev1.Node) []corev1.Taint {
	taints := slices.DeleteFunc(slices.Clone(node.Spec.Taints), func(taint corev1.Taint) bool {
		return taint.Key == corev1.TaintNodeUnreachable || taint.Key == corev1.TaintNodeUnschedulable
	})
	if isUnreachable(node) {
		taints = append(taints,
			corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoSchedule},
			corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoExecute})
	}
	if node.Spec.Unschedulable {
		taints = append(taints, corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule})
	}
	return taints
}

// markUnready is all that happens to a pod of an unreachable node. It neither starts nor finishes terminating.
func (k *Kubelet) markUnready(ctx context.Context, pod *corev1.Pod) error {
	ready := findCondition(&pod.Status, corev1.PodReady)
	if ready == nil || ready.Status != corev1.ConditionTrue {
		return nil
	}
	status := pod.Status.DeepCopy()
	setCondition(status, corev1.PodReady, conditionState{}, ready.ObservedGeneration, time.Now())
	return k.writeStatus(ctx, pod, status)
}

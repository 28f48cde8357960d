package daemonset

import (
	"maps"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// placement is the part of a template by which Kubernetes' DaemonSet controller picks nodes.
type placement struct {
	nodeName    string
	affinity    nodeaffinity.RequiredNodeAffinity
	tolerations []corev1.Toleration
}

func placementOf(template *corev1.PodTemplateSpec) placement {
	spec := &template.Spec
	tolerations := slices.Clone(spec.Tolerations)
	tolerate := func(effect corev1.TaintEffect, keys ...string) {
		for _, key := range keys {
			toleration := corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: effect}
			tolerations = append(tolerations, toleration)
		}
	}
	// Kubernetes gives these to every pod of a DaemonSet.
	tolerate(corev1.TaintEffectNoExecute, corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable)
	tolerate(corev1.TaintEffectNoSchedule, corev1.TaintNodeDiskPressure, corev1.TaintNodeMemoryPressure,
		corev1.TaintNodePIDPressure, corev1.TaintNodeUnschedulable)
	if spec.HostNetwork {
		tolerate(corev1.TaintEffectNoSchedule, corev1.TaintNodeNetworkUnavailable)
	}
	affinity := nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: *spec})
	return placement{nodeName: spec.NodeName, affinity: affinity, tolerations: tolerations}
}

// fit is what Kubernetes does about a DaemonSet's pod on one node.
type fit int

const (
	// removesPod also starts none.
	removesPod fit = iota
	// keepsPod leaves a pod that is there, but would not make it again.
	keepsPod
	startsPod
)

func (p placement) fit(node *corev1.Node) fit {
	// A term that cannot be parsed matches no node.
	matches, _ := p.affinity.Match(node)
	switch {
	case !matches || (p.nodeName != "" && p.nodeName != node.Name) || p.isRepelled(node, corev1.TaintEffectNoExecute):
		return removesPod
	case p.isRepelled(node, corev1.TaintEffectNoSchedule):
		return keepsPod
	}
	return startsPod
}

func (p placement) isRepelled(node *corev1.Node, effect corev1.TaintEffect) bool {
	hasEffect := func(taint *corev1.Taint) bool { return taint.Effect == effect }
	_, repelled := scheduling.FindMatchingUntoleratedTaint(
		logr.Discard(), node.Spec.Taints, p.tolerations, hasEffect, true)
	return repelled
}

// maySelectOtherNodes reports whether two templates differ in a field that placementOf reads.
func maySelectOtherNodes(one, other *corev1.PodTemplateSpec) bool {
	fieldsOf := func(spec *corev1.PodSpec) []any {
		var required *corev1.NodeSelector
		if spec.Affinity != nil && spec.Affinity.NodeAffinity != nil {
			required = spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		}
		return []any{spec.NodeName, spec.NodeSelector, required, spec.Tolerations, spec.HostNetwork}
	}
	return !driver.Equal(fieldsOf(&one.Spec), fieldsOf(&other.Spec))
}

// whyUnfit returns "" for a node whose pod a rollout can replace.
func whyUnfit(node *corev1.Node, fit fit) v1alpha1.NodeReason {
	switch {
	case !isUp(node):
		return v1alpha1.NodeDown
	case fit != startsPod:
		return v1alpha1.NodeTainted
	case node.Spec.Unschedulable:
		return v1alpha1.NodeCordoned
	}
	return ""
}

func isUp(node *corev1.Node) bool { return readiness(node).Status == corev1.ConditionTrue }

// readiness is zero for a node that has never reported.
func readiness(node *corev1.Node) corev1.NodeCondition {
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			return condition
		}
	}
	return corev1.NodeCondition{}
}

// nodeDiffers is false for a heartbeat.
func nodeDiffers(before, after *corev1.Node) bool {
	return isUp(before) != isUp(after) || before.Spec.Unschedulable != after.Spec.Unschedulable ||
		!maps.Equal(before.Labels, after.Labels) || !driver.Equal(before.Spec.Taints, after.Spec.Taints)
}

// rankOf returns the index of the first batch whose nodeSelector matches a node, or else the number of batches.
func rankOf(node *corev1.Node, batches []v1alpha1.Batch) int {
	for i := range batches {
		selector := labels.ValidatedSetSelector(batches[i].NodeSelector)
		if !selector.Empty() && selector.Matches(labels.Set(node.Labels)) {
			return i
		}
	}
	return len(batches)
}

// nodeNameOf returns the node that a pod is for. Until the pod has been scheduled, only its affinity tells.
func nodeNameOf(pod *corev1.Pod) string {
	affinity := pod.Spec.Affinity
	if pod.Spec.NodeName != "" || affinity == nil || affinity.NodeAffinity == nil {
		return pod.Spec.NodeName
	}
	required := affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	if required == nil {
		return ""
	}
	for _, term := range required.NodeSelectorTerms {
		for _, field := range term.MatchFields {
			if field.Key == metav1.ObjectNameField && field.Operator == corev1.NodeSelectorOpIn &&
				len(field.Values) == 1 {
				return field.Values[0]
			}
		}
	}
	return ""
}

package sidecar

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/internal/kube/podinfo"
	"tidegate.dev/tidegate/internal/wake"
)

// gateDomain is part of the name of every readiness gate that a set gives its pods.
const gateDomain = ".sidecars.tidegate.dev/"

// gateOf returns the readiness gate of the set with the given key.
func gateOf(key string) corev1.PodConditionType {
	if _, name, platformWide := strings.Cut(key, "/"); platformWide {
		return corev1.PodConditionType(name + gateDomain + "platform-serving")
	}
	return corev1.PodConditionType(key + gateDomain + "serving")
}

// IsGate reports whether a readiness gate is that of a sidecar set. Tidegate opens those even if the set is gone.
func IsGate(gate corev1.PodConditionType) bool { return strings.Contains(string(gate), gateDomain) }

// hasClosedForeignGate reports whether someone else's readiness gate keeps the pod from being ready.
func hasClosedForeignGate(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.ReadinessGates, func(gate corev1.PodReadinessGate) bool {
		return !IsGate(gate.ConditionType) && !podinfo.IsTrue(pod, gate.ConditionType)
	})
}

func hasGate(pod *corev1.Pod, gate corev1.PodConditionType) bool {
	return slices.Contains(pod.Spec.ReadinessGates, corev1.PodReadinessGate{ConditionType: gate})
}

// UnopenedGates returns the readiness gates of sidecar sets that keep a pod from being ready.
func UnopenedGates(pod *corev1.Pod) (gates []corev1.PodConditionType) {
	for _, gate := range pod.Spec.ReadinessGates {
		if IsGate(gate.ConditionType) && !podinfo.IsTrue(pod, gate.ConditionType) {
			gates = append(gates, gate.ConditionType)
		}
	}
	return gates
}

// UnopenedGateOf returns the readiness gate of one set, and whether it keeps an active pod from being ready.
func UnopenedGateOf(pod *corev1.Pod, setNamespace, setName string) (gate corev1.PodConditionType, unopened bool) {
	key := setName
	if pod.Namespace != setNamespace {
		key = setNamespace + "/" + setName
	}
	_, injected := Records(pod)[key]
	ofThatSet := injected || pod.Namespace == setNamespace
	return gateOf(key), ofThatSet && podinfo.Active(pod) && slices.Contains(UnopenedGates(pod), gateOf(key))
}

// GatesToOpen returns the gates of a new pod, and the closed ones that none of the sets will open. Those stay
// closed until the upgrade behind them has ended; if only time is missing for that, wakeAt says when.
func GatesToOpen(pod *corev1.Pod, sets []*Set, now time.Time) (gates []corev1.PodConditionType, wakeAt time.Time) {
	for _, gate := range UnopenedGates(pod) {
		if podinfo.Condition(pod, gate).Status != corev1.ConditionFalse {
			// The gate was never closed, so the pod is new.
			gates = append(gates, gate)
			continue
		}
		managesGate := func(set *Set) bool {
			return set.DeletionTimestamp == nil && set.Gate() == gate && set.Selects(pod)
		}
		if slices.ContainsFunc(sets, managesGate) {
			continue
		}
		settled, at := upgradeBehind(pod, gate).Settled(pod, now)
		wakeAt = wake.Earliest(wakeAt, at)
		if settled {
			gates = append(gates, gate)
		}
	}
	return gates, wakeAt
}

// upgradeBehind returns the record of the gate's set, or an empty one.
func upgradeBehind(pod *corev1.Pod, gate corev1.PodConditionType) *Record {
	for key, record := range Records(pod) {
		if gateOf(key) == gate && record.hasContainers(pod) {
			return &record
		}
	}
	return &Record{}
}

// OpenGate returns the condition that opens a gate.
func OpenGate(gate corev1.PodConditionType, now time.Time) corev1.PodCondition {
	return corev1.PodCondition{
		Type: gate, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(now),
		Reason: "Serving", Message: "No upgrade of these sidecars keeps the pod out of service.",
	}
}

// awaitsKubelet reports whether a pod is unready only because the kubelet has yet to see that its gates are open.
func awaitsKubelet(pod *corev1.Pod) bool {
	closed := func(gate corev1.PodReadinessGate) bool {
		return !podinfo.IsTrue(pod, gate.ConditionType)
	}
	return podinfo.Condition(pod, corev1.PodReady).Reason == podinfo.ReasonGatesNotReady &&
		!slices.ContainsFunc(pod.Spec.ReadinessGates, closed)
}

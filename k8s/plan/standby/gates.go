package standby

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/internal/kube/podinfo"
)

// Opening is the conditions that open some of a standby pod's readiness gates.
type Opening struct {
	Pod        *corev1.Pod
	Conditions []corev1.PodCondition
}

// addGates gives a new pod the workload's gates. It could not gain them later.
func (w *Workload) addGates(pod *corev1.Pod) {
	for _, name := range w.Gates {
		gate := corev1.PodReadinessGate{ConditionType: name}
		if !slices.Contains(pod.Spec.ReadinessGates, gate) {
			pod.Spec.ReadinessGates = append(pod.Spec.ReadinessGates, gate)
		}
	}
}

// opening opens those of the workload's gates that nobody has set yet.
func (w *Workload) opening(pod *corev1.Pod, now time.Time) Opening {
	opening := Opening{Pod: pod}
	for _, name := range w.Gates {
		if podinfo.Condition(pod, name).Status == "" {
			open := corev1.PodCondition{
				Type:               name,
				Status:             corev1.ConditionTrue,
				LastTransitionTime: metav1.NewTime(now),
			}
			opening.Conditions = append(opening.Conditions, open)
		}
	}
	return opening
}

// hasOpenGates reports whether none of the workload's gates keeps a pod unready. Its controller would take such a pod
// for no better than a cold one, and might delete either.
func (w *Workload) hasOpenGates(pod *corev1.Pod) bool {
	if len(w.Gates) == 0 {
		return true
	}
	isClosed := func(name corev1.PodConditionType) bool { return !podinfo.IsTrue(pod, name) }
	if slices.ContainsFunc(w.Gates, isClosed) {
		return false
	}
	// Once all are open, the kubelet has yet to notice.
	waitsForAnother := slices.ContainsFunc(pod.Spec.ReadinessGates, func(gate corev1.PodReadinessGate) bool {
		return isClosed(gate.ConditionType)
	})
	return waitsForAnother || podinfo.IsReady(pod)
}

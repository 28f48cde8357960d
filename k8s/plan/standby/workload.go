package standby

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"tidegate.dev/tidegate/internal/kube/podinfo"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// Workload is what the rules know of a target, whatever its kind.
type Workload struct {
	Target    v1alpha1.Target
	Namespace string
	Selector  *metav1.LabelSelector
	// Unfit says why it cannot have standby pods, as the rest of a sentence about it. It is empty if it can.
	Unfit string

	// PoolTemplate is the template of its pool's pods.
	PoolTemplate *corev1.PodTemplateSpec
	Sets         []PodSet

	// Gates are readiness gates that its controller gives every pod, and opens only for pods of its own. A standby pod
	// has them too, and Tidegate opens them.
	Gates []corev1.PodConditionType
	// DefersFinalizers keeps the template's finalizers off a pod until its promotion.
	DefersFinalizers bool
	// InstanceLabel, unless empty, is a label whose value differs in each of its pods.
	InstanceLabel string
}

// PodSet is those of a workload's pods among which its controller picks one to delete when they are too many.
type PodSet struct {
	// Owner is the controller of its pods.
	Owner metav1.OwnerReference
	// Template is that of a pod that it lacks. It is nil if that is not known.
	Template *corev1.PodTemplateSpec
	// Labels are those that such a pod gets besides the template's.
	Labels map[string]string
	Size   int32
	Pods   []*corev1.Pod

	// Closed is true while no pod may be promoted into it. WhyClosed may then complete "None is promoted while".
	Closed    bool
	WhyClosed string
	// OutOfQuota is true if a quota has refused its last pod.
	OutOfQuota bool
}

// missing returns how many pods the set lacks.
func (set *PodSet) missing() int32 {
	missing := set.Size
	for _, pod := range set.Pods {
		if podinfo.Active(pod) {
			missing--
		}
	}
	return missing
}

func (set *PodSet) runs(t *template) bool {
	return set.Template != nil && newTemplate(set.Template).hash == t.hash
}

// lacksOwnPods is true while the workload has too few pods. Those come before standby pods, also for a quota.
func (w *Workload) lacksOwnPods() bool {
	return slices.ContainsFunc(w.Sets, func(set PodSet) bool { return set.missing() > 0 })
}

// whyNoPromotion completes "None is promoted while" for pods of a template. It is empty if nothing lasting is in the
// way.
func (w *Workload) whyNoPromotion(t *template) string {
	for i := range w.Sets {
		if set := &w.Sets[i]; set.WhyClosed != "" && set.runs(t) {
			return set.WhyClosed
		}
	}
	return ""
}

// UnfitSelector says why no pod with a template's other labels can stand outside a selector. It is empty if one can.
func UnfitSelector(selector *metav1.LabelSelector, template *corev1.PodTemplateSpec) string {
	rest := labels.Merge(template.Labels, nil)
	for _, key := range requiredKeys(selector) {
		delete(rest, key)
	}
	if matches(selector, rest) {
		return "has a selector that requires no label, so no pod can stand outside it"
	}
	return ""
}

// Workload returns the target that a pod stands by for. Its name is empty for a pod that does not.
func (r Record) Workload() v1alpha1.Target {
	return v1alpha1.Target{Kind: cmp.Or(r.Kind, v1alpha1.KindDeployment), Name: r.Target}
}

// newRecord leaves a Deployment's kind out, as in the pods of earlier releases.
func (w *Workload) newRecord() Record {
	record := Record{Target: w.Target.Name}
	if record.Workload() != w.Target {
		record.Kind = w.Target.Kind
	}
	return record
}

package standby

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/condition"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
)

const (
	conditionRulesDiffer = "RulesDiffer"
	reasonFull           = "Full"
	reasonFilling        = "Filling"
	reasonBlocked        = "Blocked"

	// coldAfter is how long a new pod of the target is given to be replaced by a promotion.
	coldAfter = 3 * time.Second
)

// Report returns a pool's status, and may bring the step's WakeAt forward. Refusal is why the last
// pod could not be created, and cause says what is wrong with a pod.
func (s *Site) Report(
	pool *v1alpha1.StandbyPool,
	step *Step,
	refusal string,
	cause func(*corev1.Pod) string,
) v1alpha1.StandbyPoolStatus {
	status := *pool.Status.DeepCopy()
	status.ObservedGeneration, status.Standby, status.Ready, status.Promoted = pool.Generation, 0, 0, s.promoted(pool)
	var reason, message string
	rules := metav1.Condition{Status: metav1.ConditionFalse, Reason: "SameRules"}
	switch i := slices.IndexFunc(step.wishes, func(w *Wish) bool { return w.Owner.UID == pool.UID }); {
	case s.Deployment == nil:
		reason, message = v1alpha1.ReasonTargetNotFound, fmt.Sprintf("The pool fills once %s exists.", pool.Spec.Target)
	case Unfit(s.Deployment) != "":
		reason, message = v1alpha1.ReasonTargetUnsupported, fmt.Sprintf("%s %s.", pool.Spec.Target, Unfit(s.Deployment))
	case i < 0:
		reason, message = v1alpha1.ReasonTargetBusy, fmt.Sprintf("%s already has a pool.", pool.Spec.Target)
	default:
		w := step.wishes[i]
		reason, message = s.describe(&status, w, refusal, cause)
		if step.starved != "" && pool.Spec.Replicas > 0 {
			reason, message = reasonBlocked, "The pool has given way to ReplicaSet "+step.starved+", for which a quota has no room."
		}
		rules = s.RulesDiffer(s.Deployment, w.template.PodTemplateSpec)
		s.countColdStarts(&status, pool, step, w)
	}
	conditions := condition.Writer{Into: &status.Conditions, Generation: pool.Generation, Now: s.Now}
	conditions.Summary(
		reason == reasonFull,
		reason == v1alpha1.ReasonTargetUnsupported || reason == v1alpha1.ReasonTargetBusy,
		reason,
		message,
	)
	conditions.Set(conditionRulesDiffer, rules.Status == metav1.ConditionTrue, rules.Reason, rules.Message)
	writeAdmission(conditions, step.admissionCondition(pool.UID))
	return status
}

func (s *Site) describe(
	status *v1alpha1.StandbyPoolStatus,
	w *Wish,
	refusal string,
	cause func(*corev1.Pod) string,
) (reason, message string) {
	var unready []string
	for _, m := range w.members {
		if status.Standby++; m.ready {
			status.Ready++
		} else if len(unready) < 3 {
			unready = append(unready, cmp.Or(m.useless, cause(m.Pod), "NotReady")+" in "+m.Name)
		}
	}
	if refusal == "" && !w.admission.allowsCreation() {
		refusal = w.admission.Failure
	}
	switch {
	case len(w.admission.Differences) > 0:
		return reasonBlocked, w.describeDifferences()
	case status.Ready == w.size:
		return reasonFull, "Every standby pod is ready."
	case refusal != "" && status.Standby < w.size:
		return reasonBlocked, "A standby pod cannot be created: " + refusal + "."
	case len(unready) > 0:
		return reasonFilling, "Standby pods are not ready: " + strings.Join(unready, ", ") + "."
	case s.short():
		return reasonFilling, "The pool waits until the Deployment has all its own pods."
	}
	return reasonFilling, "Standby pods are being created."
}

// promoted also reads the pods, which know of promotions that a crash kept out of the status.
func (s *Site) promoted(pool *v1alpha1.StandbyPool) int32 {
	highest := pool.Status.Promoted
	for _, set := range s.Sets {
		for _, pod := range set.Pods {
			if digits, ours := strings.CutPrefix(pod.Annotations[AnnotationPromoted], string(pool.UID)+" "); ours {
				if number, err := strconv.ParseInt(digits, 10, 32); err == nil {
					highest = max(highest, int32(number))
				}
			}
		}
	}
	return highest
}

// countColdStarts counts each pod once, by moving a mark over the creation times.
func (s *Site) countColdStarts(status *v1alpha1.StandbyPoolStatus, pool *v1alpha1.StandbyPool, step *Step, w *Wish) {
	mark := *cmp.Or(status.LastColdStart, &pool.CreationTimestamp)
	for _, set := range s.Sets {
		var fresh []*corev1.Pod
		for _, pod := range set.Pods {
			if _, promoted := pod.Annotations[AnnotationPromoted]; !promoted && sidecar.Active(pod) &&
				mark.Before(&pod.CreationTimestamp) {
				fresh = append(fresh, pod)
			}
		}
		if len(fresh) == 0 || newTemplate(&set.Spec.Template).hash != w.template.hash {
			continue
		}
		for _, pod := range fresh {
			if due := pod.CreationTimestamp.Add(coldAfter); s.Now.Before(due) {
				step.wake(due)
			} else if len(step.Promote) == 0 {
				if status.ColdStarts++; status.LastColdStart == nil ||
					status.LastColdStart.Before(&pod.CreationTimestamp) {
					status.LastColdStart = pod.CreationTimestamp.DeepCopy()
				}
			}
		}
	}
}

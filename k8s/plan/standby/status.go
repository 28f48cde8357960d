package standby

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"tidegate.dev/tidegate/internal/kube/podinfo"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/condition"
)

const (
	conditionRulesDiffer = "RulesDiffer"
	reasonFull           = "Full"
	reasonFilling        = "Filling"
	reasonBlocked        = "Blocked"

	// coldAfter is how long a new pod of the target is given to be replaced by a promotion.
	coldAfter = 3 * time.Second
	// podsShown bounds the unready pods that a message names.
	podsShown = 3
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
	status.ObservedGeneration = pool.Generation
	w := s.workload()
	status.Promoted = lastPromotion(w, pool)
	status.Standby = 0
	status.Ready = 0
	status.Failing = 0
	status.Cause = ""
	rules := metav1.Condition{Status: metav1.ConditionFalse, Reason: "SameRules"}

	var reason, message string
	if g := step.groupOf(pool.UID); g == nil {
		reason, message = s.whyNoGroup(w, pool)
	} else {
		status.Standby = int32(len(g.members))
		status.Ready = g.countReady()
		status.Failing, status.Cause = g.countFailing(cause)
		reason, message = g.describe(refusal, cause)
		if step.starved != "" && pool.Spec.Replicas > 0 {
			reason = reasonBlocked
			message = "The pool has given way to " + step.starved + ", for which a quota has no room."
		}
		rules = s.rulesDiffer(w, g.template.PodTemplateSpec)
		s.countColdStarts(&status, pool, step, g)
	}

	stalled := reason == v1alpha1.ReasonTargetUnsupported || reason == v1alpha1.ReasonTargetBusy
	conditions := condition.Writer{Into: &status.Conditions, Generation: pool.Generation, Now: s.Now}
	conditions.Summary(reason == reasonFull, stalled, reason, message)
	conditions.Set(conditionRulesDiffer, rules.Status == metav1.ConditionTrue, rules.Reason, rules.Message)
	writeAdmission(conditions, step.admissionCondition(pool.UID))
	return status
}

// groupOf returns the first of an owner's groups, or nil if it has none.
func (s *Step) groupOf(owner types.UID) *Group {
	for _, g := range s.groups {
		if g.Owner.UID == owner {
			return g
		}
	}
	return nil
}

// whyNoGroup says why a pool can have no pods.
func (s *Site) whyNoGroup(w *Workload, pool *v1alpha1.StandbyPool) (reason, message string) {
	target := pool.Spec.Target
	switch {
	case w == nil && s.WhyMissing != "":
		return v1alpha1.ReasonTargetNotFound, fmt.Sprintf("There is no %s: %s.", target, s.WhyMissing)
	case w == nil:
		return v1alpha1.ReasonTargetNotFound, fmt.Sprintf("The pool fills once %s exists.", target)
	case w.Unfit != "":
		return v1alpha1.ReasonTargetUnsupported, fmt.Sprintf("%s %s.", target, w.Unfit)
	}
	return v1alpha1.ReasonTargetBusy, fmt.Sprintf("%s already has a pool.", target)
}

func (g *Group) countReady() (n int32) {
	for _, m := range g.members {
		if m.ready {
			n++
		}
	}
	return n
}

// countFailing counts the unready pods that are not just starting, and returns the cause of the first by name.
func (g *Group) countFailing(cause func(*corev1.Pod) string) (n int32, firstCause string) {
	var firstName string
	for _, m := range g.members {
		if m.ready || cause(m.Pod) == "" {
			continue
		}
		n++
		if n == 1 || m.Name < firstName {
			firstName, firstCause = m.Name, cause(m.Pod)
		}
	}
	return n, firstCause
}

// describe says how a pool's group stands, in one word and for people.
func (g *Group) describe(refusal string, cause func(*corev1.Pod) string) (reason, message string) {
	var unready []string
	for _, m := range g.members {
		if !m.ready && len(unready) < podsShown {
			unready = append(unready, cmp.Or(m.unusable, cause(m.Pod), "NotReady")+" in "+m.Name)
		}
	}
	if refusal == "" && !g.admission.allowsCreation() {
		refusal = g.admission.Failure
	}
	switch {
	case len(g.admission.Differences) > 0:
		return reasonBlocked, g.describeDifferences()
	case g.countReady() == g.size:
		if why := g.workload.whyNoPromotion(g.template); why != "" && g.size > 0 {
			return reasonFull, "Every standby pod is ready. None is promoted while " + why + "."
		}
		return reasonFull, "Every standby pod is ready."
	case refusal != "" && len(g.members) < int(g.size):
		return reasonBlocked, "A standby pod cannot be created: " + refusal + "."
	case len(unready) > 0:
		return reasonFilling, "Standby pods are not ready: " + strings.Join(unready, ", ") + "."
	case g.workload.lacksOwnPods():
		return reasonFilling, fmt.Sprintf("The pool waits until the %s has all its own pods.", g.workload.Target.Kind)
	}
	return reasonFilling, "Standby pods are being created."
}

// lastPromotion returns the number of a pool's last promotion. It also reads the pods, which know of promotions that a
// crash kept out of the status.
func lastPromotion(w *Workload, pool *v1alpha1.StandbyPool) int32 {
	highest := pool.Status.Promoted
	if w == nil {
		return highest
	}
	for _, set := range w.Sets {
		for _, pod := range set.Pods {
			digits, fromPool := strings.CutPrefix(pod.Annotations[AnnotationPromoted], string(pool.UID)+" ")
			if !fromPool {
				continue
			}
			if number, err := strconv.ParseInt(digits, 10, 32); err == nil {
				highest = max(highest, int32(number))
			}
		}
	}
	return highest
}

// countColdStarts counts each pod once: status.LastColdStart is the creation time up to which pods have been counted.
func (s *Site) countColdStarts(status *v1alpha1.StandbyPoolStatus, pool *v1alpha1.StandbyPool, step *Step, g *Group) {
	if status.CountsFrom == nil {
		status.CountsFrom = g.workload.countingStart(pool).DeepCopy()
	}
	countedUpTo := cmp.Or(status.LastColdStart, status.CountsFrom)
	if countedUpTo == nil {
		return
	}
	for _, pod := range g.workload.unpromotedSince(*countedUpTo, g.template) {
		if coldAt := pod.CreationTimestamp.Add(coldAfter); s.Now.Before(coldAt) {
			step.wake(coldAt)
			continue
		}
		if len(step.Promote) > 0 {
			continue // One of the step's promotions may yet replace the pod.
		}
		status.ColdStarts++
		if status.LastColdStart == nil || status.LastColdStart.Before(&pod.CreationTimestamp) {
			status.LastColdStart = pod.CreationTimestamp.DeepCopy()
		}
	}
}

// countingStart returns the time after which a pod can be a cold start, or nil while that is not known. A workload that
// comes after its pool, or with it, starts with pods that no standby pod could have stood in for. Times have whole
// seconds, so counting from the pool's creation would count those or not by chance.
func (w *Workload) countingStart(pool *v1alpha1.StandbyPool) *metav1.Time {
	start := &pool.CreationTimestamp
	for _, set := range w.Sets {
		for _, pod := range set.Pods {
			if pod.CreationTimestamp.Before(&pool.CreationTimestamp) {
				return &pool.CreationTimestamp
			}
			if start.Before(&pod.CreationTimestamp) {
				start = &pod.CreationTimestamp
			}
		}
	}
	if len(w.Sets) == 0 || w.lacksOwnPods() {
		return nil
	}
	return start
}

// unpromotedSince returns the active pods of a template that the workload has itself created after a time.
func (w *Workload) unpromotedSince(since metav1.Time, of *template) (pods []*corev1.Pod) {
	for _, set := range w.Sets {
		var created []*corev1.Pod
		for _, pod := range set.Pods {
			_, promoted := pod.Annotations[AnnotationPromoted]
			if !promoted && podinfo.Active(pod) && since.Before(&pod.CreationTimestamp) {
				created = append(created, pod)
			}
		}
		// The hash is costly, so it is worked out last.
		if len(created) > 0 && set.runs(of) {
			pods = append(pods, created...)
		}
	}
	return pods
}

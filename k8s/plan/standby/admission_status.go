package standby

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/condition"
)

const (
	conditionAdmissionDiffers = "AdmissionDiffers"
	// pathsShown bounds the fields that a message names.
	pathsShown = 5
)

// admissionCondition returns the condition AdmissionDiffers of a pool or a rollout.
func (s *Step) admissionCondition(owner types.UID) metav1.Condition {
	result := metav1.Condition{Status: metav1.ConditionFalse, Reason: "SameAdmission"}
	for _, g := range s.groups {
		if g.Owner.UID != owner {
			continue
		}
		switch {
		case len(g.admission.Differences) > 0:
			return metav1.Condition{
				Status:  metav1.ConditionTrue,
				Reason:  "LabelsWithheld",
				Message: g.describeDifferences(),
			}
		case g.admission.Failure != "":
			result = metav1.Condition{
				Status:  metav1.ConditionUnknown,
				Reason:  "DryRunFailed",
				Message: "Standby pods cannot be compared with cold ones: " + g.admission.Failure + ".",
			}
		}
	}
	return result
}

func (g *Group) describeDifferences() string {
	paths := g.admission.Differences[:min(len(g.admission.Differences), pathsShown)]
	withheld := slices.Sorted(maps.Keys(g.withheld))
	return fmt.Sprintf("No pod stands by: admission would make it differ from a cold pod in %s. "+
		"A standby pod lacks these labels, on which a webhook may select: %s.",
		strings.Join(paths, ", "), strings.Join(withheld, ", "))
}

func writeAdmission(into condition.Writer, c metav1.Condition) {
	if c.Status == metav1.ConditionUnknown {
		into.Unknown(conditionAdmissionDiffers, c.Reason, c.Message)
		return
	}
	into.Set(conditionAdmissionDiffers, c.Status == metav1.ConditionTrue, c.Reason, c.Message)
}

// ReportRollout returns the site's rollout with a new condition AdmissionDiffers, or nil if there is nothing to
// write. The rollout's own controller writes the rest of its status, so the condition appears only when needed.
func (s *Site) ReportRollout(step *Step) *v1alpha1.Rollout {
	if s.Rollout == nil || s.Rollout.Status.Outcome != nil {
		return nil
	}
	if step.groupOf(s.Rollout.UID) == nil {
		return nil
	}
	wanted := step.admissionCondition(s.Rollout.UID)
	stored := meta.FindStatusCondition(s.Rollout.Status.Conditions, conditionAdmissionDiffers)
	if stored == nil && wanted.Status == metav1.ConditionFalse {
		return nil
	}
	if stored != nil && stored.Status == wanted.Status && stored.Message == wanted.Message {
		return nil
	}
	rollout := s.Rollout.DeepCopy()
	conditions := condition.Writer{Into: &rollout.Status.Conditions, Generation: rollout.Generation, Now: s.Now}
	writeAdmission(conditions, wanted)
	return rollout
}

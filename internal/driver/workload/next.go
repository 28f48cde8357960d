package workload

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// annotationRestartedAt is the one that `kubectl rollout restart` sets.
const annotationRestartedAt = "kubectl.kubernetes.io/restartedAt"

// WithoutRestart returns a copy of a template without the time of its last restart, which no manifest has.
func WithoutRestart(template *corev1.PodTemplateSpec) *corev1.PodTemplateSpec {
	template = template.DeepCopy()
	delete(template.Annotations, annotationRestartedAt)
	return template
}

// nextTemplate returns what a rollout that has yet to take the workload makes of the stable template. Both results are
// nil if that takes revisions which could not be read.
func (s *Snapshot) nextTemplate() (next *corev1.PodTemplateSpec, invalid *v1alpha1.Cause) {
	spec := &s.Rollout.Spec
	switch {
	case spec.TemplateChange != "":
		return nil, driver.HoldLost(spec.Target)
	case spec.Restart:
		return s.restarted(), nil
	case spec.RetryOf != "":
		return s.rejectedTemplate()
	case spec.ToRevision != 0:
		return s.revisionTemplate()
	}
	return driver.NextTemplate(s.Rollout, s.undone, s.Previous, s.Object.Selector())
}

func (s *Snapshot) restarted() *corev1.PodTemplateSpec {
	at := s.Rollout.CreationTimestamp.Time
	if at.IsZero() {
		at = s.Now
	}
	// Two restarts within a second must not make the same template.
	last, err := time.Parse(time.RFC3339, s.Previous.Annotations[annotationRestartedAt])
	if err == nil && last.Unix() == at.Unix() {
		at = at.Add(time.Second)
	}
	next := s.Previous.DeepCopy()
	metav1.SetMetaDataAnnotation(&next.ObjectMeta, annotationRestartedAt, at.UTC().Format(time.RFC3339))
	return next
}

func (s *Snapshot) rejectedTemplate() (*corev1.PodTemplateSpec, *v1alpha1.Cause) {
	spec := &s.Rollout.Spec
	last := s.predecessor
	if last == nil || !last.Rejected || driver.HolderOf(s.Object) != spec.RetryOf {
		const format = "retryOf: %s does not have a template that rollout %s rejected"
		return nil, driver.InvalidChange(fmt.Errorf(format, spec.Target, spec.RetryOf))
	}
	return last.Wanted, nil
}

func (s *Snapshot) revisionTemplate() (*corev1.PodTemplateSpec, *v1alpha1.Cause) {
	if !s.hasRevisions {
		return nil, nil
	}
	spec := &s.Rollout.Spec
	var numbers []string
	for _, revision := range s.revisions {
		if revision.Number == spec.ToRevision {
			return driver.FitTemplate(s.Rollout, revision.Template, s.Previous, s.Object.Selector())
		}
		numbers = append(numbers, strconv.FormatInt(revision.Number, 10))
	}
	message := fmt.Sprintf("toRevision: %s has no revision %d", spec.Target, spec.ToRevision)
	if len(numbers) > 0 {
		message += "; it has " + strings.Join(numbers, ", ")
	}
	return nil, driver.InvalidChange(errors.New(message))
}

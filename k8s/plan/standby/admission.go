package standby

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/condition"
	"tidegate.dev/tidegate/k8s/plan/revision"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
)

const (
	conditionAdmissionDiffers = "AdmissionDiffers"

	// incompleteGrace is how long a pod keeps its place if it came out of admission without a part that its own
	// dry run had. The next one may fare no better, and must not follow at once.
	incompleteGrace = 10 * time.Minute
	// pathsShown bounds the fields that a message names.
	pathsShown = 5
)

// Trial is a wish's next standby pod, and the same pod under the labels of a cold one. Dry runs of the two
// show whether a promoted pod would be like a cold one.
type Trial struct {
	// Key changes with everything of Tidegate's that bears on the outcome.
	Key           string
	Standby, Cold *corev1.Pod
}

// Admission is the outcome of a Trial.
type Admission struct {
	// Differences has the paths of the fields in which the two pods differ.
	Differences []string
	// SetLabels and DropLabels turn the labels that admission gives a standby pod into those of a cold one.
	SetLabels  map[string]string
	DropLabels []string
	// Images are those that a new pod gets, by container name.
	Images map[string]string
	// AddedParts has the paths of the containers, volumes and so on that admission adds to both pods, in order.
	AddedParts []string
	// Parts has the paths of all that both pods have, added or not. It is nil if that is not known.
	Parts sets.Set[string]

	// Failure says why the dry runs have no outcome. The fields above are then empty.
	Failure string
	// Refused is true if the failure was a refusal, such as a full quota's, and not an outage.
	Refused bool
	// Unsupported is true if a webhook refuses every dry run, though not real pods.
	Unsupported bool
}

// Trials returns the dry runs whose outcomes Plan wants in Admissions.
func (s *Site) Trials() []Trial {
	var trials []Trial
	for _, w := range s.wishes() {
		if w.size == 0 && w.upTo == 0 {
			continue
		}
		pod := s.newPod(w)
		cold := pod.DeepCopy()
		cold.Labels = map[string]string{appsv1.DefaultDeploymentUniqueLabelKey: w.template.hash}
		maps.Copy(cold.Labels, w.template.Labels)
		trials = append(trials, Trial{Key: s.trialKey(w), Standby: pod, Cold: cold})
	}
	return trials
}

func (s *Site) trialKey(w *Wish) string {
	sidecars := map[string]string{}
	for _, set := range s.Sidecars {
		if set.Stable != nil {
			// A set that drains gives new pods a readiness gate.
			drains := set.Spec.UpdateStrategy.DrainSeconds > 0
			sidecars[set.Key()] = fmt.Sprint(set.Stable.Shape, " ", set.Selector(), " ", drains)
		}
	}
	// fmt prints a map in order of key.
	return fmt.Sprint(w.Owner.UID, " ", w.template.hash, " ", map[string]string(w.labels), " ", sidecars)
}

// allowsCreation is false while it is open whether a new standby pod could be promoted. Pods that were made
// regardless could fill the quota, after which no dry run would ever tell.
func (a *Admission) allowsCreation() bool { return a.Failure == "" || a.Unsupported }

// fingerprint is stored in a pod, and tells whether admission has changed since the pod was created.
func (a *Admission) fingerprint() string {
	if len(a.AddedParts) == 0 {
		return ""
	}
	return revision.Hash(a.AddedParts)
}

// missingPart names something that admission adds to a new pod, and that a standby pod lacks: a webhook has
// arrived since the pod was created, or was passed over then.
func (s *Site) missingPart(w *Wish, pod *corev1.Pod) string {
	parts, known := s.Parts[pod.UID]
	if !known {
		return ""
	}
	for _, part := range w.admission.AddedParts {
		if !parts.Has(part) {
			return part
		}
	}
	return ""
}

// obsoletePart names something that a standby pod has, and that a new pod would not get: its webhook is gone.
//
// If admission has not changed since the pod was created, a part that the dry runs lack has a random name, or comes from
// a webhook that passes dry runs over. Cold pods get the like, so it does not count. Someone else's readiness gate
// always does, because a promoted pod whose gate nobody opens would never serve.
func (s *Site) obsoletePart(w *Wish, m *member) string {
	if w.admission.Parts == nil {
		return ""
	}
	admissionChanged := m.record.Admission != w.admission.fingerprint()
	for _, part := range sets.List(s.Parts[m.UID].Difference(w.admission.Parts)) {
		gate, isGate := strings.CutPrefix(part, "spec.readinessGates[")
		if isGate && sidecar.IsGate(corev1.PodConditionType(strings.TrimSuffix(gate, "]"))) {
			continue
		}
		if isGate || admissionChanged {
			return part
		}
	}
	return ""
}

// unlikeNewPod says in which part a standby pod differs from a new one. It is empty if in none.
func (s *Site) unlikeNewPod(w *Wish, m *member) string {
	if part := s.missingPart(w, m.Pod); part != "" {
		return "no " + part
	}
	if part := s.obsoletePart(w, m); part != "" {
		return "obsolete " + part
	}
	return ""
}

// newImages returns the images that a new pod of the wish would get, or nil if that is not known.
func (w *Wish) newImages() map[string]string {
	if w.admission.Failure != "" {
		return nil
	}
	images := maps.Clone(w.template.images)
	for name := range images {
		if image := w.admission.Images[name]; image != "" {
			images[name] = image
		}
	}
	return images
}

// needsNewPod reports whether a pod of the wish's shape cannot reach its template in place.
func (w *Wish) needsNewPod(m *member) bool {
	// An earlier release changed these containers in place, and the pod would wait for them for ever.
	if update := m.record.Update; update != nil {
		for name := range update.Replacing {
			if w.template.runOnce.Has(name) {
				return true
			}
		}
	}
	if m.record.Hash == w.template.hash {
		return false
	}
	images := w.newImages()
	if images == nil {
		// Only a new pod is sure to get the right images. An outage is waited out.
		return w.admission.Refused
	}
	// Kubelets up to 1.31 leave a native sidecar running when its image changes. One that reports the generation
	// that it has seen is known to be newer.
	restartsSidecars := m.Status.ObservedGeneration > 0
	return slices.ContainsFunc(m.Spec.InitContainers, func(c corev1.Container) bool {
		image, inTemplate := images[c.Name]
		return inTemplate && c.Image != image && (w.template.runOnce.Has(c.Name) || !restartsSidecars)
	})
}

// admissionCondition returns the condition AdmissionDiffers of a pool or a rollout.
func (s *Step) admissionCondition(owner types.UID) metav1.Condition {
	result := metav1.Condition{Status: metav1.ConditionFalse, Reason: "SameAdmission"}
	for _, w := range s.wishes {
		switch {
		case w.Owner.UID != owner:
		case len(w.admission.Differences) > 0:
			return metav1.Condition{
				Status:  metav1.ConditionTrue,
				Reason:  "LabelsWithheld",
				Message: w.describeDifferences(),
			}
		case w.admission.Failure != "":
			result = metav1.Condition{
				Status:  metav1.ConditionUnknown,
				Reason:  "DryRunFailed",
				Message: "Standby pods cannot be compared with cold ones: " + w.admission.Failure + ".",
			}
		}
	}
	return result
}

func (w *Wish) describeDifferences() string {
	paths := w.admission.Differences[:min(len(w.admission.Differences), pathsShown)]
	withheld := slices.Sorted(maps.Keys(w.withheld))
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
	if !slices.ContainsFunc(step.wishes, func(w *Wish) bool { return w.Owner.UID == s.Rollout.UID }) {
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
	writeAdmission(
		condition.Writer{Into: &rollout.Status.Conditions, Generation: rollout.Generation, Now: s.Now},
		wanted,
	)
	return rollout
}

package standby

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"tidegate.dev/tidegate/k8s/plan/revision"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
)

// mismatchGrace is the age up to which a pod keeps its place if it came out of admission unlike its own dry run. The
// next one may fare no better, and must not follow at once.
const mismatchGrace = 10 * time.Minute

// Trial is a group's next standby pod, and the same pod under the labels of a cold one. Dry runs of the two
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
	for _, g := range s.groups(s.workload()) {
		if g.size == 0 && g.upTo == 0 {
			continue
		}
		pod := g.newPod()
		cold := pod.DeepCopy()
		cold.Labels = map[string]string{appsv1.DefaultDeploymentUniqueLabelKey: g.template.hash}
		maps.Copy(cold.Labels, g.template.Labels)
		trials = append(trials, Trial{Key: s.trialKey(g), Standby: pod, Cold: cold})
	}
	return trials
}

func (s *Site) trialKey(g *Group) string {
	sidecars := map[string]string{}
	for _, set := range s.Sidecars {
		if set.Stable != nil {
			// A set that drains gives new pods a readiness gate.
			drains := set.Spec.UpdateStrategy.DrainSeconds > 0
			sidecars[set.Key()] = fmt.Sprint(set.Stable.Shape, " ", set.Selector(), " ", drains)
		}
	}
	// fmt prints a map in order of key.
	return fmt.Sprint(g.Owner.UID, " ", g.template.hash, " ", map[string]string(g.labels), " ", sidecars)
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
func (s *Site) missingPart(g *Group, pod *corev1.Pod) string {
	parts, known := s.Parts[pod.UID]
	if !known {
		return ""
	}
	for _, part := range g.admission.AddedParts {
		if !parts.Has(part) {
			return part
		}
	}
	return ""
}

// obsoletePart names something that a standby pod has, and that a new pod would not get: its webhook is gone.
//
// If admission has not changed since the pod was created, a part that the dry runs lack has a random name, or comes
// from a webhook that passes dry runs over. Cold pods get the like, so it does not count. Someone else's readiness gate
// always does, because a promoted pod whose gate nobody opens would never serve.
func (s *Site) obsoletePart(g *Group, m *member) string {
	if g.admission.Parts == nil {
		return ""
	}
	admissionChanged := m.record.Admission != g.admission.fingerprint()
	for _, part := range sets.List(s.Parts[m.UID].Difference(g.admission.Parts)) {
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
func (s *Site) unlikeNewPod(g *Group, m *member) string {
	if part := s.missingPart(g, m.Pod); part != "" {
		return "no " + part
	}
	if part := s.obsoletePart(g, m); part != "" {
		return "obsolete " + part
	}
	return ""
}

// newImages returns the images that a new pod of the group would get, or nil if that is not known.
func (g *Group) newImages() map[string]string {
	if g.admission.Failure != "" {
		return nil
	}
	images := maps.Clone(g.template.images)
	for name := range images {
		if image := g.admission.Images[name]; image != "" {
			images[name] = image
		}
	}
	return images
}

// needsNewPod reports whether a pod of the group's shape cannot reach its template in place.
func (g *Group) needsNewPod(m *member) bool {
	// An earlier release changed these containers in place, and the pod would wait for them for ever.
	if update := m.record.Update; update != nil {
		for name := range update.Replacing {
			if g.template.runOnce.Has(name) {
				return true
			}
		}
	}
	if m.record.Hash == g.template.hash {
		return false
	}
	images := g.newImages()
	if images == nil {
		// Only a new pod is sure to get the right images. An outage is waited out.
		return g.admission.Refused
	}
	// Kubelets up to 1.31 leave a native sidecar running when its image changes. One that reports the generation
	// that it has seen is known to be newer.
	restartsSidecars := m.Status.ObservedGeneration > 0
	return slices.ContainsFunc(m.Spec.InitContainers, func(c corev1.Container) bool {
		image, inTemplate := images[c.Name]
		return inTemplate && c.Image != image && (g.template.runOnce.Has(c.Name) || !restartsSidecars)
	})
}

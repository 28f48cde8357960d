package standby

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"tidegate.dev/tidegate/internal/kube/podinfo"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
)

// withInit is scaledOut with no empty place, and with an init container in the template and the standby pod.
func withInit(policy corev1.ContainerRestartPolicy) *Site {
	s := scaledOut()
	container := corev1.Container{Name: "init", Image: "init:v1"}
	if policy != "" {
		container.RestartPolicy = &policy
	}
	s.Stable.Spec.InitContainers = []corev1.Container{container}
	s.Sets = nil
	s.Standby = nil
	s.Standby = s.Plan().Create
	s.Standby[0].Status.ObservedGeneration = 1
	return s
}

// TestStoredHashes pins the hashes that released versions have stored in pods. With others, an upgrade would
// replace those pods.
func TestStoredHashes(t *testing.T) {
	for policy, want := range map[corev1.ContainerRestartPolicy]string{
		"":          `{"target":"web","hash":"53eeef5dcaca0f87","shape":"79964ff13aed0940"}`,
		"Always":    `{"target":"web","hash":"65c5f3d6fa68fd2e","shape":"38a0c55ee8b29f43"}`,
		"OnFailure": `{"target":"web","hash":"6075974669850022","shape":"8ee3ea5c4194aef1"}`,
		"Never":     `{"target":"web","hash":"57e45a212529e891","shape":"b3c04ef11b3338be"}`,
	} {
		s := withInit(policy)
		if got := s.Standby[0].Annotations[AnnotationRecord]; got != want {
			t.Errorf("restartPolicy %q: got %s, want %s", policy, got, want)
		}
		s.Standby[0].Annotations[AnnotationRecord] = want
		if step := s.Plan(); !step.Idle() {
			t.Errorf("restartPolicy %q: a stored pod is not left alone: %+v", policy, step)
		}
	}
}

func TestOnlyASidecarAmongInitContainersChangesInPlace(t *testing.T) {
	for policy, inPlace := range map[corev1.ContainerRestartPolicy]bool{
		"": false, "Always": true, "OnFailure": false, "Never": false,
	} {
		s := withInit(policy)
		s.Stable.Spec.InitContainers[0].Image = "init:v2"
		step := s.Plan()
		changed := len(step.Refresh) == 1
		replaced := len(step.Delete) == 1
		if changed != inPlace || replaced == inPlace {
			t.Errorf("restartPolicy %q: changed in place %t, replaced %t", policy, changed, replaced)
		}
	}
}

func TestANativeSidecarTakesANewPodUnderAKubeletThatMayBeOld(t *testing.T) {
	s := withInit(corev1.ContainerRestartPolicyAlways)
	s.Standby[0].Status.ObservedGeneration = 0
	s.Stable.Spec.InitContainers[0].Image = "init:v2"
	if step := s.Plan(); len(step.Refresh) != 0 || len(step.Delete) != 1 {
		t.Errorf("got %d changes in place and %d deletions", len(step.Refresh), len(step.Delete))
	}
}

func TestAPodThatWaitsForAnInitContainerToRunAgainIsReplaced(t *testing.T) {
	s := withInit(corev1.ContainerRestartPolicyNever)
	record := RecordOf(s.Standby[0])
	record.Update = &sidecar.Record{State: sidecar.Updating, Replacing: map[string]sidecar.Replaced{"init": {}}}
	podinfo.SetJSON(s.Standby[0], AnnotationRecord, record)
	if step := s.Plan(); len(step.Delete) != 1 || len(step.Create) != 1 {
		t.Errorf("got %d deletions and %d creations", len(step.Delete), len(step.Create))
	}
}

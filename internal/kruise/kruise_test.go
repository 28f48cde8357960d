package kruise

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestASidecarThatIsUpgradedHot(t *testing.T) {
	for name, c := range map[string]struct{ first, second, want string }{
		"the second idles": {"1", "0", Normal},
		"both work":        {"1", "2", Updating},
		"the first idles":  {"0", "2", Normal},
	} {
		pod := &corev1.Pod{}
		pod.Spec.Containers = []corev1.Container{{Name: "mesh-1"}, {Name: "mesh-2"}, {Name: "logs"}}
		pod.Annotations = map[string]string{
			AnnotationHash:                        `{"s": {"hash": "h", "sidecarList": ["logs", "mesh"]}}`,
			"version.sidecarset.kruise.io/mesh-1": c.first,
			"version.sidecarset.kruise.io/mesh-2": c.second,
		}
		got := Entries(pod)["s"]
		if got.State != c.want || !slices.Equal(got.SidecarList, []string{"logs", "mesh-1", "mesh-2"}) {
			t.Errorf("%s: got %+v, want %s", name, got, c.want)
		}
	}
}

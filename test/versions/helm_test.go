package versions

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/yaml"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

// borrowedSettings are added to the Deployment of `helm create`, which sets no field that a rollout borrows.
const borrowedSettings = `
spec:
  {{- with .Values.minReadySeconds }}
  minReadySeconds: {{ . }}
  {{- end }}
  {{- with .Values.maxSurge }}
  strategy:
    rollingUpdate:
      maxSurge: {{ . }}
  {{- end }}
`

// helmRelease follows a team that installs with Helm, releases with Tidegate, and goes on using Helm.
func helmRelease(s *site) {
	chart := s.createChart()
	s.helm("install", "web", chart, "--wait", "--set", "image.tag=v1,minReadySeconds=1,maxSurge=2")
	s.awaitServing("web", map[string]int{v1: 4})
	// The default maxUnavailable is a quarter.
	s.keepsReady(3)

	const start = "{target: {kind: Deployment, name: web}, images: {web: %q}, batches: [%s]}"
	const canary = "{replicas: 1, pause: true}"
	rollout := s.api.Start(s.t, s.namespace, fmt.Sprintf(start, "web:v2", canary+", {replicas: 50%, pause: true}"))
	rollout.AwaitGate(0)
	s.awaitServing("web", map[string]int{v1: 3, v2: 1})
	rollout.Do("pause")
	rollout.Resize("["+canary+", {replicas: 75%, pause: true}]").Want(s.t, http.StatusOK)
	rollout.Do("resume")
	rollout.AwaitGate(1)
	s.awaitServing("web", map[string]int{v1: 1, v2: 3})
	rollout.Do("resume")
	rollout.Await(store.PhaseSucceeded, "Completed")

	aborted := s.api.Start(s.t, s.namespace, fmt.Sprintf(start, "web:v3", canary))
	aborted.AwaitGate(0)
	s.awaitServing("web", map[string]int{v2: 3, v3: 1})
	aborted.Do("abort")
	aborted.Await(store.PhaseRolledBack, "Aborted")
	before := s.awaitServing("web", map[string]int{v2: 4})
	s.wantSettings(1, "2")

	// Tidegate now owns the image, so the values name the one in the Deployment, digest and all.
	tag := "image.tag=" + strings.TrimPrefix(rig.Pinned("web:v2"), "web:")
	s.helm("upgrade", "web", chart, "--wait", "--set", tag+",minReadySeconds=1,maxSurge=3")
	s.wantSettings(1, "3")
	s.helm("upgrade", "web", chart, "--wait", "--set", tag)
	s.wantSettings(0, "25%")
	s.helm("rollback", "web", "2", "--wait")
	s.wantSettings(1, "3")
	if after := s.awaitServing("web", map[string]int{v2: 4}); !slices.Equal(uids(before), uids(after)) {
		s.t.Error("a change of other settings has replaced pods")
	}
}

// createChart returns the folder of a chart that `helm create` has made, with values for a restricted namespace.
func (s *site) createChart() string {
	chart := filepath.Join(s.t.TempDir(), "web")
	s.helm("create", chart)

	file := filepath.Join(chart, "templates", "deployment.yaml")
	template, err := os.ReadFile(file)
	rig.Must(s.t, err)
	edited := strings.Replace(string(template), "\nspec:\n", borrowedSettings, 1)
	rig.Must(s.t, os.WriteFile(file, []byte(edited), 0o600))

	file = filepath.Join(chart, "values.yaml")
	text, err := os.ReadFile(file)
	rig.Must(s.t, err)
	var values map[string]any
	rig.Must(s.t, yaml.Unmarshal(text, &values))
	values["replicaCount"] = 4
	values["securityContext"] = rig.Restricted()
	values["image"].(map[string]any)["repository"] = "web"
	text, err = yaml.Marshal(values)
	rig.Must(s.t, err)
	rig.Must(s.t, os.WriteFile(file, text, 0o600))
	return chart
}

func (s *site) helm(args ...string) {
	s.t.Helper()
	_, err := s.Helm(append(args, "--namespace", s.namespace)...)
	rig.Must(s.t, err)
}

func (s *site) wantSettings(minReadySeconds int32, maxSurge string) {
	s.t.Helper()
	var deployment appsv1.Deployment
	rig.Must(s.t, s.Kube.Get(s.t.Context(), s.key(), &deployment))
	spec := deployment.Spec
	if spec.MinReadySeconds != minReadySeconds || spec.Strategy.RollingUpdate.MaxSurge.String() != maxSurge {
		s.t.Errorf("got minReadySeconds %d and maxSurge %s, want %d and %s",
			spec.MinReadySeconds, spec.Strategy.RollingUpdate.MaxSurge, minReadySeconds, maxSurge)
	}
}

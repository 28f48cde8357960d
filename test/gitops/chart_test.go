package gitops

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"tidegate.dev/tidegate/test/internal/rig"
)

// release is a chart that one major version of Helm has made and installed.
type release struct {
	*site
	program, chart string
}

// newRelease runs `helm create`. For a Deployment the chart stays as it is. For a StatefulSet only the kind changes.
func (s *site) newRelease(program string) *release {
	r := &release{site: s, program: program, chart: filepath.Join(s.t.TempDir(), "web")}
	rig.Must(s.t, r.helm("create", r.chart))
	if s.kind != deployment {
		r.editTemplate("kind: Deployment", "kind: "+s.kind)
	}
	return r
}

// withSettings lets the value "settings" add fields to the workload's spec.
func (r *release) withSettings() *release {
	r.editTemplate("\nspec:\n", "\nspec:\n  {{- with .Values.settings }}{{ toYaml . | nindent 2 }}{{ end }}\n")
	return r
}

func (r *release) editTemplate(from, to string) {
	file := filepath.Join(r.chart, "templates", "deployment.yaml")
	template, err := os.ReadFile(file)
	rig.Must(r.t, err)
	rig.WantWords(r.t, string(template), from)
	rig.Must(r.t, os.WriteFile(file, []byte(strings.Replace(string(template), from, to, 1)), 0o600))
}

// install returns once all pods run v1. A creation is no rollout.
func (r *release) install(flags ...string) {
	r.t.Helper()
	r.upgrade("v1", append(flags, "--install", "--wait")...).WantSuccess()
	r.awaitPods(pods{"v1": size})
	r.wantNoNewRollout()
}

func (r *release) upgrade(tag string, flags ...string) *rig.Wait {
	values := fmt.Sprintf("image.repository=web,image.tag=%s,replicaCount=%d", tag, size)
	args := append([]string{"upgrade", "web", r.chart, "--set", values}, flags...)
	return rig.InBackground(r.t, func() error { return r.helm(args...) })
}

// rollback goes to the release's previous revision.
func (r *release) rollback() *rig.Wait {
	return rig.InBackground(r.t, func() error { return r.helm("rollback", "web", "--wait") })
}

func (r *release) helm(args ...string) error {
	_, err := r.RunHelm(r.t.Context(), r.program, append(args, "--namespace", r.namespace)...)
	return err
}

package versions

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tidegate.dev/tidegate/test/internal/rig"
)

// installChart installs the chart into a crowded namespace, and then upgrades it. An upgrade is refused
// if kube-apiserver has stored the CRDs otherwise than the chart has them.
func installChart(t *testing.T, r *rig.Rig) {
	kubectl(t, r, "create", "namespace", rig.System)
	crowd(t, r, rig.System)
	rig.Must(t, r.Install())
	rig.Must(t, r.Install("api.replicas=1,controller.replicas=1"))
	system := &site{Rig: r, t: t, namespace: rig.System}
	system.awaitServing("tidegate", map[string]int{admitted("tidegate:dev"): 2})
	rig.Must(t, r.AwaitGuard())
}

// installWithoutTheChart uses the member cluster, since a cluster has one Tidegate.
func installWithoutTheChart(hub *site) {
	s := hub.onMember()
	binary, err := rig.Binary()
	rig.Must(s.t, err)
	server, err := s.ServeInOne(binary)
	rig.Must(s.t, err)
	rig.Must(s.t, s.AwaitGuard())
	s.api = server.As(s.Token("ci", "*=admin"))
	deploymentRollout(s)
}

// policiesOfTheChart makes each policy evaluate its CEL, whose functions and costs differ between versions.
func policiesOfTheChart(s *site) {
	kubectl(s.t, s.Rig, "create", "rolebinding", "edit", "-n", s.namespace, "--clusterrole=edit", "--user=editor")
	kubectl(s.t, s.Rig, "create", "rolebinding", "admin", "-n", s.namespace, "--clusterrole=admin", "--user=owner")
	const (
		api      = "system:serviceaccount:" + rig.System + ":tidegate-api"
		template = `{apiVersion: v1, kind: PodTemplate, metadata: {name: a},
  template: {spec: {containers: [{name: a, image: a}]}}}`
		ofPlacement = `{apiVersion: tidegate.dev/v1alpha1, kind: Rollout, metadata: {name: a},
  spec: {target: {kind: Placement, name: web}, images: {app: "a:1"}, batches: [{replicas: 100%}]}}`
		withPlacement = `{apiVersion: tidegate.dev/v1alpha1, kind: RolloutGroup, metadata: {name: a},
  spec: {members: [{name: a, target: {kind: Placement, name: web}, images: {app: "a:1"}}],
  batches: [{members: {a: 100%}}]}}`
	)
	for _, c := range []struct{ user, command, want string }{
		{api, "create -f " + save(s.t, template), "only in dry runs"},
		{api, "create --dry-run=server -f " + save(s.t, template), "created"},
		{api, "create --dry-run=server secret generic other -n " + rig.System, "members' kubeconfigs"},
		{api, "create --dry-run=server secret generic cluster-a -n " + rig.System, "created"},
		{"editor", "create --dry-run=server -f " + save(s.t, ofPlacement), "the right to update that Placement"},
		{"owner", "create --dry-run=server -f " + save(s.t, ofPlacement), "created"},
		{"editor", "create --dry-run=server -f " + save(s.t, withPlacement), "the right to update the namespace's"},
		{"owner", "create --dry-run=server -f " + save(s.t, withPlacement), "created"},
	} {
		args := append([]string{"-n", s.namespace, "--as", c.user}, strings.Fields(c.command)...)
		// Role bindings take effect a moment after they are stored.
		rig.Eventually(s.t, c.user+": "+c.command, func() error {
			output, _ := s.Kubectl(args...)
			if !strings.Contains(output, c.want) {
				return fmt.Errorf("there is no %q in: %s", c.want, output)
			}
			return nil
		})
	}
}

func save(t *testing.T, manifest string) (path string) {
	path = filepath.Join(t.TempDir(), "manifest.yaml")
	rig.Must(t, os.WriteFile(path, []byte("---\n"+manifest), 0o600))
	return path
}

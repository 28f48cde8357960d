package operations

import (
	"fmt"
	"strings"
	"testing"

	"tidegate.dev/tidegate/test/internal/rig"
)

func TestEachAccountHasOnlyItsRights(t *testing.T) {
	t.Parallel()
	r := spare.Borrow(t)
	rig.Must(t, r.Install())
	namespace := r.Namespace(t)
	r.CreateReady(t, rig.Deployment(namespace, "web", "web:v1", 1))
	kubeconfigs := map[string]string{}
	for _, role := range []string{"api", "controller", "view", "edit", "admin"} {
		home, account := rig.System, "tidegate-"+role
		if role != "api" && role != "controller" {
			home = namespace
			kubectl(t, r, fmt.Sprintf("create serviceaccount -n %s %s", home, account))
			kubectl(t, r, fmt.Sprintf("create rolebinding %s -n %s --clusterrole %[1]s --serviceaccount %[2]s:%s",
				role, home, account))
		}
		var err error
		kubeconfigs[role], err = r.KubeconfigOf(home, account)
		rig.Must(t, err)
	}
	example := "create --dry-run=server -f " + root + "/deploy/examples/"
	ofPlacement := "create -f " + save(t, "apiVersion: tidegate.dev/v1alpha1\nkind: Rollout\nmetadata: {name: a}\n"+
		`spec: {target: {kind: Placement, name: web}, images: {app: "a:1"}, batches: [{replicas: 100%}]}`)
	template := "create -f " + save(t, "apiVersion: v1\nkind: PodTemplate\nmetadata: {generateName: a}\n"+
		"template: {spec: {containers: [{name: a, image: a}]}}")
	const refused, system = "orbidden", " -n " + rig.System
	for _, c := range []struct{ role, command, want string }{
		{"admin", example + "placement.yaml", "created"},
		{"admin", example + "rolloutpolicy.yaml", "created"},
		{"admin", ofPlacement, "created"},
		{"admin", "get clusters.tidegate.dev", refused},
		{"edit", example + "rollout.yaml", "created"},
		{"edit", example + "placement.yaml", refused},
		{"edit", example + "rolloutpolicy.yaml", refused},
		{"edit", ofPlacement, "the right to update that Placement"},
		{"edit", "delete rollout a --dry-run=server", "the right to update that Placement"},
		{"admin", "delete rollout a", "deleted"},
		{"view", "get rollouts,rolloutpolicies,bindings.tidegate.dev", "No resources"},
		{"view", example + "standbypool.yaml", refused},
		{"api", "scale deployment/web --replicas 0", refused},
		{"api", "set image deployment/web app=web:v2", refused},
		{"api", "delete pods --all", refused},
		{"api", "run pod --image a", refused},
		{"api", "get secret rig" + system, refused},
		{"api", "get secrets" + system, refused},
		{"api", "patch secret rig -p {}" + system, refused},
		{"api", "create secret generic other --dry-run=server" + system, "members' kubeconfigs"},
		{"api", "create secret generic cluster-a", refused},
		{"api", template + " --dry-run=server", "created"},
		{"api", template, "only in dry runs"},
		{"controller", "get secrets", refused},
		{"controller", "delete deployment web", refused},
		{"controller", example + "rollout.yaml", "only for intercepted changes"},
		{"controller", "delete replicasets --all --dry-run=server", "that ask for no pod"},
		{"controller", template, "only in dry runs"},
	} {
		// Aggregation and policies take effect a moment after the install.
		rig.Eventually(t, c.role+": "+c.command, func() error {
			args := append([]string{"-n", namespace, "--kubeconfig", kubeconfigs[c.role]}, strings.Fields(c.command)...)
			output, _ := r.Kubectl(args...)
			return contains(output, c.want)
		})
	}
}

package web

import (
	"fmt"
	"net/http"
	"testing"

	"tidegate.dev/tidegate/test/internal/rig"
)

func TestThePlacementPages(t *testing.T) {
	r := rig.New(t)
	members, err := r.StartMembers(1)
	rig.Must(t, err)
	server, err := r.Serve()
	rig.Must(t, err)
	namespace, token := r.Namespace(t), r.Token("grace", "*=admin")
	admin, dead := server.As(token), r.Relay(t)
	dead.Close()
	// The hub is a member too.
	for name, kubeconfig := range map[string]string{"eu-1": r.Sandbox.Kubeconfig(), "us-1": members[0].Sandbox.Kubeconfig(), "dead-1": dead.Kubeconfig} {
		admin.Register(t, name, kubeconfig, namespace, map[string]string{"region": name[:2]})
	}
	admin.Do(
		http.MethodPut,
		"/api/v1/namespaces/"+namespace+"/placements/web",
		fmt.Sprintf(`{"manifests": [%s], "overrides": [{"clusterSelector": {"matchLabels": {"region": "us"}},
		"target": {"kind": "Deployment", "name": "web"}, "patch": [{"op": "remove", "path": %q}]}]}`, rig.Manifest("web", "shop/web:v1", 2), "/"+markup),
	).Want(
		t,
		http.StatusCreated,
	)
	playwright(
		t,
		"placements.spec",
		"URL="+server.URL,
		"NAMESPACE="+namespace,
		"MARKUP="+markup,
		"TOKEN="+token,
		"VIEWER="+r.Token("victor", namespace+"=viewer"),
	)
}

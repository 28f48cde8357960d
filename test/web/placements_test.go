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
	namespace := r.Namespace(t)
	token := r.Token("grace", "*=admin")
	admin := server.As(token)
	dead := r.Relay(t)
	dead.Close()
	kubeconfigs := map[string]string{
		"eu-1":   r.Sandbox.Kubeconfig(), // The hub is a member too.
		"us-1":   members[0].Sandbox.Kubeconfig(),
		"dead-1": dead.Kubeconfig,
	}
	for name, kubeconfig := range kubeconfigs {
		admin.Register(t, name, kubeconfig, namespace, map[string]string{"region": name[:2]})
	}
	// The override fails in us-1, with a message that quotes the markup.
	placement := fmt.Sprintf(`{"manifests": [%s], "overrides": [{
		"clusterSelector": {"matchLabels": {"region": "us"}},
		"target": {"kind": "Deployment", "name": "web"},
		"patch": [{"op": "remove", "path": %q}]
	}]}`, rig.Manifest("web", "shop/web:v1", 2), "/"+markup)
	admin.Do(http.MethodPut, "/api/v1/namespaces/"+namespace+"/placements/web", placement).Want(t, http.StatusCreated)

	rig.Playwright(t, "test/placements.spec", map[string]string{
		"URL":       server.URL,
		"NAMESPACE": namespace,
		"MARKUP":    markup,
		"TOKEN":     token,
		"VIEWER":    r.Token("victor", namespace+"=viewer"),
	})
}

// Package web runs the tests in web/test, in Node.js and Chromium, against servers in the sandbox.
package web

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"tidegate.dev/tidegate/test/internal/provider"
	"tidegate.dev/tidegate/test/internal/rig"
)

// signInConfig has the dashboard sign people in as a client with a secret.
func signInConfig(t *testing.T, issuer *provider.Provider) string {
	const format = `issuers:
  - name: corp
    url: %s
    audiences: [tidegate]
    signIn: {clientId: tidegate, clientSecretFile: %q}
    rules: [{when: {realm_access.roles: sre}, grants: {"*": viewer}}]`
	path := filepath.Join(t.TempDir(), "issuers.yaml")
	rig.Must(t, os.WriteFile(path, fmt.Appendf(nil, format, issuer.URL, issuer.SecretFile), 0o600))
	return path
}

func TestClientsAndTools(t *testing.T) {
	r := rig.New(t)
	other, err := r.Serve()
	rig.Must(t, err)
	issuer := provider.Start(t)
	replica, err := r.Serve("--roles=api", "--oidc-config", signInConfig(t, issuer))
	rig.Must(t, err)
	issuer.AllowSignIn(replica.URL, provider.Claims{"realm_access": provider.Claims{"roles": []string{"sre"}}})
	namespace := r.Namespace(t)
	r.CreateReady(t, rig.Deployment(namespace, "web", "web:v1", 4))
	rig.Playwright(t, "test/(clients|signin|tools).spec", map[string]string{
		"URL":       replica.URL,
		"OTHER_URL": other.URL,
		"NAMESPACE": namespace,
		"TOKEN":     r.Token("ada", namespace+"=operator"),
	})
}

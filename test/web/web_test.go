// Package web runs the tests in web/test, in Node.js and Chromium, against servers in the sandbox.
package web

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"tidegate.dev/tidegate/test/internal/provider"
	"tidegate.dev/tidegate/test/internal/rig"
)

// chromium returns the path of an installed Chromium. Without one it has Playwright install its own, and returns "".
func chromium(t *testing.T) string {
	for _, name := range []string{os.Getenv("TIDEGATE_CHROMIUM"), "chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	output, err := rig.Node(t, "npx", "playwright", "install", "chromium").CombinedOutput()
	if err != nil {
		t.Fatalf("Install Chromium (`apt install chromium`), or set TIDEGATE_CHROMIUM. "+
			"Playwright could not fetch it: %v\n%s", err, output)
	}
	return ""
}

// playwright runs the specs that match. They read each setting with env, from web/test/environment.ts.
func playwright(t *testing.T, spec string, settings map[string]string, flags ...string) {
	cmd := rig.Node(t, "npx", append([]string{"playwright", "test", spec}, flags...)...)
	cmd.Env = append(cmd.Env, "TIDEGATE_CHROMIUM="+chromium(t))
	for name, value := range settings {
		cmd.Env = append(cmd.Env, "TIDEGATE_"+name+"="+value)
	}
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	t.Logf("%s", output)
}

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
	playwright(t, "test/(clients|signin|tools).spec", map[string]string{
		"URL":       replica.URL,
		"OTHER_URL": other.URL,
		"NAMESPACE": namespace,
		"TOKEN":     r.Token("ada", namespace+"=operator"),
	})
}

package member

import (
	"fmt"
	"strings"
	"testing"
)

const secret = "hunter2"

func kubeconfigWith(cluster, user string) string {
	return fmt.Sprintf(`apiVersion: v1
kind: Config
contexts: [{name: c, context: {cluster: c, user: u}}]
clusters: [{name: c, cluster: {server: "https://member.example.com", %s}}]
users: [{name: u, user: {%s}}]
`, cluster, user)
}

// An upgrade must not cut off a cluster whose kubeconfig an earlier release has accepted.
func TestAStoredKubeconfigStillOpens(t *testing.T) {
	joined := []byte(kubeconfigWith("", "token: a") + "---\n" + kubeconfigWith("", "token: b"))
	if config, err := ParseKubeconfig(joined); err != nil || config.BearerToken != "a" {
		t.Errorf("got %v, %v", config, err)
	}
	if err := CheckKubeconfig(joined); err == nil || !strings.Contains(err.Error(), "line 6") {
		t.Errorf("a new one gets %v", err)
	}
}

// FuzzKubeconfig only parses. It connects to nothing.
func FuzzKubeconfig(f *testing.F) {
	for _, user := range []string{
		"token: " + secret,
		"token: *" + secret,
		secret + ": 1, " + secret + ": 2",
		"client-key-data: " + secret,
		"tokenFile: missing",
		"exec: {apiVersion: client.authentication.k8s.io/v1, command: missing, interactiveMode: Never}",
		"<<: {auth-provider: {name: oidc}}",
	} {
		f.Add(kubeconfigWith("", user))
	}
	f.Add(kubeconfigWith("certificate-authority: missing", "token: "+secret))

	f.Fuzz(func(t *testing.T, text string) {
		if err := CheckKubeconfig([]byte(text)); err != nil {
			if strings.Contains(err.Error(), secret) {
				t.Fatalf("the error quotes the text: %v", err)
			}
			return
		}
		config, err := ParseKubeconfig([]byte(text))
		if err != nil {
			t.Fatalf("it passes the check, but does not open: %v", err)
		}
		files := config.BearerTokenFile + config.CAFile + config.CertFile + config.KeyFile
		if config.ExecProvider != nil || config.AuthProvider != nil || files != "" {
			t.Fatalf("%v would run a program or read a file", config)
		}
		if !strings.HasPrefix(strings.ToLower(config.Host), "https://") {
			t.Fatalf("the server is %s", config.Host)
		}
	})
}

package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"k8s.io/client-go/util/cert"

	"tidegate.dev/tidegate/k8s/sandbox"
)

// SimulateGateway confirms the namespace's routes until stop, or until the test ends.
func (r *Rig) SimulateGateway(t testing.TB, namespace string) (stop func()) {
	t.Helper()
	stop, err := r.Sandbox.SimulateGateway(namespace)
	Must(t, err)
	t.Cleanup(stop)
	return stop
}

const traefikGateway = `
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: %[1]s, labels: {namespace: %[1]s}}
spec: {controllerName: traefik.io/gateway-controller}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: gateway, namespace: %[1]s}
spec: {gatewayClassName: %[1]s, listeners: [{name: http, protocol: HTTP, port: %[2]d}]}
`

// StartTraefik runs a real Traefik for one namespace until the test ends, as the Gateway "gateway", and returns its
// URL at once. Tests do not share one, since it writes at most five statuses a second, and applies nothing meanwhile.
func (r *Rig) StartTraefik(t testing.TB, namespace string, flags ...string) (url string) {
	t.Helper()
	program, err := sandbox.Program(t.Context(), "traefik", nil)
	Must(t, err)
	port, err := sandbox.FreePort()
	Must(t, err)
	r.Apply(t, namespace, fmt.Sprintf(traefikGateway, namespace, port))
	log, err := os.Create(filepath.Join(r.Sandbox.Dir(), "traefik-"+namespace+".log"))
	Must(t, err)
	address := fmt.Sprint("127.0.0.1:", port)
	cmd := exec.Command(program,
		"--global.checkNewVersion=false", "--global.sendAnonymousUsage=false", "--log.noColor",
		"--entryPoints.http.address="+address,
		"--providers.kubernetesGateway.namespaces="+namespace,
		"--providers.kubernetesGateway.labelSelector=namespace="+namespace,
	)
	cmd.Args = append(cmd.Args, flags...)
	cmd.Env = []string{"KUBECONFIG=" + r.Sandbox.Kubeconfig()}
	cmd.Dir, cmd.Stdout, cmd.Stderr = r.Sandbox.Dir(), log, log
	process, err := sandbox.Run(cmd)
	Must(t, err)
	t.Cleanup(func() {
		Must(t, process.Kill())
		Must(t, log.Close())
		if t.Failed() {
			t.Log(tailOf("Traefik", readLog(log)))
		}
	})
	return "http://" + address
}

// PromptTraefik returns the flags with which Traefik applies each change at once. By default it applies one in two
// seconds, and for want of a default certificate makes an RSA key each time, which on a busy machine takes seconds too.
func PromptTraefik(t testing.TB) (flags []string) {
	t.Helper()
	chain, key, err := cert.GenerateSelfSignedCertKey("localhost", nil, nil)
	Must(t, err)
	const format = "tls: {stores: {default: {defaultCertificate: {certFile: %q, keyFile: %q}}}}"
	path := filepath.Join(t.TempDir(), "certificate.yaml")
	Must(t, os.WriteFile(path, fmt.Appendf(nil, format, chain, key), 0o600))
	return []string{
		"--providers.providersThrottleDuration=0s", "--providers.file.filename=" + path, "--providers.file.watch=false",
	}
}

// Service returns a Service for the pods of Deployment, in YAML.
func Service(name string) string {
	const format = "---\napiVersion: v1\nkind: Service\nmetadata: {name: %[1]s}\n" +
		"spec: {selector: {app: %[1]s}, ports: [{name: http, port: 80, targetPort: 8080}]}\n"
	return fmt.Sprintf(format, name)
}

// Route returns an HTTPRoute or a GRPCRoute of the Gateway "gateway", in YAML. So are the rules, in flow style.
func Route(kind, name, rules string) string {
	const format = "---\napiVersion: gateway.networking.k8s.io/v1\nkind: %s\nmetadata: {name: %s}\n" +
		"spec: {parentRefs: [{name: gateway}], rules: %s}\n"
	return fmt.Sprintf(format, kind, name, rules)
}

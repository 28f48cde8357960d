package bench

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/cert"

	"tidegate.dev/tidegate/k8s/sandbox"
	"tidegate.dev/tidegate/test/internal/rig"
)

// rolloutQuery asks for what a frontend shows of a rollout's progress.
const rolloutQuery = `{"query": "query($namespace: String!, ` +
	`$name: String!) { rollout(namespace: $namespace, name: $name) { name phase reason message currentBatch replicas ` +
	`updatedReplicas updatedReadyReplicas batches { index replicas targetReplicas state } } }",
	"variables": {"namespace": %q, "name": "web"}}`

// gatedRollout returns the rollout web, which waits after the first of five batches.
func gatedRollout(b *testing.B, r *rig.Rig, api *rig.Client, namespace string) *rig.Rollout {
	r.CreateReady(b, rig.Deployment(namespace, "web", "web:v1", 10))
	rollout := api.Start(b, namespace,
		"{name: web, target: {kind: Deployment, name: web}, images: {app: 'web:v2'}, batches: "+gatedBatches(0)+"}")
	rollout.AwaitGate(0)
	return rollout
}

func gatedBatches(lastBake int) string {
	return fmt.Sprintf("[{replicas: 20%%, pause: true}, {replicas: 40%%}, {replicas: 60%%}, {replicas: 80%%}, "+
		"{replicas: 100%%, bakeSeconds: %d}]", lastBake)
}

// Both sides speak HTTP/1.1 over TLS and check a token. kube-apiserver keeps no audit log here, which would slow it.
func BenchmarkRead(b *testing.B) {
	r := rig.NewWith(b, sandbox.Options{})
	certificate, key, err := cert.GenerateSelfSignedCertKey("localhost", nil, nil)
	rig.Must(b, err)
	pem := filepath.Join(b.TempDir(), "server.pem")
	rig.Must(b, os.WriteFile(pem, append(certificate, key...), 0o600))
	server, namespace := serve(b, r, "--tls-cert-file", pem, "--tls-key-file", pem), r.Namespace(b)
	rollout, token := gatedRollout(b, r, admin(r, server), namespace), r.Token("reader", namespace+"=viewer")

	_, err = r.Kubectl("create", "rolebinding", "reader", "-n", namespace, "--clusterrole=cluster-admin",
		"--serviceaccount="+namespace+":default")
	rig.Must(b, err)
	kubeconfig, err := r.KubeconfigOf(namespace, "default")
	rig.Must(b, err)
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	rig.Must(b, err)
	crd := config.Host + "/apis/tidegate.dev/v1alpha1/namespaces/" + namespace + "/rollouts/web"
	rig.Medians(b, func(int) figures {
		kubernetes := rate(b, http.MethodGet, crd, config.BearerToken, "")
		plain := rate(b, http.MethodGet, server.URL+rollout.Path, token, "")
		graph := rate(b, http.MethodPost, server.URL+"/graphql", token, fmt.Sprintf(rolloutQuery, namespace))
		return figures{
			"kubernetes/s":         kubernetes,
			"rest/s":               plain,
			"graphql/s":            graph,
			"rest-x-kubernetes":    plain / kubernetes,
			"graphql-x-kubernetes": graph / kubernetes,
		}
	})
}

// rate repeats a request on each of 32 connections, and counts the right replies a second. It goes
// without http.Client, whose own work would take a good part of the cores.
func rate(b *testing.B, method, url, token, body string) float64 {
	const connections, length = 32, 5 * time.Second
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	rig.Must(b, err)
	request.Header.Set("Authorization", "Bearer "+token)
	var wire bytes.Buffer
	rig.Must(b, request.Write(&wire))

	var replies atomic.Int64
	var group errgroup.Group
	begin := time.Now()
	for range connections {
		group.Go(func() error {
			conn, err := (&tls.Dialer{Config: &tls.Config{InsecureSkipVerify: true}}).
				DialContext(b.Context(), "tcp", request.Host)
			if err != nil {
				return err
			}
			defer func() { _ = conn.Close() }()
			for from, text := bufio.NewReader(conn), new(bytes.Buffer); time.Since(begin) < length; replies.Add(1) {
				if err := exchange(conn, from, wire.Bytes(), text); err != nil {
					return err
				}
			}
			return nil
		})
	}
	rig.Must(b, group.Wait())
	return float64(replies.Load()) / time.Since(begin).Seconds()
}

func exchange(to io.Writer, from *bufio.Reader, request []byte, text *bytes.Buffer) error {
	if _, err := to.Write(request); err != nil {
		return err
	}
	reply, err := http.ReadResponse(from, nil)
	if err != nil {
		return err
	}
	text.Reset()
	if _, err := text.ReadFrom(reply.Body); err != nil {
		return err
	}
	if reply.StatusCode != http.StatusOK || !bytes.Contains(text.Bytes(), []byte(`"AwaitingApproval"`)) {
		return fmt.Errorf("the reply is %s: %s", reply.Status, text)
	}
	return reply.Body.Close()
}

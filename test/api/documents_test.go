package api

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"tidegate.dev/tidegate/test/internal/rig"
)

const (
	yamlType = "application/yaml"
	formType = "application/x-www-form-urlencoded"
	// change is the first two lines of a rollout in YAML.
	change = "target: {kind: Deployment, name: web}\nimages: {app: 'web:v2'}\n"
)

// cutShort has rollouts whose gates stand after the end of the first node, each with the line where it ends.
var cutShort = map[string]string{
	`{"target": {"kind": "Deployment", "name": "web"},` + "\n" + `"images": {"app": "web:v2"}},` + "\n" +
		`"batches": [{"replicas": 1, "pause": true}]}`: "line 2",
	"{target: {kind: Deployment, name: web},\nimages: {app: 'web:v2'}}\n" +
		"batches: [{replicas: 1, pause: true}]\n": "line 3",
	"  target: {kind: Deployment, name: web}\n  images: {app: 'web:v2'}\n" +
		"batches: [{replicas: 1, pause: true}]\n": "line 3",
	change + "---\nbatches: [{replicas: 1, pause: true}]\n": "line 3",
	change + "...\nbatches: [{replicas: 1, pause: true}]\n": "line 4",
}

func (s *site) wantNothingStored() {
	s.t.Helper()
	if stored := s.stored(); len(stored) > 0 {
		s.t.Errorf("%q were stored", stored)
	}
}

// socket returns a WebSocket that has sent its token. The connection is nil if it could not be opened.
func socket(ctx context.Context, url, token string) (*websocket.Conn, error) {
	options := &websocket.DialOptions{Subprotocols: []string{"graphql-transport-ws"}}
	conn, _, err := websocket.Dial(ctx, url+"/graphql", options) //nolint:bodyclose // The library does.
	if err != nil {
		return nil, err
	}
	conn.SetReadLimit(-1)
	first := fmt.Sprintf(`{"type": "connection_init", "payload": {"token": %q}}`, token)
	return conn, conn.Write(ctx, websocket.MessageText, []byte(first))
}

// overSocket sends one message on a socket of its own, and returns the answer or the reason why the socket closed.
func overSocket(ctx context.Context, url, token, message string) string {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	conn, err := socket(ctx, url, token)
	if conn == nil {
		return err.Error()
	}
	defer func() { _ = conn.CloseNow() }()
	_ = conn.Write(ctx, websocket.MessageText, []byte(message)) // After a refusal, the read gives the reason.
	for {
		_, answer, err := conn.Read(ctx)
		if err != nil {
			return err.Error()
		}
		if strings.Contains(string(answer), `"id":"1"`) {
			return string(answer)
		}
	}
}

func subscribeMessage(payload string) string {
	return `{"type": "subscribe", "id": "1", "payload": ` + payload + `}`
}

func TestTextAfterTheFirstNodeIsRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for body, line := range cutShort {
		for _, contentType := range []string{yamlType, formType} {
			reply := s.admin.Do(http.MethodPost, s.path+"?dryRun=true", body, "Content-Type", contentType)
			wantRefusal(t, reply, "INVALID", line)
			if reply.Status != http.StatusBadRequest {
				t.Errorf("%q as %s: got status %d", body, contentType, reply.Status)
			}
		}
		output, _ := s.shell("tidegate rollout start --dry-run -f " + save(t, "r.yaml", []byte(body))).CombinedOutput()
		rig.WantWords(t, string(output), "r.yaml", line)
	}

	const twoManifests = "  manifests:\n  - {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n" +
		"- {apiVersion: v1, kind: ConfigMap, metadata: {name: b}}\n"
	placement := "/api/v1/namespaces/" + s.namespace + "/placements/p?dryRun=true"
	wantRefusal(t, s.admin.Do(http.MethodPut, placement, twoManifests, "Content-Type", yamlType), "INVALID", "line 3")

	const viewer = `{"query": "{viewer {subject}}"`
	token := s.Token("ada", s.namespace+"=viewer")
	for body, want := range map[string]string{
		viewer + "}}\n, \"variables\": {}}":                "after top-level value",
		viewer + ",\n\"variables\": {\"a\": 1, \"a\": 2}}": `line 2: duplicate field`,
	} {
		wantRefusal(t, s.admin.Do(http.MethodPost, "/graphql", body), "INVALID", "line", want)
		rig.WantWords(t, overSocket(t.Context(), server.URL, token, subscribeMessage(body)), "4400", want)
	}
	s.wantNothingStored()
}

func TestJoinedConfigurationFilesAreRefused(t *testing.T) {
	t.Parallel()
	r := rig.Shared()
	kubeconfig, err := os.ReadFile(r.Sandbox.Kubeconfig())
	rig.Must(t, err)
	joined := string(kubeconfig) + "---\n" + string(kubeconfig)
	line := fmt.Sprint("line ", strings.Count(string(kubeconfig), "\n")+1)
	cluster := map[string]any{"namespaces": []string{"a"}, "kubeconfig": joined}
	reply := server.As(r.Token("platform", "*=admin")).
		Do(http.MethodPut, "/api/v1/clusters/joined?dryRun=true", cluster)
	wantRefusal(t, reply, "INVALID", "kubeconfig", line)

	grants := save(t, "grants.yaml", []byte("groups:\n  a: {shop: viewer}\n---\ngroups:\n  b: {shop: admin}\n"))
	binary, err := rig.Binary()
	rig.Must(t, err)
	for want, flags := range map[string][]string{
		"line 3": {"--oidc-issuer", rig.NewIssuer(t).URL, "--oidc-grants-file", grants},
		line:     {"--kubeconfig", save(t, "kubeconfig", []byte(joined))},
	} {
		// The address cannot be opened, so a server that accepts the file ends too.
		args := append([]string{"serve", "--roles=api", "--listen=127.0.0.1:-1", "--jwt-secret-file", r.SecretFile},
			flags...)
		output, _ := exec.Command(binary, args...).CombinedOutput()
		rig.WantWords(t, string(output), want, "several YAML documents")
	}
}

func TestOrdinaryYAML(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const plan = "batches:\n  - &gate {replicas: 1, pause: true, bakeSeconds: 60}\n  - <<: *gate\n    replicas: 2\n"
	for _, body := range []string{
		change + plan,
		"%YAML 1.1\n---\n" + change + strings.Replace(plan, "true", "yes", 1),
		"# the release\n%YAML 1.2\n---\n" + change + plan + "...\n",
	} {
		reply := s.admin.Do(http.MethodPost, s.path+"?dryRun=true", body, "Content-Type", yamlType)
		if reply.Status != http.StatusCreated {
			t.Errorf("%q: %s", body, reply)
			continue
		}
		second := reply.View(t, http.StatusCreated).Batches[1]
		if second.Replicas.String() != "2" || !second.Pause || second.BakeSeconds != 60 {
			t.Errorf("%q gives %+v", body, second)
		}
	}
	for body, want := range map[string]string{
		change + "batches:\n  - replicas: 1\n    bakeSeconds: 060\n": "line 5: 060 is ambiguous",
		change + "batches:\n\t- replicas: 1\n":                       "line 4: it is indented with a tab",
		"# one\n# two\n---\n" + change + "name: a: b\n":              "line 6:",
		"# one\n---\n" + change + "images: {}\n":                     `line 5: duplicate field "images"`,
	} {
		wantRefusal(t, s.admin.Do(http.MethodPost, s.path+"?dryRun=true", body, "Content-Type", yamlType), "INVALID",
			want)
	}
}

// A placement that is sent again must keep its revision, or it would go through its clusters once more.
func TestManifestsMeanWhatTheyDoToKubectl(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const spec = `manifests:
- apiVersion: example.com/v1
  kind: Thing
  metadata: {name: a}
  spec:
    hostNetwork: no
    volumes: [{secret: {defaultMode: 0644, items: [{mode: 0400}]}}]
    since: 2025-01-01
    8080: tcp
    script: |
      no newline ends this file`
	path := "/api/v1/namespaces/" + s.namespace + "/placements/p"
	s.admin.Do(http.MethodPut, path, spec, "Content-Type", yamlType).Want(t, http.StatusCreated)
	var got, want struct{ Manifests any }
	s.admin.Do(http.MethodGet, path+"/spec", nil).Decode(t, &got)
	asKubectl, err := yaml.YAMLToJSON([]byte(spec + "\n"))
	rig.Must(t, err)
	rig.Must(t, json.Unmarshal(asKubectl, &want))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestTheCLIRefusesMetadataThatItWouldIgnore(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const ours = "apiVersion: tidegate.dev/v1alpha1\n"
	const rest = "kind: Rollout\nspec: {target: {kind: Deployment, name: web}, images: {app: 'web:v2'}}\n"
	for head, want := range map[string][]string{
		ours + "metadata: {name: 20250101, namespace: 2024}\n": {
			"metadata.name", "20250101", "metadata.namespace", "quotes",
		},
		ours + "metadata: {title: r}\n":      {"metadata", "title"},
		ours + "metadata: r\n":               {"metadata", "mapping"},
		"apiVersion: argoproj.io/v1alpha1\n": {"apiVersion", "argoproj.io/v1alpha1", "tidegate.dev/v1alpha1"},
	} {
		cmd := s.shell("tidegate rollout start --dry-run -f " + save(t, "r.yaml", []byte(head+rest)))
		output, _ := cmd.CombinedOutput()
		rig.WantWords(t, string(output), want...)
		if code := cmd.ProcessState.ExitCode(); code != 1 {
			t.Errorf("%q: the exit code is %d", head, code)
		}
	}
	quoted := save(t, "r.yaml",
		[]byte(ours+"metadata: {name: '20250101', labels: {a: b}, creationTimestamp: null}\n"+rest))
	s.cli(0, "/20250101 of deployment/web", "rollout start --dry-run -f "+quoted)
}

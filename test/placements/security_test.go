package placements

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/clientcmd"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/placement"
	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

func containsAny(text string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

// outOfBounds has manifests that no tenant may place, and the words of each refusal.
var outOfBounds = map[string]string{
	stray("v1", "ConfigMap", `, "namespace": "default"`):             "metadata.namespace",
	stray("v1", "ConfigMap", `, "ownerReferences": [`+someOwner+`]`): "ownerReferences",
	stray("v1", "Namespace", ""):                                     "cluster-scoped",
	stray("rbac.authorization.k8s.io/v1", "Role", ""):                "RBAC",
	stray("v1", "Secret", ""):                                        "plain text",
	stray("v1", "secret", ""):                                        "a kind",
	stray("tidegate.dev/v1alpha1", "Placement", ""):                  "further clusters",

	`{"apiVersion": "v1", "kind": "List", "metadata": {"name": "stray"}, "items": []}`: "List",
}

func stray(apiVersion, kind, moreMetadata string) string {
	return fmt.Sprintf(`{"apiVersion": %q, "kind": %q, "metadata": {"name": "stray"%s}}`,
		apiVersion, kind, moreMetadata)
}

const someOwner = `{"apiVersion": "v1", "kind": "Pod", "name": "a", "uid": "1"}`

func (s *site) apply(kind, name, spec string) (string, error) {
	manifest := fmt.Sprintf("---\n{apiVersion: tidegate.dev/v1alpha1, kind: %s, metadata: {name: %s, namespace: %s}, "+
		"spec: %s}", kind, name, s.namespace, spec)
	return s.KubectlStdin(manifest, "apply", "-f", "-")
}

func (s *site) wantNoWrites() {
	s.t.Helper()
	for _, request := range members[0].Requests(s.namespace) {
		if request.Writes() {
			s.t.Errorf("the member was sent %+v", request)
		}
	}
}

func TestATenantStaysInItsNamespace(t *testing.T) {
	s := newSite(t, 0)
	for manifest, words := range outOfBounds {
		body := "{manifests: [" + manifest + "]}"
		rig.WantRefused(t, s.try(body), http.StatusUnprocessableEntity, "manifests[0]", words)
		output, err := s.apply("Placement", "web", body)
		if err == nil {
			rig.Eventually(t, "the refusal", func() error {
				output = s.api.Do(http.MethodGet, s.path, nil).String()
				if !strings.Contains(output, words) {
					return fmt.Errorf("the placement is %s", output)
				}
				return nil
			})
		}
		rig.WantWords(t, output, words)
	}
	// Only the member knows that this one is cluster-scoped.
	s.put(`manifests: [{apiVersion: flowcontrol.apiserver.k8s.io/v1, kind: FlowSchema, metadata: {name: stray}}]`)
	rig.WantWords(t, s.awaitBinding(0, "InvalidManifest").Message, "only namespaced kinds")
	for i, operation := range []string{
		"{op: replace, path: /metadata, value: {name: web, namespace: default}}",
		"{op: move, from: /kind, path: /spec/kind}",
	} {
		_, err := s.apply("Placement", "web", spec(v1, override(0, operation)))
		rig.Must(t, err)
		rig.Eventually(t, "the refusal", func() error {
			b := s.binding(0)
			if !b.Failed || !strings.Contains(b.Message, []string{"metadata.namespace", "cannot change"}[i]) {
				return fmt.Errorf("the binding is %+v", b)
			}
			return nil
		})
	}
	s.wantNoWrites()
}

// Whoever may write bindings and revisions with kubectl gets no further than a placement would.
func TestAHandMadeBindingIsCheckedToo(t *testing.T) {
	s, other := newSite(t, 0), aloneSite(t)
	bind := func(in *site, name, manifest string) {
		content := &v1alpha1.PlacementContent{Manifests: []runtime.RawExtension{{Raw: []byte(manifest)}}}
		hash := placement.NewRevision(content).Hash
		revision := fmt.Sprintf("---\n{apiVersion: apps/v1, kind: ControllerRevision, metadata: {name: %s-%s, "+
			"namespace: %s}, revision: 1, data: {manifests: [%s]}}", name, hash, in.namespace, manifest)
		_, err := s.KubectlStdin(revision, "create", "-f", "-")
		rig.Must(t, err)
		_, err = in.apply("Binding", name+"."+s.cluster(0),
			fmt.Sprintf("{placement: %s, cluster: %s, state: Bound, revision: %q}", name, s.cluster(0), hash))
		rig.Must(t, err)
	}
	refused := func(in *site, name, words string) {
		rig.Eventually(t, "the refusal", func() error {
			var b v1alpha1.Binding
			rig.Must(t, s.Kube.Get(t.Context(), in.key(name+"."+s.cluster(0)), &b))
			if !b.Status.Failed || !strings.Contains(placement.HealthOf(&b).Message, words) {
				return fmt.Errorf("its status is %+v", b.Status)
			}
			return nil
		})
	}
	n := 0
	for manifest, words := range outOfBounds {
		n++
		bind(s, fmt.Sprint("made", n), manifest)
		refused(s, fmt.Sprint("made", n), words)
	}
	bind(other, "made", rig.Manifest("web", v1, 1))
	refused(other, "made", "does not admit")
	other.put(spec(v1))
	other.await("TooFewClusters")
	s.wantNoWrites()
}

func TestOnlyInlineCredentialsAreTakenAndNoneIsShown(t *testing.T) {
	s := newSite(t)
	const secret = "s3cr3t-t0ken"
	ran, path := filepath.Join(t.TempDir(), "ran"), "/api/v1/clusters/"+s.cluster(0)
	working, err := clientcmd.LoadFromFile(members[0].Sandbox.Kubeconfig())
	rig.Must(t, err)
	kubeconfig := func(cluster, user string) string {
		return fmt.Sprintf("{apiVersion: v1, kind: Config, current-context: a, contexts: [{name: a, "+
			"context: {cluster: a, user: a}}], clusters: [{name: a, cluster: {server: %q, %s}}], "+
			"users: [{name: a, user: {%s}}]}", members[0].Sandbox.Config().Host, cluster, user)
	}
	var shown strings.Builder
	send := func(text string) rig.Reply {
		reply := s.api.Do(http.MethodPut, path, map[string]any{"namespaces": []string{s.namespace}, "kubeconfig": text})
		shown.Write(reply.Body)
		const dryRun = `mutation($name: String!, $text: String) {putCluster(name: $name, ` +
			`spec: {namespaces: ["a"], kubeconfig: $text}, dryRun: true) {name}}`
		variables := map[string]any{"name": s.cluster(0), "text": text}
		shown.Write(s.api.GraphQL(dryRun, variables).Body)
		return reply
	}
	withExec := kubeconfig("",
		"exec: {apiVersion: client.authentication.k8s.io/v1, command: touch, args: ["+ran+"], interactiveMode: Never}")
	for text, words := range map[string]string{
		withExec: "exec",
		kubeconfig("", "auth-provider: {name: oidc, config: {id-token: "+secret+"}}"): "auth-provider",
		kubeconfig("", "tokenFile: "+ran):                                             "tokenFile",
		kubeconfig("", "client-key: "+ran):                                            "client-key",
		kubeconfig("", "client-certificate: "+ran):                                    "client-certificate",
		kubeconfig("certificate-authority: "+ran, "token: "+secret):                   "certificate-authority",
		kubeconfig("", "token: ["+secret+"]"):                                         "not the text of a kubeconfig",
		strings.Replace(kubeconfig("", ""), "https://", "https://a:"+secret+"@", 1):   "no user",
		secret: "not the text of a kubeconfig",
	} {
		rig.WantRefused(t, send(text), http.StatusUnprocessableEntity, "kubeconfig", words)
	}

	// The CRD would refuse these too, but only once the credential is stored.
	labels := map[string]string{}
	for i := range 65 {
		labels[fmt.Sprint("l", i)] = "v"
	}
	overLabelled := s.api.Do(http.MethodPut, path, map[string]any{
		"namespaces": []string{s.namespace},
		"labels":     labels,
		"kubeconfig": kubeconfig("", "token: "+secret),
	})
	rig.WantRefused(t, overLabelled, http.StatusUnprocessableEntity, "labels", "64")
	ofCluster := v1alpha1.LabelCluster + "=" + s.cluster(0)
	secrets, err := s.Kubectl("get", "secrets", "--namespace", rig.System, "--selector", ofCluster, "-o", "name")
	if err != nil || secrets != "" {
		t.Errorf("the refusals have left %q, %v", secrets, err)
	}

	// With kubectl, the controller refuses it.
	byHand := &corev1.Secret{StringData: map[string]string{"kubeconfig": withExec}}
	byHand.Namespace, byHand.Name = "tidegate-system", s.namespace
	s.Create(t, byHand)
	cluster := &v1alpha1.Cluster{Spec: v1alpha1.ClusterSpec{Namespaces: []string{s.namespace}, SecretName: byHand.Name}}
	cluster.Name = s.cluster(0)
	s.Create(t, cluster)
	rig.WantWords(t, s.awaitReachable(store.ConditionFalse).Message, "exec")
	if _, err := os.Stat(ran); err == nil {
		t.Error("the kubeconfig's program was run")
	}

	events := s.api.Follow(t, "/api/v1/events?kind=Cluster")
	authority := "certificate-authority-data: " +
		base64.StdEncoding.EncodeToString(working.Clusters["sandbox"].CertificateAuthorityData)
	send(kubeconfig(authority, "token: "+secret)).Want(t, http.StatusOK)
	shown.WriteString(events.Until("Cluster", s.cluster(0), "refuses the kubeconfig's credentials").Data)
	s.put(spec(v1))
	s.awaitBinding(0, "Unreachable")
	s.registerAt(0, members[0].Sandbox.Kubeconfig())
	s.await("Available")
	for _, path := range []string{path, "/api/v1/clusters", s.path, s.path + "/bindings"} {
		shown.Write(s.api.Do(http.MethodGet, path, nil).Body)
	}
	stored, err := s.Kubectl("get", "clusters.tidegate.dev,bindings.tidegate.dev,events",
		"--all-namespaces", "-o", "yaml")
	rig.Must(t, err)
	key := working.AuthInfos["admin"].ClientKeyData
	text := shown.String() + stored + server.Log()
	if containsAny(text, secret, base64.StdEncoding.EncodeToString(key)[40:80], "PRIVATE KEY") {
		t.Error("a reply, an object or the log holds a credential")
	}
	// Tidegate deletes only the Secrets that it made.
	rig.Must(t, s.Kube.Delete(t.Context(), byHand))

	tenant := server.As(s.Token("tenant", s.namespace+"=admin"))
	_, reply := tenant.Events(t, "/api/v1/events?kind=Cluster")
	reply.Want(t, http.StatusForbidden)
	for stream, event := tenant.Follow(t, "/api/v1/events"), (rig.Event{}); event.Name != "Synced"; {
		event = stream.Next()
		if event.Name == "Cluster" || event.Name == "closed" {
			t.Fatalf("a tenant's stream has %+v", event)
		}
	}
}

package placements

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

const storage = "accessModes: [ReadWriteOnce], storageClassName: ''"

// claim returns the manifest of a claim, and gives member 0 a volume that Kubernetes binds to it.
func (s *site) claim(name, annotations string) string {
	volume := fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: %[1]s-%[2]s}, spec: {%[3]s,
  capacity: {storage: 1Gi}, claimRef: {namespace: %[1]s, name: %[2]s}, nfs: {server: nas.invalid, path: /}}}`,
		s.namespace, name, storage)
	_, err := members[0].KubectlStdin("---\n"+volume, "apply", "-f", "-")
	rig.Must(s.t, err)
	return fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s, annotations: {%s}},
  spec: {%s, resources: {requests: {storage: 1Gi}}}}`, name, annotations, storage)
}

// webWith returns the field manifests, with the Deployment and further objects.
func webWith(manifests ...string) string {
	return "manifests: [" + strings.Join(append(manifests, rig.Manifest("web", v1, 1)), ", ") + "]"
}

// claimUID is empty if member 0 lacks the claim, or is deleting it.
func (s *site) claimUID(name string) types.UID {
	var claim corev1.PersistentVolumeClaim
	rig.Must(s.t, client.IgnoreNotFound(members[0].Kube.Get(s.t.Context(), s.key(name), &claim)))
	if claim.DeletionTimestamp != nil {
		return ""
	}
	return claim.UID
}

func (s *site) wantClaim(name string, uid types.UID) {
	s.t.Helper()
	if got := s.claimUID(name); got != uid {
		s.t.Fatalf("claim %s has the UID %q, not %q", name, got, uid)
	}
}

// awaitKept waits until member 0's binding lists exactly these names as kept.
func (s *site) awaitKept(want ...string) {
	s.t.Helper()
	rig.Eventually(s.t, "the kept objects", func() error {
		var names []string
		for _, object := range s.binding(0).Kept {
			names = append(names, object.Name)
		}
		slices.Sort(names)
		if !slices.Equal(names, want) {
			return fmt.Errorf("they are %q, not %q", names, want)
		}
		return nil
	})
}

func TestAClaimThatLeavesTheManifestsIsKeptAndCanComeBack(t *testing.T) {
	s := newSite(t, 0)
	data, scratch := s.claim("data", ""), s.claim("scratch", "tidegate.dev/on-removal: Delete")
	const notes = "{apiVersion: v1, kind: ConfigMap, " +
		"metadata: {name: notes, annotations: {tidegate.dev/on-removal: Keep}}}"
	s.land(webWith(data, scratch, notes))
	uid := s.claimUID("data")

	s.land(webWith())
	s.wantClaim("data", uid)
	s.wantClaim("scratch", "")
	s.awaitKept("data", "notes")
	rig.WantWords(t, s.command("placement bindings web"), "PersistentVolumeClaim/data")
	query := `{placement(namespace: "` + s.namespace + `", name: "web") {bindings {nodes {kept {kind name}}}}}`
	rig.WantWords(t, s.api.GraphQL(query, nil).String(), `{"kind":"PersistentVolumeClaim","name":"data"}`)

	s.land(webWith(data))
	s.wantClaim("data", uid)
	s.awaitKept("notes")

	s.land(webWith())
	_, err := members[0].Kubectl("delete", "configmap/notes", "--namespace", s.namespace)
	rig.Must(t, err)
	s.awaitKept("data")
	var view store.UnregisteredCluster
	s.unregister(0).Decode(t, &view)
	if !slices.ContainsFunc(view.LeftBehind, func(left store.LeftObject) bool { return left.Name == "data" }) {
		t.Errorf("the cluster is said to keep only %+v", view.LeftBehind)
	}
}

func TestAClaimOutlivesItsClustersTurnAndItsPlacement(t *testing.T) {
	s := newSite(t, 0)
	manifests := webWith(s.claim("data", ""))
	in := func(clusters int) string { return fmt.Sprintf("{%s, numberOfClusters: %d}", manifests, clusters) }
	s.land(in(1))
	uid := s.claimUID("data")

	s.land(in(0))
	s.want("", "", "")
	s.wantClaim("data", uid)
	s.awaitKept("data")
	s.land(in(1))
	s.want(v1, "", "")
	s.awaitKept()

	s.api.Do(http.MethodDelete, s.path, nil).Want(t, http.StatusOK)
	s.awaitGone()
	s.want("", "", "")
	s.wantClaim("data", uid)
	rig.Eventually(t, "the event", func() error {
		events, err := s.Kubectl("get", "events", "--namespace", s.namespace, "--field-selector=reason=LeftBehind")
		if !strings.Contains(events, "PersistentVolumeClaim data") {
			return fmt.Errorf("kubectl says %s, %w", events, err)
		}
		return nil
	})

	// A new placement of the same name knows the claim. Its binding goes once there is nothing left to list.
	s.land(in(1))
	s.wantClaim("data", uid)
	s.land(in(0))
	_, err := members[0].Kubectl("delete", "pvc/data", "--namespace", s.namespace)
	rig.Must(t, err)
	rig.Eventually(t, "the binding to go", func() error {
		if b := s.binding(0); b.Cluster != "" {
			return fmt.Errorf("it is %+v", b)
		}
		return nil
	})
}

func TestACustomResourceThatOwnsAClaimIsKept(t *testing.T) {
	s := newSite(t, 0)
	s.inMember(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
  metadata: {name: databases.example.com},
  spec: {group: example.com, scope: Namespaced, names: {kind: Database, plural: databases},
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`)
	database := func(name string) string {
		return "{apiVersion: example.com/v1, kind: Database, metadata: {name: " + name + "}}"
	}
	s.land(webWith(database("full"), database("empty")))

	// An operator would make this claim.
	owner := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "example.com/v1", Kind: "Database"}}
	rig.Must(t, members[0].Kube.Get(t.Context(), s.key("full"), owner))
	owned := fmt.Sprintf("ownerReferences: [{apiVersion: example.com/v1, kind: Database, name: full, uid: %q}]",
		owner.UID)
	claim := strings.Replace(s.claim("full-0", ""), "annotations: {}", owned, 1)
	_, err := members[0].KubectlStdin("---\n"+claim, "apply", "--namespace", s.namespace, "-f", "-")
	rig.Must(t, err)

	s.land(webWith())
	left, err := members[0].Kubectl("get", "databases", "--namespace", s.namespace, "-o", "jsonpath={..metadata.name}")
	if err != nil || left != "full" {
		t.Fatalf("the member has the databases %q, %v", left, err)
	}
	s.awaitKept("full")
}

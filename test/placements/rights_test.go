package placements

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"tidegate.dev/tidegate/test/internal/rig"
)

// registerWithRights registers member 0 with a ServiceAccount that has only these RBAC rules, in the site's namespace.
func (s *site) registerWithRights(rules string) {
	_, err := members[0].KubectlStdin(fmt.Sprintf(`---
{apiVersion: v1, kind: Namespace, metadata: {name: %[1]s}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: %[1]s, name: hub}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {namespace: %[1]s, name: hub}, rules: [%[2]s]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {namespace: %[1]s, name: hub},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: hub},
  subjects: [{kind: ServiceAccount, namespace: %[1]s, name: hub}]}`, s.namespace, rules), "apply", "-f", "-")
	rig.Must(s.t, err)
	token, err := members[0].Kubectl("create", "token", "hub", "--namespace", s.namespace)
	rig.Must(s.t, err)
	s.registerEdited(func(a access) { *a.user = clientcmdapi.AuthInfo{Token: strings.TrimSpace(token)} })
}

func TestACustomResourceIsKeptIfItsClaimsCannotBeListed(t *testing.T) {
	s := newSite(t)
	s.inMember(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
  metadata: {name: queues.example.com},
  spec: {group: example.com, scope: Namespaced, names: {kind: Queue, plural: queues},
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`)
	s.registerWithRights(`{apiGroups: ["", apps, example.com], resources: [configmaps, deployments, queues],
  verbs: [get, list, watch, create, patch, delete]}`)
	s.land(webWith(
		"{apiVersion: example.com/v1, kind: Queue, metadata: {name: orders}}",
		"{apiVersion: example.com/v1, kind: Queue, "+
			"metadata: {name: scratch, annotations: {tidegate.dev/on-removal: Delete}}}",
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}",
	))

	// An operator would make this claim.
	owner := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "example.com/v1", Kind: "Queue"}}
	rig.Must(t, members[0].Kube.Get(t.Context(), s.key("orders"), owner))
	owned := fmt.Sprintf("ownerReferences: [{apiVersion: example.com/v1, kind: Queue, name: orders, uid: %q}]",
		owner.UID)
	claim := strings.Replace(s.claim("orders-0", ""), "annotations: {}", owned, 1)
	_, err := members[0].KubectlStdin("---\n"+claim, "apply", "--namespace", s.namespace, "-f", "-")
	rig.Must(t, err)
	uid := s.claimUID("orders-0")

	s.land(webWith())
	left, err := members[0].Kubectl("get", "queues,configmaps", "--namespace", s.namespace,
		"--selector", "tidegate.dev/placement=web", "-o", "jsonpath={.items[*].metadata.name}")
	if err != nil || left != "orders" {
		t.Fatalf("the member has %q, %v; want only the queue orders", left, err)
	}
	s.wantClaim("orders-0", uid)
	s.awaitKept("orders")
	const why = "may not list PersistentVolumeClaims"
	rig.WantWords(t, s.awaitBinding(0, "Available").Message, "Queue orders", why)

	s.land("{" + webWith() + ", numberOfClusters: 0}")
	rig.WantWords(t, s.awaitBinding(0, "Withdrawn").Message, "Queue orders", why)
}

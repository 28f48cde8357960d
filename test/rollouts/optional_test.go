package rollouts

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

// cloneSetCRD has one version, as releases of OpenKruise do, and takes any fields. No controller comes with it.
const cloneSetCRD = `---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: clonesets.apps.kruise.io},
 spec: {
  group: apps.kruise.io, scope: Namespaced, names: {kind: CloneSet, plural: clonesets},
  versions: [{name: v1alpha1, served: true, storage: true, subresources: {status: {}},
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`

// cloneSetWith has fields that Tidegate does not know, at each level that it writes to.
func cloneSetWith(container string) string {
	return `---
{apiVersion: apps.kruise.io/v1alpha1, kind: CloneSet, metadata: {name: web}, spec: {
  replicas: 4, selector: {matchLabels: {app: web}}, future: 1, updateStrategy: {future: 2},
  template: {metadata: {labels: {app: web}},
    spec: {future: 3, containers: [{name: app, future: 4, ` + container + `}]}}}}`
}

// cloneSetSite stands in for OpenKruise where a test needs it to.
type cloneSetSite struct{ *site }

func (s cloneSetSite) kubectl(stdin string, args ...string) string {
	s.t.Helper()
	output, err := s.KubectlStdin(stdin, append([]string{"--namespace", s.namespace}, args...)...)
	rig.Must(s.t, err)
	return output
}

func (s cloneSetSite) get(path string) string {
	s.t.Helper()
	return s.kubectl("", "get", "clonesets.apps.kruise.io/web", "--output", "jsonpath="+path)
}

func (s cloneSetSite) await(path, want string) {
	s.t.Helper()
	rig.Eventually(s.t, path, func() error {
		if got := s.get(path); got != want {
			return fmt.Errorf("it is %q, and not %q", got, want)
		}
		return nil
	})
}

// observe reports that the spec has been seen, and names the revision of its template.
func (s cloneSetSite) observe(revision string) {
	s.t.Helper()
	const format = `{"status": {"observedGeneration": %s, "currentRevision": "web-one", "updateRevision": "web-%s"}}`
	s.kubectl("", "patch", "clonesets.apps.kruise.io/web", "--subresource=status", "--type=merge",
		"--patch", fmt.Sprintf(format, s.get("{.metadata.generation}"), revision))
}

func (s cloneSetSite) wantWorkloads(n int) {
	s.t.Helper()
	var page store.Page[store.Workload]
	reply := s.api.Do(http.MethodGet, "/api/v1/namespaces/"+s.namespace+"/workloads", nil)
	reply.Want(s.t, http.StatusOK)
	reply.Decode(s.t, &page)
	if len(page.Items) != n {
		s.t.Errorf("the workloads are %+v", page.Items)
	}
	s.server.AwaitMetrics(s.t, "tidegate_cache_trusted 1")
}

// addDefaults does to a container what OpenKruise's webhook does.
func addDefaults(set *unstructured.Unstructured) {
	containers, _, _ := unstructured.NestedFieldNoCopy(set.Object, "spec", "template", "spec", "containers")
	container := containers.([]any)[0].(map[string]any)
	container["imagePullPolicy"] = "IfNotPresent"
	if container["resources"] == nil {
		container["resources"] = map[string]any{}
	}
}

func TestOpenKruisesCRDComesAndGoes(t *testing.T) {
	s := cloneSetSite{ownSite(t)}
	const request = `{target: {kind: CloneSet, name: web}, images: {app: "web:v2"},
  batches: [{replicas: 1, pause: true}]}`
	const cause = "does not have the CustomResourceDefinition clonesets.apps.kruise.io"
	wantAbsent := func() {
		t.Helper()
		s.wantWorkloads(0)
		reply := s.api.Do(http.MethodPost, rig.RolloutsPath(s.namespace), request, "Content-Type", "application/yaml")
		rig.WantWords(t, reply.String(), "422", cause)
	}
	wantAbsent()
	s.kubectl(`---
{apiVersion: tidegate.dev/v1alpha1, kind: Rollout, metadata: {name: early},
 spec: {target: {kind: CloneSet, name: web}, images: {app: "web:v2"},
  batches: [{replicas: 100%}]}}`, "create", "-f", "-")
	rig.WantWords(t, s.api.Rollout(t, s.namespace, "early").Await(store.PhaseFailed, "TargetNotFound").Message, cause)

	s.kubectl(cloneSetCRD, "create", "-f", "-")
	s.kubectl("", "wait", "crd/clonesets.apps.kruise.io", "--for=condition=Established")
	// This one comes after Tidegate's webhook, and OpenKruise's own before it.
	s.Mutate(t, s.namespace, rig.Webhook{
		Name:       "zdefaults",
		Resources:  []string{"clonesets"},
		Operations: []admissionv1.OperationType{admissionv1.Create, admissionv1.Update},
		Edit:       addDefaults,
	})
	const limited = `image: "web:v1", resources: {limits: {cpu: "1"}}`
	s.kubectl(cloneSetWith(limited), "create", "-f", "-")
	s.observe("one")
	s.wantWorkloads(1)
	before := s.get("{.spec}")

	const pace = "{.spec.updateStrategy.partition} {.spec.updateStrategy.paused} " +
		"{.spec.template.spec.containers[0].image}"
	const unknown = "{.spec.future} {.spec.updateStrategy.future} {.spec.template.spec.future} " +
		"{.spec.template.spec.containers[0].future}"
	rollout := s.api.Start(t, s.namespace, request)
	s.await(pace, "100% true web:v2")
	s.observe("two")
	s.await(pace, "75%  web:v2")
	s.await(unknown, "1 2 3 4")
	s.kind = "CloneSet"
	s.release()
	rollout.Await(store.PhaseFailed, "TargetChanged")
	s.await("{.spec}", before)

	s.observe("one")
	s.ApplyPolicy(
		t,
		s.namespace,
		"gates",
		"{selector: {}, onTemplateChange: Rollout, plan: {batches: [{replicas: 1}]}}",
	)
	s.kubectl(cloneSetWith(limited), "replace", "-f", "-")
	s.await("{.spec}{.metadata.labels}", before)
	s.kubectl(cloneSetWith(`image: "web:v3"`), "replace", "-f", "-")
	holder := s.Holder(t, s.namespace, "clonesets.apps.kruise.io/web")
	s.kubectl(cloneSetWith(`image: "web:v3"`), "replace", "-f", "-")
	s.await(pace, "100% true web:v3")
	s.await(unknown, "1 2 3 4")
	s.await(`{.metadata.annotations.tidegate\.dev/held-by}`, holder)
	s.observe("three")
	rollout = s.api.Rollout(t, s.namespace, holder)
	rollout.Await(store.PhaseRolling, "ReplacingPods")

	s.kubectl(cloneSetCRD, "delete", "-f", "-")
	rollout.Await(store.PhaseFailed, "TargetDeleted")
	wantAbsent()
	for line := range strings.Lines(s.server.Log()) {
		if strings.Contains(line, "level=ERROR") {
			t.Errorf("the server has logged %s", line)
		}
	}
}

package placement

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

const web = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web},
  spec: {replicas: 2, template: {spec: {containers: [{name: app, image: "web:v1"}],
    volumes: [{name: tmp, emptyDir: {}}]}}}}`

func specOf(t *testing.T, text string) *v1alpha1.PlacementSpec {
	t.Helper()
	var spec v1alpha1.PlacementSpec
	if err := yaml.UnmarshalStrict([]byte(text), &spec); err != nil {
		t.Fatal(err)
	}
	return &spec
}

func patchedWeb(operations string) string {
	override := "{target: {kind: Deployment, name: web}, patch: [" + operations + "]}"
	return "{manifests: [" + web + "], overrides: [" + override + "]}"
}

// Bindings store the hash, so another one would move every placement after an upgrade.
func TestARevisionsHashIsFixed(t *testing.T) {
	hash := func(text string) string { return NewRevision(&specOf(t, text).PlacementContent).Hash }
	text := patchedWeb("{op: replace, path: /spec/replicas, value: 5}")
	if got := hash(text); got != "c148192d1ece09b6" {
		t.Errorf("the hash is %s", got)
	}
	const serversFields = `status: {replicas: 2}, metadata: {uid: x, name: web, resourceVersion: "7"}`
	exported := strings.Replace(text, "metadata: {name: web}", serversFields, 1)
	if hash(exported) != hash(text) {
		t.Error("what a server adds changes the hash")
	}
	if hash(strings.Replace(text, ", emptyDir: {}", "", 1)) == hash(text) {
		t.Error("an empty value does not count")
	}
}

func TestRenderRefusesWithTheCause(t *testing.T) {
	copies := strings.Repeat("{op: copy, from: /spec, path: /spec/template/spec/volumes/-},", 30)
	for want, operations := range map[string]string{
		"/spec/nothing/here":                              "{op: replace, path: /spec/nothing/here, value: 1}",
		"cannot change apiVersion, kind or metadata.name": "{op: replace, path: /metadata, value: {name: other}}",

		"metadata.namespace must be shop": "{op: replace, path: /metadata, value: {name: web, namespace: bank}}",
		"must be strings":                 "{op: add, path: /metadata/labels, value: {a: 1}}",
		"exceeding the limit":             copies,
	} {
		objects, err := NewRevision(&specOf(t, patchedWeb(operations)).PlacementContent).Render("shop", []int32{0})
		if objects != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s gives %d objects and %v", operations, len(objects), err)
		}
	}
}

func TestRenderPutsWorkloadsLast(t *testing.T) {
	spec := specOf(t, "manifests: ["+web+", {apiVersion: v1, kind: ConfigMap, metadata: {name: web}}]")
	objects, err := NewRevision(&spec.PlacementContent).Render("shop", nil)
	if err != nil || objects[0].GetKind() != "ConfigMap" || objects[1].GetNamespace() != "shop" {
		t.Errorf("got %v, %v", objects, err)
	}
}

func TestImagesAreFoundInEveryWorkloadButAJob(t *testing.T) {
	content := &specOf(t, "manifests: ["+web+`, {apiVersion: batch/v1, kind: CronJob, metadata: {name: mail},
  spec: {jobTemplate: {spec: {template: {spec: {initContainers: [{name: init, image: a}],
    containers: [{name: app, image: b}]}}}}}},
  {apiVersion: batch/v1, kind: Job, metadata: {name: migrate},
    spec: {template: {spec: {containers: [{name: app, image: d}]}}}}]`).PlacementContent
	want := map[string]string{"Deployment/web/app": "web:v1", "CronJob/mail/init": "a", "CronJob/mail/app": "c"}
	if diff := cmp.Diff(want, Images(WithImages(content, map[string]string{"CronJob/mail/app": "c"}))); diff != "" {
		t.Error(diff)
	}
}

func TestAJobThatWouldRunForEverIsRefused(t *testing.T) {
	const job = "{apiVersion: batch/v1, kind: Job, metadata: {name: migrate}, spec: {ttlSecondsAfterFinished: 0}}"
	errs := Validate(specOf(t, "manifests: ["+job+"]"), "shop")
	if len(errs) != 1 || !strings.Contains(errs[0].Error(), "ttlSecondsAfterFinished") {
		t.Errorf("got %v", errs)
	}
}

func TestTheOrderOfClusters(t *testing.T) {
	places := []string{"", "canary", "10", "all", "9"}
	slices.SortFunc(places, compareOrder)
	if diff := cmp.Diff([]string{"9", "10", "all", "canary", ""}, places); diff != "" {
		t.Error(diff)
	}
}

// Package kinds holds everything that has to spell out the kinds of target against the table in internal/kind.
// Its tests need no cluster, and say what a new row of the table still lacks.
package kinds

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-chi/chi/v5"
	"github.com/google/go-cmp/cmp"
	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"tidegate.dev/tidegate/internal/kind"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/server/rest"
	"tidegate.dev/tidegate/store"
)

const repository = "../../../"

func TestTheRolloutCRDTakesEveryKind(t *testing.T) {
	target := specOf(t, "rollouts").Properties["target"]
	var names []string
	for _, value := range target.Properties["kind"].Enum {
		names = append(names, strings.Trim(string(value.Raw), `"`))
	}
	wantSame(t, "the enum of spec.target.kind", names, kind.Names(nil))
}

func TestTheGraphQLSchemaHasEveryKind(t *testing.T) {
	schema, err := gqlparser.LoadSchema(&ast.Source{Input: string(read(t, "schema.graphqls"))})
	must(t, err)
	var names []string
	for _, value := range schema.Types["TargetKind"].EnumValues {
		names = append(names, value.Name)
	}
	wantSame(t, "the enum TargetKind", names, kind.Names(nil))
}

func TestEveryKindHasItsConstants(t *testing.T) {
	wantSame(t, "the constants of store", []store.TargetKind{
		store.KindDeployment, store.KindStatefulSet, store.KindSidecarSet, store.KindPlacement,
		store.KindDaemonSet, store.KindCloneSet,
	}, kind.Names(nil))
	wantSame(t, "the constants of v1alpha1", []v1alpha1.TargetKind{
		v1alpha1.KindDeployment, v1alpha1.KindStatefulSet, v1alpha1.KindSidecarSet, v1alpha1.KindPlacement,
		v1alpha1.KindDaemonSet, v1alpha1.KindCloneSet,
	}, kind.Names(nil))
}

func TestTheRESTDocumentHasEveryKind(t *testing.T) {
	const namespaced = "/api/v1/namespaces/{namespace}/"
	document := rest.Mount(chi.NewRouter(), func(next http.Handler) http.Handler { return next }, nil, "0")
	schemas := document.Components.Schemas.Map()
	workloads := kind.Names(kind.IsWorkload)
	wantSame(t, "Target.kind", enumOf(schemas["Target"].Properties["kind"]), kind.Names(nil))
	wantSame(t, "Workload.kind", enumOf(schemas["Workload"].Properties["kind"]), workloads)

	parameters := document.Paths[namespaced+"workloads/{name}"].Get.Parameters
	i := slices.IndexFunc(parameters, func(parameter *huma.Param) bool { return parameter.Name == "kind" })
	wantSame(t, "the parameter kind of getWorkload", enumOf(parameters[i].Schema), workloads)

	// The CLI reads a target that is not a workload from the route of its resource.
	for _, k := range kind.All() {
		if path := namespaced + k.Resource + "/{name}"; !k.Workload && document.Paths[path] == nil {
			t.Errorf("%s has no route %s", k.Name, path)
		}
	}
}

func enumOf(schema *huma.Schema) []string {
	var names []string
	for _, value := range schema.Enum {
		name, _ := value.(string)
		names = append(names, name)
	}
	return names
}

// specOf returns the schema of the spec of one of Tidegate's own resources.
func specOf(t *testing.T, resource string) apiextensionsv1.JSONSchemaProps {
	path := "deploy/crds/tidegate.dev_" + resource + ".yaml"
	name := resource + ".tidegate.dev"
	crd := object[apiextensionsv1.CustomResourceDefinition](t, path, "CustomResourceDefinition", name)
	return crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"]
}

// wantSame compares two lists of names, in any order.
func wantSame[Name ~string](t *testing.T, what string, got []Name, table []string) {
	t.Helper()
	var names []string
	for _, name := range got {
		names = append(names, string(name))
	}
	slices.Sort(names)
	if diff := cmp.Diff(slices.Sorted(slices.Values(table)), names); diff != "" {
		t.Errorf("%s and the table of kinds differ (-only in the table):\n%s", what, diff)
	}
}

func read(t *testing.T, path string) []byte {
	text, err := os.ReadFile(repository + path)
	must(t, err)
	return text
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

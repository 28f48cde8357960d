package rest

import (
	_ "embed"
	"encoding/json"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
)

// examplesText has the examples of bodies, by operation and title. Readers list them in the order of their titles.
//
//go:embed examples.json
var examplesText []byte

// exampleNames has the name of one of the demo's objects for each collection in a path.
var exampleNames = map[string]string{
	"namespaces":      "shop",
	"workloads":       "web",
	"pods":            "cart-0",
	"rollouts":        "web-v2",
	"rolloutgroups":   "search-v2",
	"rolloutpolicies": "gated",
	"sidecarsets":     "log-agent",
	"standbypools":    "checkout",
	"clusters":        "eu-1",
	"placements":      "storefront",
}

// exampleMaps has a value for each field that is a map. Swagger UI would otherwise make up keys for it.
var exampleMaps = map[string]map[string]any{
	"images":            {"app": "shop/web:v2"},
	"previousImages":    {"app": "shop/web:v1"},
	"labels":            {"team": "shop"},
	"members":           {"search": "50%"},
	"nodeSelector":      {"zone": "b"},
	"patch":             {"spec": map[string]any{"terminationGracePeriodSeconds": 60}},
	"selector":          {"matchLabels": map[string]any{"release": "gated"}},
	"namespaceSelector": {"matchLabels": map[string]any{"env": "prod"}},
}

// addExamples gives the description of every route examples that fit the demo.
func (a *api) addExamples() {
	var bodies map[string]map[string]json.RawMessage
	if err := json.Unmarshal(examplesText, &bodies); err != nil {
		panic("examples.json: " + err.Error())
	}
	for _, op := range a.operations {
		addParameterExamples(op)
		if op.RequestBody != nil {
			op.RequestBody.Content["application/json"].Examples = asExamples(bodies[op.OperationID])
		}
		if object, readsSpec := strings.CutSuffix(op.Path, "/spec"); readsSpec {
			put := a.operations["PUT "+object]
			op.Responses["200"].Content["application/json"].Examples = asExamples(bodies[put.OperationID])
		}
	}
	for _, schema := range a.huma.OpenAPI().Components.Schemas.Map() {
		addMapExamples(schema)
	}
}

func asExamples(bodies map[string]json.RawMessage) map[string]*huma.Example {
	examples := map[string]*huma.Example{}
	for title, body := range bodies {
		examples[title] = &huma.Example{Summary: title, Value: body}
	}
	return examples
}

func addParameterExamples(op *huma.Operation) {
	segments := strings.Split(op.Path, "/")
	for _, parameter := range op.Parameters {
		switch {
		case parameter.In == "path":
			collection := segments[slices.Index(segments, "{"+parameter.Name+"}")-1]
			parameter.Example = exampleNames[collection]
		case parameter.Name == "dryRun":
			// Swagger UI fills its form with the examples, and a real cluster may have objects of these names.
			parameter.Example = true
		}
	}
}

func addMapExamples(schema *huma.Schema) {
	for name, field := range schema.Properties {
		if example, known := exampleMaps[name]; known && field.Type == huma.TypeObject {
			field.Examples = []any{example}
		}
	}
}

package operations

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

// operation is the part of an OpenAPI operation from which Swagger UI fills its form.
type operation struct {
	method, path string

	OperationID string
	Parameters  []struct {
		Name, In string
		Example  any
	}
	RequestBody *struct {
		Content map[string]struct {
			Examples map[string]struct{ Value json.RawMessage }
		}
	}
	Responses map[string]any
}

// reference sends the examples of the served OpenAPI document.
type reference struct {
	t          *testing.T
	api        *rig.Client
	operations map[string]operation
	tried      map[string]bool
}

// tryTheReference sends every example to the demo, each write as a dry run. It leaves the workloads as it found them.
func tryTheReference(t *testing.T, d *demo) {
	r := readReference(t, d.api(t))
	r.try("putCluster", "putPlacement")
	// This demo has no members, so its own cluster stands in, and admits no namespace that has a placement.
	d.run(t, `bin/tidegate cluster register eu-1 --member-kubeconfig "$KUBECONFIG" --allow-namespace none`)
	r.store("putPlacement")
	r.tryALifeOf("Rollout", "resizeBatches", "listRolloutPods")
	r.tryALifeOf("RolloutGroup", "resizeGroupBatches")
	for id := range r.operations {
		// A stream has no end to wait for, and its one parameter is the namespace.
		if !r.tried[id] && !strings.HasPrefix(id, "stream") {
			r.try(id)
		}
	}
}

func readReference(t *testing.T, api *rig.Client) *reference {
	var document struct {
		Paths      map[string]map[string]operation
		Components struct {
			Schemas map[string]struct {
				Properties map[string]struct {
					AdditionalProperties any
					Examples             []any
				}
			}
		}
	}
	api.Do(http.MethodGet, "/openapi.json", nil).Decode(t, &document)
	for name, schema := range document.Components.Schemas {
		for field, property := range schema.Properties {
			if _, isMap := property.AdditionalProperties.(map[string]any); isMap && property.Examples == nil {
				t.Errorf("the map %s.%s has no example, so Swagger UI makes up its keys", name, field)
			}
		}
	}
	r := &reference{t: t, api: api, operations: map[string]operation{}, tried: map[string]bool{}}
	for path, methods := range document.Paths {
		for method, op := range methods {
			op.method, op.path = strings.ToUpper(method), path
			r.operations[op.OperationID] = op
		}
	}
	return r
}

// tryALifeOf brings the example of a kind into each state that one of its commands needs.
func (r *reference) tryALifeOf(kind string, alsoAtAGate ...string) {
	r.try("create" + kind)
	r.store("create" + kind)
	object := r.address("get" + kind)
	r.await(object, store.PhasePaused)
	r.try("get"+kind, "pause"+kind, "resume"+kind, "promote"+kind, "abort"+kind, "delete"+kind)
	r.try(alsoAtAGate...)

	r.store("promote" + kind)
	r.await(object, store.PhaseSucceeded)
	r.try("undo" + kind)
	var undo struct{ Name string }
	r.store("undo"+kind).Decode(r.t, &undo)
	r.await(r.address("create"+kind)+"/"+undo.Name, store.PhaseSucceeded)
	r.remove(object)

	var failing map[string]any
	broken := bytes.ReplaceAll(r.bodies("create" + kind)[0], []byte(":v2"), []byte(":v2-pull-error"))
	rig.Must(r.t, json.Unmarshal(broken, &failing))
	failing["progressDeadlineSeconds"] = 3
	failing["onFailure"] = "Pause"
	r.sendTo("create"+kind, r.address("create"+kind), failing)
	r.await(object, store.PhasePaused)
	r.try("retry" + kind)
	r.remove(object)
}

// try sends each example of the operations as Swagger UI would.
func (r *reference) try(ids ...string) {
	for _, id := range ids {
		op := r.operations[id]
		address := r.address(id)
		if op.method != http.MethodGet {
			address += "?dryRun=" + r.parameter(id, "dryRun")
			rig.Must(r.t, contains(address, "dryRun=true"))
		}
		for _, body := range r.bodies(id) {
			if op.method == http.MethodGet {
				rig.Eventually(r.t, id, func() error { return accepted(r.api.Do(op.method, address, nil)) })
			} else {
				r.sendTo(id, address, body)
			}
		}
		r.tried[id] = true
	}
}

// store sends the first example of an operation, and not as a dry run.
func (r *reference) store(id string) rig.Reply {
	return r.sendTo(id, r.address(id), r.bodies(id)[0])
}

// sendTo is send for an operation, whose description must have the reply's status.
func (r *reference) sendTo(id, address string, body any) rig.Reply {
	op := r.operations[id]
	reply := r.send(op.method, address, body)
	if op.Responses[strconv.Itoa(reply.Status)] == nil {
		r.t.Errorf("%s answers %d, which its description lacks", id, reply.Status)
	}
	return reply
}

func (r *reference) send(method, address string, body any) rig.Reply {
	reply := r.api.Do(method, address, body)
	if err := accepted(reply); err != nil {
		r.t.Fatalf("%s %s with %s: %v", method, address, body, err)
	}
	return reply
}

func accepted(reply rig.Reply) error {
	if reply.Status != http.StatusOK && reply.Status != http.StatusCreated {
		return fmt.Errorf("the reply is %s", reply)
	}
	return nil
}

// bodies returns an operation's examples in the order of their titles, or one empty body if it takes none.
func (r *reference) bodies(id string) (bodies [][]byte) {
	body := r.operations[id].RequestBody
	if body == nil {
		return [][]byte{nil}
	}
	examples := body.Content["application/json"].Examples
	if len(examples) == 0 {
		r.t.Fatalf("%s takes a body and has no example; add one to server/rest/examples.json", id)
	}
	for _, title := range slices.Sorted(maps.Keys(examples)) {
		bodies = append(bodies, examples[title].Value)
	}
	return bodies
}

// address returns an operation's path with the examples of its parameters.
func (r *reference) address(id string) string {
	op, exists := r.operations[id]
	if !exists {
		r.t.Fatalf("there is no operation %s", id)
	}
	for _, parameter := range op.Parameters {
		if parameter.In == "path" {
			op.path = strings.Replace(op.path, "{"+parameter.Name+"}", r.parameter(id, parameter.Name), 1)
		}
	}
	return op.path
}

func (r *reference) parameter(id, name string) string {
	for _, parameter := range r.operations[id].Parameters {
		if parameter.Name == name && parameter.Example != nil && parameter.Example != "" {
			return fmt.Sprint(parameter.Example)
		}
	}
	r.t.Fatalf("%s has no example of the parameter %s", id, name)
	return ""
}

func (r *reference) await(object string, phase store.Phase) {
	reply := r.send(http.MethodGet, object+"?timeout=80s&waitFor="+string(phase), nil)
	var view struct{ Phase store.Phase }
	reply.Decode(r.t, &view)
	if view.Phase != phase {
		r.t.Fatalf("%s is not %s: %s", object, phase, reply)
	}
}

func (r *reference) remove(object string) {
	r.send(http.MethodDelete, object, nil)
	rig.Eventually(r.t, "the deletion of "+object, func() error {
		return contains(r.api.Do(http.MethodGet, object, nil).String(), `"NOT_FOUND"`)
	})
}

package graph

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	"tidegate.dev/tidegate/internal/excerpt"
	"tidegate.dev/tidegate/server/service"
)

// FuzzOperation has no caller, so each resolver refuses once its arguments have been read, and needs no cluster.
func FuzzOperation(f *testing.F) {
	f.Add(`{viewer {subject} __type(name: "Rollout") {fields {name}}}`, `null`)
	f.Add(`query($n: Int! = 3) {rollouts(first: $n) {nodes {...f}}} fragment f on Rollout {pods {totalCount}}`,
		`{"n": 500}`)
	f.Add(`{rollout(namespace: "a", name: "r", waitFor: [Paused], timeoutSeconds: 1) {phase}}`, `{}`)
	f.Add(
		`mutation($in: CreateRolloutInput!, $dryRun: Boolean = false) `+
			`{createRollout(input: $in, dryRun: $dryRun) {name}}`,
		`{"dryRun": true, "in": {"namespace": "a", "target": {"kind": "Deployment", "name": "web"}, `+
			`"batches": [{"replicas": "50%"}]}}`,
	)
	f.Add(`mutation {putPlacement(namespace: "a", name: "p", spec: {manifests: [{a: 1.5, b: [null, 7]}]}) {name}}`,
		`{}`)
	f.Add(`mutation {putPlacement(namespace: "a", name: "p", spec: {a: 99999999999999999999, b: 1e999}) {name}}`, `{}`)
	f.Add(`subscription {rolloutChanged {name}}`, `{}`)
	handler := NewHandler(&service.Service{Options: service.Options{Log: slog.New(slog.DiscardHandler)}}, Sockets{})

	f.Fuzz(func(t *testing.T, query, variables string) {
		body, err := json.Marshal(map[string]any{"query": query, "variables": json.RawMessage(variables)})
		if err != nil {
			return // The router refuses what is not JSON.
		}
		request := httptest.NewRequest(http.MethodPost, "/graphql", bytes.NewReader(body))
		request.Header.Set("Content-Type", "application/json")
		response := httptest.NewRecorder()
		handler.ServeHTTP(response, request)

		var answer struct {
			Errors []struct {
				Message    string
				Extensions struct{ Code service.Code }
			}
		}
		if err := json.Unmarshal(response.Body.Bytes(), &answer); err != nil || len(answer.Errors) > maxErrors {
			t.Fatalf("the reply is %d %.500s", response.Code, response.Body)
		}
		for _, fault := range answer.Errors {
			// A panic would be UNAVAILABLE.
			code := fault.Extensions.Code
			if (code != service.Invalid && code != service.Unauthenticated) || len(fault.Message) > 3*excerpt.MaxBytes {
				t.Fatalf("the error is %s: %.500s", code, fault.Message)
			}
		}
	})
}

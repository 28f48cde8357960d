package rest

import (
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"

	"tidegate.dev/tidegate/internal/excerpt"
	"tidegate.dev/tidegate/server/auth"
	"tidegate.dev/tidegate/server/service"
)

// FuzzCreateRollout sends If-Match, so that the service answers each request that reaches it with a conflict, and
// needs no cluster.
func FuzzCreateRollout(f *testing.F) {
	const change = `"target": {"kind": "Deployment", "name": "web"}, "images": {"app": "web:v2"}`
	f.Add(`{`+change+`, "batches": [{"replicas": "50%", "bakeSeconds": "10"}]}`, "application/json", "dryRun=true")
	f.Add(`{`+change+`}, "batches": []}`, "application/x-www-form-urlencoded", "")
	f.Add(`{`+change+`}`, "", "dryRun=true%")
	f.Add("target: &t {kind: Deployment, name: web}\npatch: {<<: *t, a: 1}\nmaxSurge: 2.0\n", "application/yaml",
		"dryRun=1")
	f.Add("batches: [{replicas: 1, checks: [{name: a, prometheus: {query: up, min: 060}}]}]", "application/yaml",
		"a=b;dryRun")

	var attempt *service.Attempt
	admit := func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			attempt = service.AttemptOf(r.Context())
			caller := auth.Caller{Subject: "ada", Grants: auth.Grants{"shop": auth.Admin}}
			next.ServeHTTP(w, r.WithContext(auth.WithCaller(r.Context(), caller)))
		})
	}
	router := chi.NewRouter()
	Mount(router, admit, &service.Service{Options: service.Options{Log: slog.New(slog.DiscardHandler)}}, "0")

	f.Fuzz(func(t *testing.T, body, contentType, query string) {
		request := httptest.NewRequest(http.MethodPost, "/api/v1/namespaces/shop/rollouts", strings.NewReader(body))
		request.URL.RawQuery = query
		request.Header = http.Header{"Content-Type": {contentType}, "If-Match": {"1"}}
		response := httptest.NewRecorder()
		router.ServeHTTP(response, request)

		var problem Problem
		err := json.Unmarshal(response.Body.Bytes(), &problem)
		if err != nil || problem.Detail == "" || len(problem.Detail) > 3*excerpt.MaxBytes {
			t.Fatalf("the reply is %d %s", response.Code, response.Body)
		}
		if !slices.Contains([]service.Code{service.Invalid, service.TooLarge, service.Conflict}, problem.Code) {
			t.Fatalf("the problem is %+v", problem)
		}
		if problem.Code != service.Conflict {
			return
		}
		// The request has reached the service. It is a real write only if its query is empty, or says false.
		parameters, err := url.ParseQuery(query)
		saysFalse := slices.Contains([]string{"0", "f", "false"}, strings.ToLower(parameters.Get("dryRun")))
		if err != nil || len(parameters) > 1 || (!attempt.DryRun && len(parameters) > 0 && !saysFalse) {
			t.Fatalf("the query %q has passed", query)
		}
	})
}

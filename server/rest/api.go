// Package rest serves the service over REST. Handlers parse, call and respond.
package rest

import (
	"context"
	"net/http"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"
	"github.com/go-chi/chi/v5"

	"tidegate.dev/tidegate/server/service"
	"tidegate.dev/tidegate/store"
)

const (
	root       = "/api/v1"
	namespaced = root + "/namespaces/{namespace}"
)

type api struct {
	huma    huma.API
	service *service.Service
	// operations has the description of each method and pattern.
	operations map[string]*huma.Operation
}

// Mount adds the routes to a router, and returns their description. Admit checks the caller's token.
func Mount(router chi.Router, admit func(http.Handler) http.Handler, s *service.Service, version string) *huma.OpenAPI {
	config := huma.DefaultConfig("Tidegate", version)
	config.OpenAPIPath, config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", "", nil
	config.Formats = jsonFormats()
	// A misspelt dryRun must not start a real rollout.
	config.RejectUnknownQueryParameters = true
	config.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[store.IntOrPercent](), reflect.TypeFor[intOrPercent]())
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{
		"token": {Type: "http", Scheme: "bearer", BearerFormat: "JWT"},
	}
	config.Security = []map[string][]string{{"token": {}}}

	config.Info.Description = "Rollouts in batches, their groups and policies, sidecar sets, standby pools and " +
		"placements. Bodies are JSON or YAML. The examples fit the cluster of `make demo`. " +
		"Each write's example is a dry run: set dryRun to false to store it."

	a := &api{service: s, operations: map[string]*huma.Operation{}}
	a.huma = humachi.New(router.With(a.audit, admit, a.checkRole, checkQuery, a.asJSON), config)
	document := a.huma.OpenAPI()
	document.OnAddOperation = append(document.OnAddOperation, func(_ *huma.OpenAPI, op *huma.Operation) {
		a.operations[op.Method+" "+op.Path] = op
	})
	a.directory()
	a.events()
	a.rollouts()
	a.groups()
	a.history()
	a.policies()
	a.sidecars()
	a.pools()
	a.clusters()
	a.placements()
	a.addExamples()
	return document
}

func (a *api) operationOf(r *http.Request) *huma.Operation {
	return a.operations[r.Method+" "+chi.RouteContext(r.Context()).RoutePattern()]
}

// reply is a response, in the shape that huma expects.
type reply[T any] struct {
	Status int
	ETag   string `header:"ETag" doc:"For one object, its resourceVersion in quotes."`
	Stale  string `header:"Tidegate-Stale-Since" doc:"Sent only while Kubernetes is down, with the time from which the answer may be out of date."`
	Body   T
}

// route registers one operation, and gives it what all share: a timeout, errors as problems, and the headers of reply.
func route[In, Out any](a *api, op huma.Operation, handle func(context.Context, *In) (reply[Out], error)) {
	// asJSON has applied the limit already. huma's own is one more, because it refuses a body of exactly that size.
	op.MaxBodyBytes = MaxBodyBytes + 1
	huma.Register(a.huma, op, func(ctx context.Context, input *In) (*reply[Out], error) {
		timeout := service.Timeout
		if waiting, ok := any(input).(*getRolloutRequest); ok {
			timeout += waiting.wait
		}
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		staleSince := func() (never time.Time) { return never }
		if op.Method == http.MethodGet {
			ctx, staleSince = service.AllowStale(ctx)
		}
		response, err := handle(ctx, input)
		if err != nil {
			return nil, a.problem(ctx, err)
		}
		if since := staleSince(); !since.IsZero() {
			response.Stale = since.Format(time.RFC3339)
		}
		if view, ok := any(response.Body).(interface{ Version() string }); ok && view.Version() != "" {
			response.ETag = `"` + view.Version() + `"`
		}
		return &response, nil
	})
}

// routeCreating is route for a handler that answers with createdOrOK. Its description has both statuses.
func routeCreating[In, Out any](a *api, op huma.Operation, handle func(context.Context, *In) (reply[Out], error)) {
	route(a, op, handle)
	responses := a.operations[op.Method+" "+op.Path].Responses
	created := *responses["200"]
	created.Description = http.StatusText(http.StatusCreated)
	responses["201"] = &created
}

func (a *api) problem(ctx context.Context, err error) *Problem {
	return ProblemOf(a.service.Explain(ctx, err))
}

func ok[T any](body T, err error) (reply[T], error) {
	return reply[T]{Status: http.StatusOK, Body: body}, err
}

// createdOrOK answers 201 if the write made a new object, and 200 if it changed or found one.
func createdOrOK[T any](body T, created bool, err error) (reply[T], error) {
	if created {
		return reply[T]{Status: http.StatusCreated, Body: body}, err
	}
	return ok(body, err)
}

// operationsTagged returns a constructor for the descriptions of the operations in one section of the document.
func operationsTagged(tag string) func(id, method, path, summary string) huma.Operation {
	return func(id, method, path, summary string) huma.Operation {
		return huma.Operation{
			OperationID:   id,
			Method:        method,
			Path:          path,
			Summary:       summary,
			Tags:          []string{tag},
			DefaultStatus: http.StatusOK,
		}
	}
}

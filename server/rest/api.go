// Package rest serves the service over REST. Handlers parse, call and respond.
package rest

import (
	"context"
	"net/http"
	"reflect"
	"strings"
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
	// A misspelt dryRun must not start a real rollout.
	config.RejectUnknownQueryParameters = true
	config.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[store.IntOrPercent](), reflect.TypeFor[intOrPercent]())
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{
		"token": {Type: "http", Scheme: "bearer", BearerFormat: "JWT"},
	}
	config.Security = []map[string][]string{{"token": {}}}

	config.Info.Description = "Rollouts in batches, sidecar sets, standby pools and placements. Bodies are JSON or YAML."

	a := &api{service: s, operations: map[string]*huma.Operation{}}
	a.huma = humachi.New(router.With(a.audit, admit, a.checkRole, checkQuery, a.asJSON), config)
	a.huma.OpenAPI().OnAddOperation = append(
		a.huma.OpenAPI().OnAddOperation,
		func(_ *huma.OpenAPI, op *huma.Operation) { a.operations[op.Method+" "+op.Path] = op },
	)
	a.directory()
	a.events()
	a.rollouts()
	a.sidecars()
	a.pools()
	a.clusters()
	a.placements()
	return a.huma.OpenAPI()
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

// route registers one operation.
func route[In, Out any](a *api, op huma.Operation, handle func(context.Context, *In) (reply[Out], error)) {
	// asJSON has applied the limit, and huma refuses a body that only reaches its own.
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

func (a *api) problem(ctx context.Context, err error) *Problem {
	return ProblemOf(a.service.Explain(ctx, err))
}

func ok[T any](body T, err error) (reply[T], error) {
	return reply[T]{Status: http.StatusOK, Body: body}, err
}

func made[T any](body T, created bool, err error) (reply[T], error) {
	if created {
		return reply[T]{Status: http.StatusCreated, Body: body}, err
	}
	return ok(body, err)
}

func tagged(tag string) func(id, method, path, summary string) huma.Operation {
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

// intOrPercent stands in for store.IntOrPercent in the schema.
type intOrPercent string

func (intOrPercent) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{OneOf: []*huma.Schema{
		{Type: huma.TypeInteger, Minimum: new(-2e9), Maximum: new(2e9)},
		{Type: huma.TypeString, Pattern: `^-?[0-9]{1,9} ?%?$`},
	}}
}

// The parameters that routes share. huma reads only exported fields, so embedded types are exported too.
type (
	// InNamespace names a namespace.
	InNamespace struct {
		Namespace string `path:"namespace" doc:"The namespace."`
	}
	// Named names an object.
	Named struct {
		InNamespace
		Name string `path:"name" doc:"The object's name."`
	}
	// Paged selects a page.
	Paged struct {
		Limit int    `query:"limit" default:"100" minimum:"1" maximum:"500" doc:"The most items to return."`
		After string `query:"after" doc:"The next of the page before."`
	}
	// Writing is part of every write.
	Writing struct {
		DryRun  bool   `query:"dryRun" doc:"Check the request and show its result, but store nothing."`
		IfMatch string `header:"If-Match" doc:"An ETag. The write is a conflict if the object has changed since."`
	}

	namespacePage struct {
		InNamespace
		Paged
	}
	podsRequest struct {
		Named
		Paged
	}
	deleteRequest struct {
		Named
		Writing
	}
)

// Resolve is for huma, which would take an empty value for false.
func (w *Writing) Resolve(ctx huma.Context) []error {
	address := ctx.URL()
	if values, sent := address.Query()["dryRun"]; sent && (len(values) > 1 || values[0] == "") {
		return []error{
			&huma.ErrorDetail{Location: "query.dryRun", Message: "give it once, as dryRun=true or dryRun=false"},
		}
	}
	// A script's variable that is not set must not make the write unconditional.
	if r, _ := humachi.Unwrap(ctx); r.Header["If-Match"] != nil && w.IfMatch == "" {
		return []error{
			&huma.ErrorDetail{Location: "header.If-Match", Message: "it is empty; send an ETag, or leave it out"},
		}
	}
	return nil
}

func (n *Named) ref() service.Ref { return service.Ref{Namespace: n.Namespace, Name: n.Name} }

// write takes an ETag that a proxy has made weak, or a shell has stripped of its quotes.
func (w *Writing) write() service.Write {
	write := service.Write{DryRun: w.DryRun}
	if w.IfMatch != "" {
		for tag := range strings.SplitSeq(w.IfMatch, ",") {
			write.Versions = append(write.Versions, strings.Trim(strings.TrimPrefix(strings.TrimSpace(tag), "W/"), `"`))
		}
	}
	return write
}

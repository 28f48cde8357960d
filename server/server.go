// Package server routes HTTP: probes and the API's description for anyone, REST and GraphQL for the
// bearer of a token.
package server

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
	"github.com/rs/cors"

	"tidegate.dev/tidegate/graph"
	"tidegate.dev/tidegate/internal/turn"
	"tidegate.dev/tidegate/server/auth"
	"tidegate.dev/tidegate/server/rest"
	"tidegate.dev/tidegate/server/service"
	"tidegate.dev/tidegate/web"
)

// Options is what a server is made of.
type Options struct {
	// Service and Verifier are nil in a process that serves only the probes.
	Service  *service.Service
	Verifier *auth.Verifier
	// Ready says why the process should get no traffic.
	Ready   func() error
	Version string
	// Origins lists the sites whose pages may call the API.
	Origins []string
	// SignIn is nil unless the dashboard signs people in by OIDC.
	SignIn func() web.SignIn
	// Observe, unless nil, goes around every request, inside the router.
	Observe func(http.Handler) http.Handler
}

// New returns the handler of the whole listener.
func New(o Options) (http.Handler, error) {
	router := chi.NewRouter()
	if o.Observe != nil {
		router.Use(o.Observe)
	}
	router.Use(
		middleware.SetHeader("X-Content-Type-Options", "nosniff"),
		middleware.SetHeader("Cache-Control", "no-store"),
	)
	if len(o.Origins) > 0 {
		router.Use(cors.New(cors.Options{
			AllowedOrigins: o.Origins,
			AllowedMethods: []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete},
			MaxAge:         600,
			AllowedHeaders: []string{
				"Authorization",
				"Content-Type",
				"Idempotency-Key",
				"If-Match",
				"Last-Event-ID",
				"X-Request-Id",
				"traceparent",
				"tracestate",
			},
			ExposedHeaders: []string{"ETag", "Retry-After", "X-Request-Id", "Tidegate-Stale-Since"},
		}).Handler)
	}
	router.NotFound(func(w http.ResponseWriter, _ *http.Request) {
		rest.NewProblem(http.StatusNotFound, "there is no such route; /openapi.json lists them").Write(w)
	})
	router.MethodNotAllowed(func(w http.ResponseWriter, _ *http.Request) {
		rest.NewProblem(
			http.StatusMethodNotAllowed,
			"this route takes another method; /openapi.json lists them",
		).Write(
			w,
		)
	})
	router.Get("/healthz", probe(func() error { return nil }))
	router.Get("/readyz", probe(o.Ready))
	if o.Service == nil {
		return router, nil
	}

	door := door{verifier: o.Verifier, service: o.Service, turns: turn.NewQueue()}
	description, err := json.Marshal(rest.Mount(router, door.rest, o.Service, o.Version))
	router.Get("/openapi.json", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(description)
	})
	schema := graph.NewHandler(o.Service, graph.Sockets{Authenticate: door.authenticate, Origins: o.Origins})
	router.With(door.graphQL).Method(http.MethodPost, "/graphql", schema)
	router.With(onlyUpgrades).Method(http.MethodGet, "/graphql", schema)
	web.Mount(router, o.SignIn)
	return router, err
}

func probe(check func() error) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if err := check(); err != nil {
			rest.NewProblem(http.StatusServiceUnavailable, err.Error()).Write(w)
			return
		}
		_, _ = io.WriteString(w, "ok\n")
	}
}

// onlyUpgrades lets a WebSocket pass with no token, because a browser can send that only in its first message.
func onlyUpgrades(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
			rest.NewProblem(
				http.StatusMethodNotAllowed,
				"POST an operation, or open a WebSocket; /explorer is a page to try it from",
			).Write(
				w,
			)
			return
		}
		next.ServeHTTP(w, r)
	})
}

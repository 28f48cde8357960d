// Package server routes HTTP requests. Anyone may read the probes and the API's description; REST and GraphQL need
// a token.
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
	// SignIn is nil, or returns no client, unless the dashboard signs people in by OIDC.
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
		router.Use(allowOrigins(o.Origins))
	}
	router.NotFound(noSuchRoute)
	router.MethodNotAllowed(func(w http.ResponseWriter, _ *http.Request) {
		const advice = "this route takes another method; /openapi.json lists them"
		rest.NewProblem(http.StatusMethodNotAllowed, advice).Write(w)
	})
	router.Get("/healthz", probe(func() error { return nil }))
	router.Get("/readyz", probe(o.Ready))
	if o.Service == nil {
		return router, nil
	}

	keeper := gatekeeper{verifier: o.Verifier, service: o.Service, turns: turn.NewQueue()}
	description, err := json.Marshal(rest.Mount(router, keeper.rest, o.Service, o.Version))
	router.Get("/openapi.json", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(description)
	})
	schema := graph.NewHandler(o.Service, graph.Sockets{Authenticate: keeper.authenticate, Origins: o.Origins})
	router.With(keeper.graphQL).Method(http.MethodPost, "/graphql", schema)
	router.With(onlyUpgrades).Method(http.MethodGet, "/graphql", schema)
	router.Method(http.MethodPost, redeemPath, newRedeemer(o.Verifier, o.Service.Log))
	web.Mount(router, o.SignIn)
	router.NotFound(web.NotFound(o.SignIn, noSuchRoute))
	return router, err
}

func noSuchRoute(w http.ResponseWriter, _ *http.Request) {
	rest.NewProblem(http.StatusNotFound, "there is no such route; /openapi.json lists them").Write(w)
}

// allowOrigins returns the middleware that lets pages of those origins call the API.
func allowOrigins(origins []string) func(http.Handler) http.Handler {
	return cors.New(cors.Options{
		AllowedOrigins: origins,
		AllowedMethods: []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete},
		MaxAge:         600,
		AllowedHeaders: []string{
			"Authorization", "Content-Type", "Idempotency-Key", "If-Match", "Last-Event-ID", "X-Request-Id",
			"traceparent", "tracestate",
		},
		ExposedHeaders: []string{"ETag", "Retry-After", "X-Request-Id", "Tidegate-Stale-Since"},
	}).Handler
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
			const advice = "POST an operation, or open a WebSocket; /explorer is a page to try it from"
			rest.NewProblem(http.StatusMethodNotAllowed, advice).Write(w)
			return
		}
		next.ServeHTTP(w, r)
	})
}

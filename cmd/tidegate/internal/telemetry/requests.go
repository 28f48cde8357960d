package telemetry

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
)

const requestIDHeader = "X-Request-Id"

var (
	// A caller's own ID is taken only if it can do no harm in a log or a header.
	plainID = regexp.MustCompile(`^[A-Za-z0-9._:-]{1,128}$`)
	methods = []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete, http.MethodOptions}

	requests = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "tidegate_http_requests_total", Help: "Requests that have ended, by the pattern of their route.",
	}, []string{"method", "route", "code"})
	durations = promauto.NewHistogramVec(prometheus.HistogramOpts{
		Name:    "tidegate_http_request_duration_seconds",
		Help:    "How long requests took, apart from streams and REST's waits.",
		Buckets: []float64{.001, .005, .025, .1, .5, 2.5, 15},
	}, []string{"method", "route"})
	inFlight = promauto.NewGauge(prometheus.GaugeOpts{
		Name: "tidegate_http_requests_in_flight",
		Help: "Requests that have not ended, streams included.",
	})
)

type requestIDKey struct{}

// Requests returns a middleware for a chi router. It gives each request an ID and counts it, and with logEach logs it.
func Requests(log *slog.Logger, logEach bool) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if isProbe(r) {
				next.ServeHTTP(w, r)
				return
			}
			id := r.Header.Get(requestIDHeader)
			if !plainID.MatchString(id) {
				id = rand.Text()
			}
			w.Header().Set(requestIDHeader, id)
			ctx := context.WithValue(r.Context(), requestIDKey{}, id)
			reply := middleware.NewWrapResponseWriter(w, r.ProtoMajor)
			began := time.Now()
			inFlight.Inc()
			defer inFlight.Dec()
			next.ServeHTTP(reply, r.WithContext(ctx))

			method, route := labelsOf(r)
			status := cmp.Or(reply.Status(), http.StatusOK)
			took := time.Since(began)
			requests.WithLabelValues(method, route, strconv.Itoa(status)).Inc()
			if !isLongLived(r, status, w.Header()) {
				durations.WithLabelValues(method, route).Observe(took.Seconds())
			}
			if span := trace.SpanFromContext(ctx); span.IsRecording() {
				span.SetName(method + " " + route)
				span.SetAttributes(attribute.String("http.route", route), attribute.String("tidegate.request_id", id))
			}
			if logEach {
				log.InfoContext(ctx, "Request", "method", method, "path", fmt.Sprintf("%.256s", r.URL.Path),
					"status", status, "seconds", took.Seconds())
			}
		})
	}
}

// labelsOf returns the labels of a request that has been routed. No text that a caller chooses may become one, or the
// number of series would have no bound.
func labelsOf(r *http.Request) (method, route string) {
	method = "other"
	if slices.Contains(methods, r.Method) {
		method = r.Method
	}
	return method, cmp.Or(chi.RouteContext(r.Context()).RoutePattern(), "other")
}

// isLongLived reports whether a request was a WebSocket, an event stream or a wait, whose duration says nothing about
// the server's speed.
func isLongLived(r *http.Request, status int, reply http.Header) bool {
	return status == http.StatusSwitchingProtocols ||
		reply.Get("Content-Type") == "text/event-stream" ||
		r.URL.Query().Has("waitFor")
}

func isProbe(r *http.Request) bool { return r.URL.Path == "/healthz" || r.URL.Path == "/readyz" }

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
	inFlight = promauto.NewGauge(
		prometheus.GaugeOpts{
			Name: "tidegate_http_requests_in_flight",
			Help: "Requests that have not ended, streams included.",
		},
	)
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
			ctx, reply, began := context.WithValue(
				r.Context(),
				requestIDKey{},
				id,
			), middleware.NewWrapResponseWriter(
				w,
				r.ProtoMajor,
			), time.Now()
			inFlight.Inc()
			defer inFlight.Dec()
			next.ServeHTTP(reply, r.WithContext(ctx))

			// Nothing that a caller chooses becomes a label.
			method, route := "other", cmp.Or(chi.RouteContext(ctx).RoutePattern(), "other")
			if slices.Contains(methods, r.Method) {
				method = r.Method
			}
			status, took := cmp.Or(reply.Status(), http.StatusOK), time.Since(began)
			requests.WithLabelValues(method, route, strconv.Itoa(status)).Inc()
			if status != http.StatusSwitchingProtocols && w.Header().Get("Content-Type") != "text/event-stream" &&
				!r.URL.Query().Has("waitFor") {
				durations.WithLabelValues(method, route).Observe(took.Seconds())
			}
			if span := trace.SpanFromContext(ctx); span.IsRecording() {
				span.SetName(method + " " + route)
				span.SetAttributes(attribute.String("http.route", route), attribute.String("tidegate.request_id", id))
			}
			if logEach {
				log.InfoContext(
					ctx,
					"Request",
					"method",
					method,
					"path",
					fmt.Sprintf("%.256s", r.URL.Path),
					"status",
					status,
					"seconds",
					took.Seconds(),
				)
			}
		})
	}
}

func isProbe(r *http.Request) bool { return r.URL.Path == "/healthz" || r.URL.Path == "/readyz" }

package telemetry

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

const flushTimeout = 3 * time.Second

// Traces sends a span for each request, and beneath it one for each call to Kubernetes. A nil one does nothing.
type Traces struct{ provider *sdktrace.TracerProvider }

// NewTraces returns nil without an endpoint, which is a collector's base URL for OTLP over HTTP.
// The SDK reads its own OTEL_* variables.
func NewTraces(ctx context.Context, endpoint, version string) (*Traces, error) {
	if endpoint == "" {
		return nil, nil
	}
	address, err := url.Parse(endpoint)
	if err != nil || address.Host == "" || (address.Scheme != "http" && address.Scheme != "https") {
		return nil, errors.New("it is not a URL such as http://collector:4318")
	}
	if !strings.HasSuffix(address.Path, "/v1/traces") {
		address = address.JoinPath("/v1/traces")
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { slog.Warn("Traces were lost", "error", err) }))
	exporter, exportErr := otlptracehttp.New(ctx, otlptracehttp.WithEndpointURL(address.String()))
	service, err := resource.New(
		ctx,
		resource.WithAttributes(attribute.String("service.name", "tidegate"),
			attribute.String("service.version", version)),
		resource.WithHost(),
		resource.WithFromEnv(),
	)
	if err := errors.Join(exportErr, err); err != nil {
		return nil, err
	}
	return &Traces{sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(service))}, nil
}

func (t *Traces) only(traced otelhttp.Filter) []otelhttp.Option {
	return []otelhttp.Option{
		otelhttp.WithTracerProvider(t.provider),
		otelhttp.WithPropagators(propagation.TraceContext{}),
		otelhttp.WithFilter(traced),
	}
}

// Handler goes on with the caller's trace, if there is one.
func (t *Traces) Handler(next http.Handler) http.Handler {
	if t == nil {
		return next
	}
	return otelhttp.NewHandler(next, "", t.only(func(r *http.Request) bool { return !isProbe(r) })...)
}

// Transport leaves out the calls that no request has caused, such as the controllers' own.
func (t *Traces) Transport(next http.RoundTripper) http.RoundTripper {
	if t == nil {
		return next
	}
	isTraced := func(r *http.Request) bool { return trace.SpanContextFromContext(r.Context()).IsSampled() }
	return otelhttp.NewTransport(next, t.only(isTraced)...)
}

// Close sends the spans that are left.
func (t *Traces) Close() {
	if t == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
	defer cancel()
	if err := t.provider.Shutdown(ctx); err != nil {
		otel.Handle(err)
	}
}

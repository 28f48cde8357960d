package checks

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/controller/internal/signed"
	"tidegate.dev/tidegate/k8s/plan/check"
)

// prometheus runs instant queries. Its address is empty if the server has no Prometheus.
type prometheus struct {
	address string
	access  PrometheusAccess
}

func newPrometheus(address string, access PrometheusAccess) (*prometheus, error) {
	if address == "" {
		return &prometheus{}, access.validate(nil)
	}
	parsed, err := url.Parse(address)
	if err != nil || !signed.IsWebURL(address) {
		return nil, errors.New("--prometheus-url is not a URL such as http://prometheus.monitoring:9090")
	}
	return &prometheus{address: address, access: access}, access.validate(parsed)
}

// connect returns a client for one run.
func (p *prometheus) connect(namespace, token string) (promv1.API, error) {
	if p.address == "" {
		return nil, errors.New("this server has no Prometheus; its operator sets one with --prometheus-url")
	}
	headers, err := p.access.headers(namespace, token)
	if err != nil {
		return nil, err
	}
	authorities, err := p.access.readAuthorities()
	if err != nil {
		return nil, err
	}
	client, err := api.NewClient(api.Config{Address: p.address, Client: newClient(authorities, headers)})
	if err != nil {
		return nil, signed.WithoutURL(err)
	}
	return promv1.NewAPI(client), nil
}

func (p *prometheus) query(
	ctx context.Context, namespace string, spec *v1alpha1.PrometheusCheck,
) (reading, error) {
	token, err := p.access.readToken()
	if err != nil {
		return reading{}, err
	}
	client, err := p.connect(namespace, token)
	if err != nil {
		return reading{}, err
	}
	// With no time given, Prometheus uses its own clock, which is the one that stamped the samples.
	value, warnings, err := client.Query(ctx, spec.Query, time.Time{})
	if err != nil {
		return reading{}, errors.New(redact(explain(err).Error(), token))
	}
	samples, err := samplesOf(value)
	if err != nil {
		return reading{}, err
	}
	for i := range warnings {
		warnings[i] = redact(warnings[i], token)
	}
	for i := range samples {
		samples[i].Series = redact(samples[i].Series, token)
	}
	return reading{Result: check.JudgeQuery(spec, samples, warnings), value: worstValue(spec, samples)}, nil
}

// redact takes the token out of a text from the reply, in case a proxy repeats it. That must be done before the text is
// shortened, which could leave a part of it.
func redact(text, token string) string {
	if token == "" {
		return text
	}
	return strings.ReplaceAll(text, token, "[token]")
}

func explain(err error) error {
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return fmt.Errorf("the query's result is over %d MiB; aggregate it", maxReplyBytes>>20)
	}
	// This error quotes the reply, and a proxy's own page may repeat the request's credentials.
	if failure, ok := errors.AsType[*promv1.Error](err); ok && failure.Type == promv1.ErrBadResponse {
		return errors.New("what --prometheus-url names does not answer as Prometheus does")
	}
	return fmt.Errorf("the query failed: %w", signed.WithoutURL(err))
}

func samplesOf(value model.Value) ([]check.Sample, error) {
	switch value := value.(type) {
	case *model.Scalar:
		return []check.Sample{{Value: float64(value.Value)}}, nil
	case model.Vector:
		samples := make([]check.Sample, len(value))
		for i, sample := range value {
			// A native histogram's Value is 0, which would pass any max.
			if sample == nil || sample.Histogram != nil {
				return nil, errors.New("the query returns a histogram; " +
					"reduce it to a number, such as with histogram_quantile")
			}
			samples[i].Value = float64(sample.Value)
			if len(sample.Metric) > 0 {
				samples[i].Series = sample.Metric.String()
			}
		}
		return samples, nil
	}
	return nil, errors.New("the query must return a scalar or an instant vector")
}

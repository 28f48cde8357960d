package checks

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/controller/internal/signed"
	"tidegate.dev/tidegate/k8s/plan/check"
)

// prometheus runs instant queries. api is nil if the server has no Prometheus.
type prometheus struct{ api promv1.API }

func newPrometheus(address string) (*prometheus, error) {
	if address == "" {
		return &prometheus{}, nil
	}
	if !signed.IsWebURL(address) {
		return nil, errors.New("--prometheus-url is not a URL such as http://prometheus.monitoring:9090")
	}
	client, err := api.NewClient(api.Config{Address: address, Client: newClient()})
	if err != nil {
		return nil, signed.WithoutURL(err)
	}
	return &prometheus{api: promv1.NewAPI(client)}, nil
}

func (p *prometheus) query(ctx context.Context, spec *v1alpha1.PrometheusCheck) (check.Result, error) {
	if p.api == nil {
		return check.Result{}, errors.New("this server has no Prometheus; its operator sets one with --prometheus-url")
	}
	// With no time given, Prometheus uses its own clock, which is the one that stamped the samples.
	value, warnings, err := p.api.Query(ctx, spec.Query, time.Time{})
	if err != nil {
		return check.Result{}, explain(err)
	}
	samples, err := samplesOf(value)
	if err != nil {
		return check.Result{}, err
	}
	return check.JudgeQuery(spec, samples, warnings), nil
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

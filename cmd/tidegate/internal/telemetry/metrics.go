package telemetry

import (
	"context"
	"net/http"
	"net/http/pprof"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"tidegate.dev/tidegate/internal/readside/viewcache"
)

// Metrics returns the handler of the metrics' listener. Cache and census may be nil.
func Metrics(version string, cache *viewcache.Cache, census *Census, profiles bool) http.Handler {
	own := prometheus.NewRegistry()
	own.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name:        "tidegate_build_info",
		Help:        "Always 1.",
		ConstLabels: prometheus.Labels{"version": version},
	}, func() float64 { return 1 }))
	if cache != nil {
		own.MustRegister(cacheHealth{cache})
	}
	if census != nil {
		own.MustRegister(census)
	}
	all := prometheus.Gatherers{prometheus.DefaultGatherer, own, prometheus.GathererFunc(ofControllers)}
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.HandlerFor(all, promhttp.HandlerOpts{}))
	if profiles {
		// The command line is left out: --redis may hold a password.
		routes.HandleFunc("GET /debug/pprof/", pprof.Index)
		routes.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
	}
	return routes
}

// ofControllers leaves out the runtime's metrics, which the default registry has too.
func ofControllers() ([]*dto.MetricFamily, error) {
	families, err := ctrlmetrics.Registry.Gather()
	return slices.DeleteFunc(families, func(family *dto.MetricFamily) bool {
		return strings.HasPrefix(family.GetName(), "go_") || strings.HasPrefix(family.GetName(), "process_")
	}), err
}

var (
	cacheUp      = prometheus.NewDesc("tidegate_cache_up", "1 if Redis answers this replica.", nil, nil)
	cacheTrusted = prometheus.NewDesc("tidegate_cache_trusted",
		"1 if the leader vouches for the cache, so that reads use it.", nil, nil)
)

// cacheHealth asks Redis at each scrape, so that even an idle replica reports the truth.
type cacheHealth struct{ cache *viewcache.Cache }

func (cacheHealth) Describe(into chan<- *prometheus.Desc) {
	into <- cacheUp
	into <- cacheTrusted
}

func (c cacheHealth) Collect(into chan<- prometheus.Metric) {
	up, trusted := c.cache.Health(context.Background())
	into <- flag(cacheUp, up)
	into <- flag(cacheTrusted, trusted)
}

func gauge(desc *prometheus.Desc, value int, labels ...string) prometheus.Metric {
	return prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
}

func flag(desc *prometheus.Desc, set bool) prometheus.Metric {
	if set {
		return gauge(desc, 1)
	}
	return gauge(desc, 0)
}

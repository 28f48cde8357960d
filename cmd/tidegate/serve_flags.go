package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"tidegate.dev/tidegate/k8s/controller/checks"
)

const (
	roleAPI        = "api"
	roleController = "controller"
)

type serveOptions struct {
	kubeconfig, listen, systemNamespace string
	roles                               []string
	install, leaderElect                bool
	retention, leaderLease              time.Duration

	webhookListen, webhookURL string

	metricsListen, logFormat, otlpEndpoint string
	logRequests, profiles                  bool

	api   apiOptions
	cache cacheOptions

	checkPrefixes                  []string
	checkSecretFile, prometheusURL string
	prometheus                     checks.PrometheusAccess

	notifyURL, notifyFormat, notifySecretFile, dashboardURL string
	notifyPrefixes                                          []string
}

func serveCommand() *cobra.Command {
	var o serveOptions
	cmd := &cobra.Command{
		Use: "serve", Short: "Run the API and the controller", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := o.validate(); err != nil {
				return err
			}
			return o.serve(cmd.Context())
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.kubeconfig, "kubeconfig", "", kubeconfigUsage)
	o.cache.addFlags(flags)
	flags.StringVar(&o.listen, "listen", "127.0.0.1:8080", "`address` of the API and the probes")
	o.api.addFlags(flags)
	flags.StringVar(&o.metricsListen, "metrics-listen", "", "`address` of /metrics; off by default")
	flags.BoolVar(&o.profiles, "profiles", false, "also serve Go's profiles there, under /debug/pprof/")
	flags.StringVar(&o.logFormat, "log-format", "text", "text or json")
	flags.BoolVar(&o.logRequests, "log-requests", false, "log every request, and not only writes and failures")
	flags.StringVar(&o.otlpEndpoint, "otlp-endpoint", "",
		"`URL` of a collector that takes traces by OTLP over HTTP; off by default")
	flags.BoolVar(&o.install, "install", false, "first apply the CRDs, the system namespace and the admission policy")
	flags.StringSliceVar(&o.roles, "roles", []string{roleAPI, roleController}, "what this process runs")
	flags.BoolVar(&o.leaderElect, "leader-elect", true,
		"run the controller only while it holds the lease; turn it off only for a single process")
	flags.DurationVar(&o.leaderLease, "leader-lease", 15*time.Second,
		"how long the others wait for a leader that has gone silent")
	flags.StringVar(&o.systemNamespace, "system-namespace", "tidegate-system",
		"the namespace of Tidegate's own objects")
	flags.StringVar(&o.webhookListen, "webhook-listen", "127.0.0.1:0", "`address` of the webhook that injects sidecars")
	flags.StringVar(&o.webhookURL, "webhook-url", "",
		"https `URL` at which kube-apiserver reaches that address "+
			"(default: the address itself on loopback, else the Service tidegate-webhook)")
	flags.DurationVar(&o.retention, "retention", 30*24*time.Hour,
		"how long a finished rollout is kept, and can be undone; 0 is for ever")
	flags.StringSliceVar(&o.checkPrefixes, "check-url-prefix", nil,
		"`URL` beneath which HTTP checks may post; repeatable, none by default")
	flags.StringVar(&o.checkSecretFile, "check-secret-file", "", "`file` with the key that signs HTTP checks")
	flags.StringVar(&o.prometheusURL, "prometheus-url", "", "`URL` of the Prometheus that checks query")
	flags.StringVar(&o.prometheus.TokenFile, "prometheus-token-file", "", "`file` with a bearer token for it")
	flags.StringVar(&o.prometheus.CAFile, "prometheus-ca-file", "", "`file` with the authority of its certificate")
	flags.StringVar(&o.prometheus.Tenant, "prometheus-tenant", "",
		"`tenant` whose data checks query; {{namespace}} in it is the rollout's")
	flags.StringToStringVar(&o.prometheus.Tenants, "prometheus-tenant-of", nil,
		"`NAMESPACE=TENANT`, which goes before --prometheus-tenant; repeatable")
	flags.StringVar(&o.prometheus.TenantHeader, "prometheus-tenant-header", checks.DefaultTenantHeader,
		"`header` that names the tenant")
	flags.StringVar(&o.notifyURL, "notify-url", "", "`URL` that is told when a rollout waits, fails or ends")
	flags.StringVar(&o.notifyFormat, "notify-format", "json", "json or slack")
	flags.StringVar(&o.notifySecretFile, "notify-secret-file", "", "`file` with the key that signs notifications")
	flags.StringSliceVar(&o.notifyPrefixes, "notify-url-prefix", nil,
		"`URL` beneath which policies may have notifications sent; repeatable, none by default")
	flags.StringVar(&o.dashboardURL, "dashboard-url", "",
		"`URL` at which people reach the dashboard, for links in notifications")
	return cmd
}

func (o *serveOptions) has(role string) bool { return slices.Contains(o.roles, role) }

func (o *serveOptions) validate() error {
	unknown := func(role string) bool { return role != roleAPI && role != roleController }
	switch {
	case len(o.roles) == 0 || slices.ContainsFunc(o.roles, unknown):
		return fmt.Errorf("--roles is %q; use api, controller or both", o.roles)
	case o.logFormat != "text" && o.logFormat != "json":
		return fmt.Errorf("--log-format is %q; use text or json", o.logFormat)
	case o.has(roleController) && len(o.checkPrefixes) > 0 && o.checkSecretFile == "":
		return errors.New("HTTP checks are signed, so --check-url-prefix needs --check-secret-file; " +
			`make one with: echo "whsec_$(openssl rand -base64 32)" > FILE`)
	case o.profiles && o.metricsListen == "":
		return errors.New("--profiles needs --metrics-listen")
	case o.retention < 0:
		return errors.New("--retention cannot be negative")
	case o.leaderLease < 3*time.Second:
		return errors.New("--leader-lease must be at least 3s")
	case o.has(roleAPI):
		return o.api.validate()
	}
	return nil
}

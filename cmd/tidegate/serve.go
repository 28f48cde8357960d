package main

import (
	"context"
	"fmt"
	"log/slog"
	"runtime"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/cmd/tidegate/internal/headroom"
	"tidegate.dev/tidegate/cmd/tidegate/internal/telemetry"
	"tidegate.dev/tidegate/deploy"
	"tidegate.dev/tidegate/internal/readside/query"
	"tidegate.dev/tidegate/server"
	"tidegate.dev/tidegate/server/service"
)

// serve runs the roles until ctx ends. It checks the flags and their files before it changes the cluster.
func (o *serveOptions) serve(ctx context.Context) error {
	log := telemetry.NewLog(o.logFormat)
	role, err := o.newControllers(log)
	if err != nil {
		return err
	}
	if err := o.checkKubeconfig(); err != nil {
		return err
	}
	if !o.profiles {
		runtime.MemProfileRate = 0 // Go samples allocations in any program that links pprof.
	}
	traces, err := telemetry.NewTraces(ctx, o.otlpEndpoint, version)
	if err != nil {
		return fmt.Errorf("--otlp-endpoint: %w", err)
	}
	defer traces.Close()
	web := server.Options{
		Version: version,
		Origins: o.api.origins,
		Ready:   func() error { return nil },
		Observe: telemetry.Requests(log, o.logRequests),
	}
	if o.has(roleAPI) {
		if err := o.setUpTokens(ctx, &web, log); err != nil {
			return err
		}
	}
	api, metrics, err := o.openListeners(ctx)
	if err != nil {
		return err
	}
	role.config, role.kube, err = connect(o.kubeconfig, traces.Transport)
	if err != nil {
		return err
	}
	kube := role.kube
	role.views, err = o.cache.open(ctx, kube, log)
	if err != nil {
		return err
	}
	if role.views != nil {
		defer func() { _ = role.views.Close() }()
	}
	if err := o.prepareCluster(ctx, kube); err != nil {
		return err
	}

	group, ctx := errgroup.WithContext(ctx)
	var census *telemetry.Census
	if o.has(roleController) {
		if err := role.join(ctx); err != nil {
			return err
		}
		web.Ready = role.ready
		census = &role.census
		group.Go(func() error { return role.run(ctx) })
	}
	if o.has(roleAPI) {
		web.Service = service.NewWithReader(ctx, kube, query.NewReader(kube, role.views), service.Options{
			Checks:          role.checks.Policy,
			SystemNamespace: o.systemNamespace,
			RateLimit:       o.api.rateLimit,
			MaxStreams:      o.api.maxStreams,
			Log:             log,
		})
	}
	handler, err := server.New(web)
	if err != nil {
		return err
	}
	if metrics != nil {
		group.Go(func() error { return metrics.serve(ctx, telemetry.Metrics(version, role.views, census, o.profiles)) })
	}
	log.Info("Serving", "address", api.Addr().String(), "roles", o.roles, "version", version)
	group.Go(func() error { return api.serve(ctx, headroom.WhileBusy(ctx, traces.Handler(handler))) })
	return group.Wait()
}

// newControllers returns the controller role with the settings that its flags name. It is not connected yet.
func (o *serveOptions) newControllers(log *slog.Logger) (role *controllers, err error) {
	role = &controllers{serveOptions: o, log: log}
	role.checks, err = o.readChecks()
	if err != nil {
		return nil, err
	}
	role.notify, err = o.readNotify()
	if err != nil {
		return nil, err
	}
	role.hook.URL, err = o.readWebhookURL()
	if err != nil {
		return nil, err
	}
	return role, nil
}

// openListeners returns nil for metrics if they are off.
func (o *serveOptions) openListeners(ctx context.Context) (api, metrics *listener, err error) {
	api, err = listen(ctx, "--listen", o.listen)
	if err != nil {
		return nil, nil, err
	}
	if o.api.certFile != "" {
		if err := api.useTLS(ctx, o.api.certFile, o.api.keyFile); err != nil {
			return nil, nil, err
		}
	}
	if o.metricsListen == "" {
		return api, nil, nil
	}
	metrics, err = listen(ctx, "--metrics-listen", o.metricsListen)
	return api, metrics, err
}

// prepareCluster installs the CRDs and the guard policy with --install, and otherwise checks that they are there.
func (o *serveOptions) prepareCluster(ctx context.Context, kube client.Client) error {
	if o.install {
		return deploy.Install(ctx, kube, o.systemNamespace)
	}
	err := deploy.CheckCRDs(ctx, kube)
	if meta.IsNoMatchError(err) {
		const advice = "this cluster lacks one of Tidegate's CRDs; apply deploy/crds, or run once with --install"
		return fmt.Errorf("%s: %w", advice, err)
	}
	if err != nil {
		return fmt.Errorf("reaching Kubernetes: %w", err)
	}
	if !o.has(roleController) {
		return nil
	}
	// A missing guard is only a warning, because refusing to start would strand the rollouts that are live.
	if err := deploy.CheckGuard(ctx, kube); err != nil {
		slog.Warn("Nothing may keep others from changing a held workload; "+
			"apply deploy/guard.yaml, or run once with --install", "error", err)
	}
	return nil
}

package main

import (
	"context"
	"fmt"
	"log/slog"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/cmd/tidegate/internal/telemetry"
	"tidegate.dev/tidegate/deploy"
	"tidegate.dev/tidegate/internal/readside/query"
	"tidegate.dev/tidegate/server"
	"tidegate.dev/tidegate/server/service"
)

// serve checks all that it can before it changes the cluster.
func (o *serveOptions) serve(ctx context.Context) (err error) {
	log := telemetry.NewLog(o.logFormat)
	role := &controllers{serveOptions: o, log: log}
	if role.checks, err = o.readChecks(); err != nil {
		return err
	}
	if role.receiver, err = o.readReceiver(); err != nil {
		return err
	}
	if role.hook.URL, err = o.readWebhookURL(); err != nil {
		return err
	}
	if err := o.checkKubeconfig(); err != nil {
		return err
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
		if err := o.api.setUpTokens(ctx, &web, log); err != nil {
			return err
		}
	}
	front, metrics, err := o.openListeners(ctx)
	if err != nil {
		return err
	}
	if role.config, role.kube, err = connect(o.kubeconfig, traces.Transport); err != nil {
		return err
	}
	kube := role.kube
	if role.views, err = o.cache.open(ctx, kube, log); err != nil {
		return err
	}
	if role.views != nil {
		defer func() { _ = role.views.Close() }()
	}
	if err := o.prepare(ctx, kube); err != nil {
		return err
	}

	group, ctx := errgroup.WithContext(ctx)
	var census *telemetry.Census
	if o.has(roleController) {
		if err := role.join(ctx); err != nil {
			return err
		}
		web.Ready, census = role.ready, &role.census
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
	log.Info("Serving", "address", front.Addr().String(), "roles", o.roles, "version", version)
	group.Go(func() error { return front.serve(ctx, traces.Handler(handler)) })
	return group.Wait()
}

// openListeners returns nil for metrics if they are off.
func (o *serveOptions) openListeners(ctx context.Context) (front, metrics *listener, err error) {
	if front, err = listen(ctx, "--listen", o.listen); err == nil && o.api.certFile != "" {
		err = front.secure(ctx, o.api.certFile, o.api.keyFile)
	}
	if err == nil && o.metricsListen != "" {
		metrics, err = listen(ctx, "--metrics-listen", o.metricsListen)
	}
	return front, metrics, err
}

func (o *serveOptions) prepare(ctx context.Context, kube client.Client) error {
	if o.install {
		return deploy.Install(ctx, kube, o.systemNamespace)
	}
	switch err := deploy.CheckCRDs(ctx, kube); {
	case meta.IsNoMatchError(err):
		return fmt.Errorf(
			"this cluster lacks one of Tidegate's CRDs; apply deploy/crds, or run once with --install: %w",
			err,
		)
	case err != nil:
		return fmt.Errorf("reaching Kubernetes: %w", err)
	}
	// Refusing to start would strand the rollouts that are live.
	if o.has(roleController) {
		if err := deploy.CheckGuard(ctx, kube); err != nil {
			slog.Warn(
				"Nothing may keep others from changing a held workload; apply deploy/guard.yaml, or run once with --install",
				"error",
				err,
			)
		}
	}
	return nil
}

package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"sync/atomic"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"tidegate.dev/tidegate/k8s/controller/binding"
	"tidegate.dev/tidegate/k8s/controller/checks"
	"tidegate.dev/tidegate/k8s/controller/cluster"
	"tidegate.dev/tidegate/k8s/controller/placement"
	"tidegate.dev/tidegate/k8s/controller/rollout"
	"tidegate.dev/tidegate/k8s/controller/sidecarset"
	"tidegate.dev/tidegate/k8s/controller/standby"
	"tidegate.dev/tidegate/k8s/controller/webhook"
	"tidegate.dev/tidegate/k8s/member"
	"tidegate.dev/tidegate/k8s/progress"
	"tidegate.dev/tidegate/k8s/target"
	"tidegate.dev/tidegate/store"
)

// controllers is the controller role. Every replica keeps its informers warm; only the leader acts.
type controllers struct {
	manager manager.Manager
	synced  atomic.Bool
}

func (o *serveOptions) newControllers(ctx context.Context, config *rest.Config, kube client.Client, views *store.Cache, checks checks.Options, log *slog.Logger) (*controllers, error) {
	hook, err := o.webhook(ctx)
	if err != nil {
		return nil, err
	}
	watches := &progress.Watches{}
	config = rest.CopyConfig(config)
	config.Wrap(watches.Wrap)
	mgr, err := manager.New(config, manager.Options{
		Scheme: kube.Scheme(), Metrics: metrics.Options{BindAddress: "0"},
		Cache:          cache.Options{DefaultTransform: target.Trim, ReaderFailOnMissingInformer: true, ByObject: webhook.CacheScope(o.systemNamespace)},
		LeaderElection: o.leaderElect, LeaderElectionID: "tidegate", LeaderElectionNamespace: o.systemNamespace, LeaderElectionReleaseOnCancel: true,
	})
	if err == nil {
		err = target.Index(ctx, mgr.GetCache())
	}
	if err == nil {
		err = rollout.Add(mgr, kube, rollout.Options{Checks: checks, Retention: o.retention})
	}
	var register func(context.Context) error
	if err == nil {
		register, err = webhook.Add(ctx, mgr, kube, hook)
	}
	if err == nil {
		err = sidecarset.Add(mgr, kube, o.systemNamespace, register)
	}
	if err == nil {
		err = standby.Add(mgr, kube)
	}
	if members := (&member.Members{}); err == nil {
		err = errors.Join(cluster.Add(mgr, kube, members, o.systemNamespace), placement.Add(mgr, kube), binding.Add(mgr, kube, members))
	}
	if err == nil && views != nil {
		err = progress.AddPublisher(mgr, views, watches, log)
	}
	return &controllers{manager: mgr}, err
}

// webhook listens. A listener on loopback can only be meant for a kube-apiserver on this machine.
func (o *serveOptions) webhook(ctx context.Context) (hook webhook.Options, err error) {
	hook.SystemNamespace = o.systemNamespace
	if o.webhookURL != "" {
		if hook.URL, err = url.Parse(o.webhookURL); err != nil || hook.URL.Scheme != "https" || hook.URL.Host == "" || hook.URL.User != nil || hook.URL.RawQuery != "" {
			return hook, errors.New("--webhook-url is not a URL such as https://192.0.2.7:9443")
		}
	}
	if hook.Listener, err = new(net.ListenConfig).Listen(ctx, "tcp", o.webhookListen); err != nil {
		return hook, fmt.Errorf("--webhook-listen: %w", err)
	}
	if address, ok := hook.Listener.Addr().(*net.TCPAddr); ok && hook.URL == nil && address.IP.IsLoopback() {
		hook.URL = &url.URL{Scheme: "https", Host: address.String()}
	}
	return hook, nil
}

func (c *controllers) run(ctx context.Context) error {
	go func() { c.synced.Store(c.manager.GetCache().WaitForCacheSync(ctx)) }()
	return c.manager.Start(ctx)
}

func (c *controllers) ready() error {
	if !c.synced.Load() {
		return errors.New("the controller is still reading the cluster")
	}
	return nil
}

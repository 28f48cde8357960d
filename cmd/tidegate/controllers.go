package main

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"net"
	"net/url"
	"os"
	"runtime/debug"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"tidegate.dev/tidegate/cmd/tidegate/internal/telemetry"
	"tidegate.dev/tidegate/internal/controller/intercept"
	"tidegate.dev/tidegate/internal/controller/policy"
	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/kube/optional"
	"tidegate.dev/tidegate/internal/kube/packed"
	"tidegate.dev/tidegate/internal/kube/read"
	"tidegate.dev/tidegate/internal/readside/publish"
	"tidegate.dev/tidegate/internal/readside/viewcache"
	"tidegate.dev/tidegate/k8s/controller/binding"
	"tidegate.dev/tidegate/k8s/controller/checks"
	"tidegate.dev/tidegate/k8s/controller/cluster"
	"tidegate.dev/tidegate/k8s/controller/notify"
	"tidegate.dev/tidegate/k8s/controller/placement"
	"tidegate.dev/tidegate/k8s/controller/rollout"
	"tidegate.dev/tidegate/k8s/controller/sidecarset"
	"tidegate.dev/tidegate/k8s/controller/standby"
	"tidegate.dev/tidegate/k8s/controller/webhook"
	"tidegate.dev/tidegate/k8s/member"
)

const (
	rejoinPause = time.Second
	// gcPercent replaces Go's default of 100. Most of a controller's heap is its informers, which make little garbage
	// for their size.
	gcPercent = 60
)

// controllers is the controller role. Every replica keeps its informers warm and serves the webhook, and only the
// leader acts. A manager cannot be started twice, so each term of standing for leader has a new one.
type controllers struct {
	*serveOptions
	config *rest.Config
	kube   client.WithWatch
	// views may be nil.
	views  *viewcache.Cache
	notify notify.Options
	checks checks.Options
	log    *slog.Logger

	census telemetry.Census
	// term is the manager of the latest term, and hook has the listener of its webhook.
	term   manager.Manager
	hook   webhook.Options
	synced atomic.Bool
}

// join prepares a term: a new manager, with its own informers and controllers.
func (c *controllers) join(ctx context.Context) error {
	if err := c.openWebhook(ctx); err != nil {
		return err
	}
	watches := &publish.Watches{}
	watched := rest.CopyConfig(c.config)
	watched.Wrap(watches.Wrap)
	optionalKinds, err := optional.NewClient(watched, c.kube.Scheme())
	if err != nil {
		return err
	}
	scope := read.CacheScope()
	maps.Copy(scope, webhook.CacheScope(c.systemNamespace))
	mgr, err := manager.New(watched, manager.Options{
		MapperProvider: optional.Mapper(c.kube.Scheme()),
		Scheme:         c.kube.Scheme(),
		Metrics:        metrics.Options{BindAddress: "0"},
		Controller:     config.Controller{SkipNameValidation: new(true)},
		NewCache:       packed.New,
		Cache: cache.Options{
			NewInformer:                 optionalKinds.NewInformer,
			DefaultTransform:            read.Trim,
			ReaderFailOnMissingInformer: true,
			ByObject:                    scope,
		},
		LeaderElection:                c.leaderElect,
		LeaderElectionID:              "tidegate",
		LeaderElectionNamespace:       c.systemNamespace,
		LeaderElectionReleaseOnCancel: true,
		// A leader that is cut off must stop before its lease ends. Of the default 15 seconds, up to 2 pass until the
		// next renewal, 8 in tries to renew, and 4 in giving the lease up.
		LeaseDuration: &c.leaderLease,
		RenewDeadline: new(c.leaderLease * 8 / 15),
		RetryPeriod:   new(c.leaderLease * 2 / 15),
	})
	if err != nil {
		return err
	}
	c.term = mgr
	return c.addControllers(ctx, mgr, watches)
}

func (c *controllers) addControllers(ctx context.Context, mgr manager.Manager, watches *publish.Watches) error {
	if err := drivers.Index(ctx, mgr.GetCache()); err != nil {
		return err
	}
	register, webhookErr := webhook.Add(ctx, mgr, c.kube, c.hook)
	members := &member.Members{}
	errs := []error{
		webhookErr,
		rollout.Add(
			mgr,
			c.kube,
			rollout.Options{Checks: c.checks, Retention: c.retention, SystemNamespace: c.systemNamespace},
		),
		intercept.Add(mgr, c.kube),
		sidecarset.Add(mgr, c.kube, c.systemNamespace, register),
		policy.Add(mgr, c.kube, c.systemNamespace, register),
		notify.AddWith(mgr, c.kube, c.notify),
		standby.Add(mgr, c.kube),
		cluster.Add(mgr, c.kube, members, c.systemNamespace),
		placement.Add(mgr, c.kube),
		binding.Add(mgr, c.kube, members),
		mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
			c.census.Lead(ctx, mgr.GetCache())
			return nil
		})),
	}
	if c.views != nil {
		errs = append(errs, publish.Add(mgr, c.views, watches, c.log))
	}
	return errors.Join(errs...)
}

// openWebhook opens the webhook's listener, in each term on the same port.
func (c *controllers) openWebhook(ctx context.Context) error {
	hook := webhook.Options{SystemNamespace: c.systemNamespace, URL: c.hook.URL}
	address := c.webhookListen
	if last := c.hook.Listener; last != nil {
		address = last.Addr().String()
		_ = last.Close() // The last term's server has usually closed it.
	}
	open, err := listen(ctx, "--webhook-listen", address)
	if err != nil {
		return err
	}
	hook.Listener = open.Listener
	// A listener on loopback can only be meant for a kube-apiserver on this machine, which needs no Service.
	if address, ok := open.Addr().(*net.TCPAddr); ok && hook.URL == nil && address.IP.IsLoopback() {
		hook.URL = &url.URL{Scheme: "https", Host: address.String()}
	}
	c.hook = hook
	return nil
}

// run serves one term after another until ctx ends. Join must have prepared the first.
//
// A leader loses its lease whenever Kubernetes is away for long. It then drops all that it knew and stands again. To
// exit would take the API down too, and a kubelet may wait minutes before it restarts a container.
func (c *controllers) run(ctx context.Context) error {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	for {
		err := c.serveTerm(ctx)
		if ctx.Err() != nil || !c.leaderElect {
			return err
		}
		c.rejoin(ctx, err)
		if ctx.Err() != nil {
			return nil //nolint:nilerr // Being told to stop is no failure, and rejoin has logged why the term ended.
		}
	}
}

// rejoin prepares a new term after one has ended with an error. It tries until it succeeds or ctx ends, and does not
// log the same error twice in a row.
func (c *controllers) rejoin(ctx context.Context, err error) {
	var logged string
	for err != nil {
		if err.Error() != logged {
			c.log.Error("The controller has stopped, and starts afresh", "error", err)
			logged = err.Error()
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(rejoinPause):
		}
		err = c.join(ctx)
	}
}

// serveTerm runs the manager until ctx ends, the lease is lost or a controller fails.
func (c *controllers) serveTerm(ctx context.Context) error {
	ctx, end := context.WithCancel(ctx)
	defer end()
	informers := c.term.GetCache()
	go func() {
		if informers.WaitForCacheSync(ctx) {
			c.synced.Store(true)
		}
		<-ctx.Done()
		// A process that also serves the API stays ready between two terms.
		if !c.has(roleAPI) {
			c.synced.Store(false)
		}
	}()
	return c.term.Start(ctx)
}

func (c *controllers) ready() error {
	if !c.synced.Load() {
		return errors.New("the controller is still reading the cluster")
	}
	return nil
}

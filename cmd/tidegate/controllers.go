package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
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
	"tidegate.dev/tidegate/internal/drivers"
	"tidegate.dev/tidegate/internal/kube/read"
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
	"tidegate.dev/tidegate/k8s/progress"
	"tidegate.dev/tidegate/store"
)

const (
	rejoinPause = time.Second
	// heapRoom replaces Go's 100%. Most of a controller's heap is its informers, which make little garbage for their size.
	heapRoom = 60
)

// controllers is the controller role. Every replica keeps its informers warm and serves the webhook; only the leader acts.
type controllers struct {
	*serveOptions
	config *rest.Config
	kube   client.WithWatch
	// views and receiver may be nil.
	views    *store.Cache
	receiver *notify.Receiver
	checks   checks.Options
	log      *slog.Logger

	census telemetry.Census
	// term is the latest manager, with its own informers and memory, and hook its listener.
	term   manager.Manager
	hook   webhook.Options
	synced atomic.Bool
}

// join prepares a term.
func (c *controllers) join(ctx context.Context) (err error) {
	if err := c.openWebhook(ctx); err != nil {
		return err
	}
	watches := &progress.Watches{}
	watched := rest.CopyConfig(c.config)
	watched.Wrap(watches.Wrap)
	mgr, err := manager.New(watched, manager.Options{
		Scheme:     c.kube.Scheme(),
		Metrics:    metrics.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: new(true)},
		Cache: cache.Options{
			DefaultTransform:            read.Trim,
			ReaderFailOnMissingInformer: true,
			ByObject:                    webhook.CacheScope(c.systemNamespace),
		},
		LeaderElection:                c.leaderElect,
		LeaderElectionID:              "tidegate",
		LeaderElectionNamespace:       c.systemNamespace,
		LeaderElectionReleaseOnCancel: true,
		// A leader that is cut off stops before its lease of 15 seconds ends: after 2 to the next renewal, 8 of tries, and 4 for giving it up.
		LeaseDuration: &c.leaderLease,
		RenewDeadline: new(c.leaderLease * 8 / 15),
		RetryPeriod:   new(c.leaderLease * 2 / 15),
	})
	if err != nil {
		return err
	}
	c.term = mgr
	return c.add(ctx, mgr, watches)
}

func (c *controllers) add(ctx context.Context, mgr manager.Manager, watches *progress.Watches) error {
	if err := drivers.Index(ctx, mgr.GetCache()); err != nil {
		return err
	}
	register, err := webhook.Add(ctx, mgr, c.kube, c.hook)
	members := &member.Members{}
	errs := []error{err,
		rollout.Add(mgr, c.kube, rollout.Options{Checks: c.checks, Retention: c.retention}),
		sidecarset.Add(mgr, c.kube, c.systemNamespace, register),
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
		errs = append(errs, progress.AddPublisher(mgr, c.views, watches, c.log))
	}
	if c.receiver != nil {
		errs = append(errs, notify.Add(mgr, c.kube, c.receiver))
	}
	return errors.Join(errs...)
}

// openWebhook listens, in each term on the same port. A listener on loopback can only be meant for a kube-apiserver on this machine.
func (c *controllers) openWebhook(ctx context.Context) (err error) {
	hook := webhook.Options{SystemNamespace: c.systemNamespace, URL: c.hook.URL}
	address := c.webhookListen
	if last := c.hook.Listener; last != nil {
		address, _ = last.Addr().String(), last.Close()
	}
	if hook.Listener, err = new(net.ListenConfig).Listen(ctx, "tcp", address); err != nil {
		return fmt.Errorf("--webhook-listen: %w", err)
	}
	if address, ok := hook.Listener.Addr().(*net.TCPAddr); ok && hook.URL == nil && address.IP.IsLoopback() {
		hook.URL = &url.URL{Scheme: "https", Host: address.String()}
	}
	c.hook = hook
	return nil
}

// run goes on after join until ctx ends. A leader loses its lease whenever Kubernetes is away for long. It
// then drops all that it knew and stands again: to exit would take the API along, and a kubelet waits minutes to restart.
func (c *controllers) run(ctx context.Context) error {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(heapRoom)
	}
	for {
		err := c.serveTerm(ctx)
		if ctx.Err() != nil || !c.leaderElect {
			return err
		}
		for logged := ""; err != nil; err = c.join(ctx) {
			if err.Error() != logged {
				c.log.Error("The controller has stopped, and starts afresh", "error", err)
				logged = err.Error()
			}
			select {
			case <-ctx.Done():
				return nil
			case <-time.After(rejoinPause):
			}
		}
	}
}

func (c *controllers) serveTerm(ctx context.Context) error {
	ctx, end := context.WithCancel(ctx)
	defer end()
	informers := c.term.GetCache()
	go func() {
		if informers.WaitForCacheSync(ctx) {
			c.synced.Store(true)
		}
		// A process that also serves the API is of use between two terms.
		if <-ctx.Done(); !c.has(roleAPI) {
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

// Package bench holds the benchmarks behind docs/performance.md. Each reports ratios to a baseline of the same run.
package bench

import (
	"context"
	"os"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/test/internal/rig"
)

const (
	// callers is how many requests a benchmark has in flight while it starts many things at once.
	callers = 16
	// patience ends a wait, since go test's own timeout does not cover benchmarks.
	patience = 20 * time.Minute
)

type figures = rig.Figures

// start gives a benchmark a control plane of its own, so that no other's objects weigh on it.
func start(b *testing.B) (*rig.Rig, *rig.Client) {
	r := rig.New(b)
	return r, admin(r, serve(b, r))
}

// installed is a control plane that has Tidegate's CRDs and guard, for a benchmark in which each turn has a new
// process.
func installed(b *testing.B) *rig.Rig {
	r := rig.New(b)
	serve(b, r).Kill()
	discoverCRDs(b, r)
	return r
}

// discoverCRDs restarts kube-controller-manager, which would otherwise find new CRDs up to 30 seconds later, in the
// middle of a turn.
func discoverCRDs(b *testing.B, r *rig.Rig) {
	rig.Must(b, r.Sandbox.ControllerManager().Restart(b.Context()))
}

func admin(r *rig.Rig, server *rig.Server) *rig.Client { return server.As(r.Token("bench", "*=admin")) }

// serve starts a process, by default with both roles.
func serve(b *testing.B, r *rig.Rig, args ...string) *rig.Server {
	binary, err := rig.Binary()
	rig.Must(b, err)
	if profileFolder != "" {
		args = append(args, "--profiles")
	}
	server, err := r.ServeInOne(binary, args...)
	rig.Must(b, err)
	go profile(b, server)
	return server
}

// writesSince counts the server's writes in the audit log.
func writesSince(r *rig.Rig, begin time.Time) (n float64) {
	for _, e := range r.Requests("tidegate") {
		if !e.At.Before(begin) && isWrite(e) {
			n++
		}
	}
	return n
}

// settle waits for a second in which kube-apiserver gets next to no requests, so that one run's tail does not weigh
// on the next.
func settle(b *testing.B, r *rig.Rig) {
	const fewBytes = 10_000
	for size, begin := int64(-fewBytes), time.Now(); time.Since(begin) < patience; time.Sleep(time.Second) {
		log, err := os.Stat(r.Sandbox.AuditLog())
		rig.Must(b, err)
		if log.Size()-size < fewBytes {
			return
		}
		size = log.Size()
	}
	b.Fatal("the cluster does not come to rest")
}

// each calls do with 0 to n-1, several at a time.
func each(b *testing.B, n int, do func(i int) error) {
	var group errgroup.Group
	group.SetLimit(callers)
	for i := range n {
		group.Go(func() error { return do(i) })
	}
	rig.Must(b, group.Wait())
}

// watchUntil returns once n objects of the list's kind have each been done. It may first be shown an older
// version of an object, so done must not hold for one.
func watchUntil[T client.Object](
	b *testing.B, r *rig.Rig, list client.ObjectList, n int, done func(T) bool, options ...client.ListOption,
) {
	ctx, cancel := context.WithTimeout(b.Context(), patience)
	defer cancel()
	// Without a resourceVersion, a watch first waits for kube-apiserver's cache to catch up with etcd. For a kind that
	// is not being written, that takes seconds, which would count as Tidegate's.
	fromCache := &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}}
	options = append(options, fromCache)
	// kube-apiserver ends a watch that falls behind.
	for finished := map[client.ObjectKey]bool{}; len(finished) < n; {
		events, err := r.Kube.Watch(ctx, list, options...)
		rig.Must(b, err)
		for event := range events.ResultChan() {
			if object, ok := event.Object.(T); ok && done(object) {
				finished[client.ObjectKeyFromObject(object)] = true
				if len(finished) == n {
					break
				}
			}
		}
		events.Stop()
	}
}

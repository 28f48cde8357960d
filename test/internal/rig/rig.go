// Package rig is the harness of the end-to-end tests: a sandbox, the built binary, and clients of both.
package rig

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"tidegate.dev/tidegate/internal/kruise"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/sandbox"
	"tidegate.dev/tidegate/server/auth"
)

// Rig is one sandbox and the servers that run against it. It is safe for concurrent use.
type Rig struct {
	Sandbox *sandbox.Sandbox
	// Kube is an administrator's client. It has no cache.
	Kube client.WithWatch
	// SecretFile holds the key that signs this rig's tokens.
	SecretFile string

	options sandbox.Options
	secret  []byte

	installing sync.Mutex
	installed  atomic.Bool
	// hasOwnValues is true if a test has installed the chart with values of its own.
	hasOwnValues atomic.Bool

	mu      sync.Mutex
	servers []*Server
	members []*Rig
}

var (
	shared  *Rig
	audited = sandbox.Options{Audit: true}
)

func init() { ctrllog.SetLogger(logr.Discard()) }

// Main is the body of a TestMain. It starts the rig that Shared returns, calls setup unless that
// is nil, runs the tests, stops everything and exits.
func Main(m *testing.M, setup func(*Rig) error) {
	var err error
	shared, err = start(context.Background(), audited)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	if setup != nil {
		err = setup(shared)
	}
	code := 0
	if err == nil {
		code = m.Run()
	}
	if code != 0 {
		fmt.Fprint(os.Stderr, shared.logTails())
	}
	err = errors.Join(err, shared.MissingRights(), shared.stop())
	for _, pool := range pools {
		err = errors.Join(err, pool.stop())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

// Serving returns the usual setup for Main. It puts the result of Serve into server, and waits for the guard.
func Serving(server **Server, args ...string) func(*Rig) error {
	return func(r *Rig) (err error) {
		*server, err = r.Serve(args...)
		if err != nil {
			return err
		}
		return r.AwaitGuard()
	}
}

// ServeFromPods has the pods of every rig that is started from now on answer HTTP, but for those of NewWith. It is
// for a TestMain that has called network.Isolate.
func ServeFromPods() { audited.ServeHTTP = true }

// Shared returns the rig that Main started. Tests share it, each in a namespace of its own.
func Shared() *Rig {
	if shared == nil {
		panic("rig.Shared needs a TestMain that calls rig.Main")
	}
	return shared
}

// New starts a control plane for one test, which may break it at will. That takes seconds of processor time,
// so prefer Shared, and then a Pool.
func New(t testing.TB) *Rig { return NewWith(t, audited) }

// NewWith is New with other options. Without Audit, kube-apiserver is faster and Requests panics.
// Unless the options name a version, TIDEGATE_TEST_KUBERNETES and TIDEGATE_TEST_FEATURE_GATES apply.
func NewWith(t testing.TB, o sandbox.Options) *Rig {
	t.Helper()
	r, err := start(t.Context(), o)
	Must(t, err)
	t.Cleanup(func() { r.Stop(t) })
	return r
}

func start(ctx context.Context, o sandbox.Options) (*Rig, error) {
	// Feature gates differ between versions, so a test that names its version gets only the gates that it names.
	if o.Kubernetes == "" {
		o.Kubernetes = os.Getenv("TIDEGATE_TEST_KUBERNETES")
		o.FeatureGates = strings.Trim(os.Getenv("TIDEGATE_TEST_FEATURE_GATES")+","+o.FeatureGates, ",")
	}
	box, err := sandbox.Start(ctx, o)
	if err != nil {
		return nil, err
	}
	return newRig(box, o)
}

// newRig stops the sandbox if it fails.
func newRig(box *sandbox.Sandbox, o sandbox.Options) (_ *Rig, err error) {
	r := &Rig{
		Sandbox:    box,
		SecretFile: filepath.Join(box.Dir(), "jwt-secret"),
		options:    o,
		secret:     []byte(rand.Text() + rand.Text()),
	}
	scheme := runtime.NewScheme()
	err = errors.Join(os.WriteFile(r.SecretFile, r.secret, 0o600), clientgoscheme.AddToScheme(scheme),
		apiextensionsv1.AddToScheme(scheme), v1alpha1.AddToScheme(scheme), kruise.AddToScheme(scheme),
		gatewayv1.Install(scheme))
	if err == nil {
		r.Kube, err = client.NewWithWatch(box.Config(), client.Options{Scheme: scheme})
	}
	if err != nil {
		return nil, errors.Join(err, box.Stop())
	}
	return r, nil
}

func (r *Rig) started() []*Server {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.servers)
}

// Stop stops the rig at the end of a test or before it, and shows the servers' logs if the test has failed.
func (r *Rig) Stop(t testing.TB) {
	if t.Failed() {
		t.Log(r.logTails())
	}
	if err := r.stop(); err != nil {
		t.Error(err)
	}
}

func (r *Rig) stop() error {
	err := r.stopServers()
	for _, member := range r.members {
		err = errors.Join(err, member.stop())
	}
	return errors.Join(err, r.Sandbox.Stop())
}

// stopServers uses SIGKILL, since a test may have left Kubernetes or Redis in a state that slows a graceful exit.
// It returns an error if a server that was built with -race has reported a data race.
func (r *Rig) stopServers() (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.servers {
		err = errors.Join(err, s.process.Kill(), s.log.Close(), raceIn(s.ownLog()))
	}
	r.servers = nil
	return err
}

// Token returns a token that this rig's servers accept. Grants are written as "shop=operator".
func (r *Rig) Token(subject string, grants ...string) string {
	return r.TokenIn(subject, nil, grants...)
}

// TokenIn is Token for a member of the groups.
func (r *Rig) TokenIn(subject string, groups []string, grants ...string) string {
	parsed, err := auth.ParseGrants(grants)
	if err != nil {
		panic(err)
	}
	bearer := auth.Caller{Subject: subject, Grants: parsed, Groups: groups, Expires: time.Now().Add(24 * time.Hour)}
	token, err := auth.SignFor(r.secret, bearer)
	if err != nil {
		panic(err)
	}
	return token
}

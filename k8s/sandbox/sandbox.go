// Package sandbox runs a Kubernetes control plane on loopback for the demo, tests and benchmarks.
//
// etcd, kube-apiserver, kube-controller-manager and Redis are the real programs. Only the node is
// simulated: words in an image's name choose how its containers behave. See docs/development.md.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/netip"
	"os"
	"runtime"
	"slices"
	"sync"

	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"tidegate.dev/tidegate/k8s/sandbox/internal/kubelet"
	"tidegate.dev/tidegate/k8s/sandbox/internal/programs"
)

// Options configures Start.
type Options struct {
	// Log receives install and progress messages. Nil is silent.
	Log io.Writer
	// Audit turns on kube-apiserver's audit log: one JSON line for each completed request, at Metadata level.
	Audit bool
	// RedisOptional lets Start go on without Redis if it can be neither found nor installed.
	RedisOptional bool
	// Kubernetes is one of KubernetesVersions, with or without its last number: "1.30" or "1.30.3".
	// If it is empty, the sandbox runs the programs on PATH, or else the newest version.
	Kubernetes string
	// FeatureGates, such as "AllBeta=true,MaxUnavailableStatefulSet=true", goes to kube-apiserver and
	// kube-controller-manager. With any gates, the alpha and beta APIs that they may need are served too.
	FeatureGates string
	// ServeHTTP has each running container answer HTTP with its image, on its pod's address and its TCP ports.
	// PodRange must be local for that, as it can be made in a network namespace.
	ServeHTTP bool

	// member leaves Redis out.
	member bool
}

// Sandbox is a running control plane with one simulated node.
type Sandbox struct {
	options    Options
	dir        *workdir
	ca         *authority
	server     string
	config     *rest.Config
	kubeconfig string
	etcdURL    string
	redisURL   string
	auditLog   string

	apiServer, controllerManager, redis *Process

	// cleanups run in reverse, so that nothing outlives what it depends on.
	cleanups []func() error
	stopOnce sync.Once
	stopErr  error
}

var errNeedsLinux = errors.New("the sandbox needs Linux; on " + runtime.GOOS +
	", run `tidegate serve --install` against a cluster of your own")

// Start installs the programs that are missing, starts them and returns once workloads can run.
// ctx bounds only the start: the sandbox lives until Stop, or until this process ends in any way.
func Start(ctx context.Context, o Options) (*Sandbox, error) {
	if runtime.GOOS != "linux" {
		return nil, errNeedsLinux
	}
	if o.Log == nil {
		o.Log = io.Discard
	}
	if o.Kubernetes != "" {
		if _, err := programs.KubernetesRelease(o.Kubernetes); err != nil {
			return nil, err
		}
	}
	paths, err := findPrograms(ctx, o)
	if err != nil {
		return nil, err
	}
	removeAbandonedWorkdirs()
	s := &Sandbox{options: o}
	if err := s.start(ctx, o, paths); err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

// StartMembers starts n more control planes side by side, each with its own node and no Redis. After an error
// none is left.
func StartMembers(ctx context.Context, n int, o Options) ([]*Sandbox, error) {
	members, errs := make([]*Sandbox, n), make([]error, n)
	o.member, o.Log = true, nil
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() { members[i], errs[i] = Start(ctx, o) })
	}
	all.Wait()
	err := errors.Join(errs...)
	if err == nil {
		return members, nil
	}
	for _, member := range members {
		if member != nil {
			err = errors.Join(err, member.Stop())
		}
	}
	return nil, err
}

// Program returns the path of etcd, kube-apiserver, kube-controller-manager, kubectl, redis-server,
// prometheus, promtool, helm, helm3, helm4, traefik, npm or golangci-lint. One that is not on PATH is installed into
// the cache folder, with messages to log, which may be nil. If that fails, the error says what to install.
func Program(ctx context.Context, name string, log io.Writer) (path string, err error) {
	return programs.Find(ctx, name, log)
}

// KubernetesVersions returns the releases that Options.Kubernetes may name, oldest first.
func KubernetesVersions() []string { return programs.KubernetesReleases() }

// PodRange returns the range of the pods' addresses.
func PodRange() netip.Prefix { return kubelet.PodRange }

// Kubectl returns the path of a kubectl of the version that Options.Kubernetes named, and installs it if need be.
func (s *Sandbox) Kubectl(ctx context.Context) (path string, err error) {
	return programs.FindKubernetes(ctx, "kubectl", s.options.Kubernetes, s.options.Log)
}

// programPaths locates the control plane. redis is empty if the sandbox goes without.
type programPaths struct{ etcd, apiServer, controllerManager, redis string }

func findPrograms(ctx context.Context, o Options) (paths programPaths, err error) {
	// Every failure is reported at once, so that one round of installing is enough.
	errs := make([]error, 3)
	paths.etcd, errs[0] = Program(ctx, "etcd", o.Log)
	paths.apiServer, errs[1] = programs.FindKubernetes(ctx, "kube-apiserver", o.Kubernetes, o.Log)
	paths.controllerManager, errs[2] = programs.FindKubernetes(ctx, "kube-controller-manager", o.Kubernetes, o.Log)
	if !o.member {
		paths.redis, err = Program(ctx, "redis-server", o.Log)
	}
	if ctx.Err() != nil {
		return paths, ctx.Err()
	}
	if err != nil && o.RedisOptional {
		_, _ = fmt.Fprintf(o.Log, "Going on without Redis: %v\n", err)
		err = nil
	}
	return paths, errors.Join(append(errs, err)...)
}

func (s *Sandbox) start(ctx context.Context, o Options, paths programPaths) (err error) {
	s.dir, err = newWorkdir()
	if err != nil {
		return err
	}
	s.cleanups = append(s.cleanups, s.dir.remove)
	s.ca, err = newAuthority()
	if err != nil {
		return err
	}
	_, _ = fmt.Fprintf(o.Log, "Starting the control plane in %s\n", s.dir.path)
	if paths.redis != "" {
		s.redis, s.redisURL, err = startRedis(ctx, paths.redis, s.dir)
		if err != nil {
			return err
		}
		s.cleanups = append(s.cleanups, s.redis.Stop)
	}
	s.etcdURL, err = s.startEtcd(ctx, paths.etcd)
	if err != nil {
		return err
	}
	if err := s.startAPIServer(ctx, paths.apiServer, s.etcdURL, o.Audit); err != nil {
		return err
	}
	if err := s.startKubelet(ctx); err != nil {
		return err
	}
	return s.startControllerManager(ctx, paths.controllerManager)
}

func (s *Sandbox) startKubelet(ctx context.Context) error {
	config, _, err := s.identity("sandbox-kubelet")
	if err != nil {
		return err
	}
	server, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	version, err := server.ServerVersion()
	if err != nil {
		return err
	}
	log, err := os.Create(s.dir.file("kubelet.log"))
	if err != nil {
		return err
	}
	s.cleanups = append(s.cleanups, log.Close)
	options := kubelet.Options{Version: version.GitVersion, ServeHTTP: s.options.ServeHTTP}
	node, err := kubelet.Start(ctx, config, options, slog.New(slog.NewTextHandler(log, nil)))
	if err != nil {
		return fmt.Errorf("starting the simulated kubelet: %w", err)
	}
	s.cleanups = append(s.cleanups, func() error { node.Stop(); return nil })
	return nil
}

// Stop ends everything that Start started, suspended or not, and removes Dir. It may be called again.
func (s *Sandbox) Stop() error {
	s.stopOnce.Do(func() {
		for _, cleanup := range slices.Backward(s.cleanups) {
			s.stopErr = errors.Join(s.stopErr, cleanup())
		}
	})
	return s.stopErr
}

// Config returns a fresh copy of the administrator's client configuration, without client-side throttling.
func (s *Sandbox) Config() *rest.Config { return rest.CopyConfig(s.config) }

// Kubeconfig returns the path of the administrator's kubeconfig. Its credentials are inline.
func (s *Sandbox) Kubeconfig() string { return s.kubeconfig }

// KubeconfigFor writes a kubeconfig for another administrator, so that the audit log tells callers apart.
func (s *Sandbox) KubeconfigFor(user string) (path string, err error) {
	if user == "" {
		return "", errors.New("a kubeconfig needs a user name")
	}
	_, path, err = s.identity(user)
	return path, err
}

// EtcdURL returns the http:// address of etcd.
func (s *Sandbox) EtcdURL() string { return s.etcdURL }

// RedisURL returns the redis:// address, or "" if the sandbox runs without Redis.
func (s *Sandbox) RedisURL() string { return s.redisURL }

// AuditLog returns the path of the audit log, or "" without Options.Audit.
func (s *Sandbox) AuditLog() string { return s.auditLog }

// Dir returns the temporary folder that holds data, credentials and each program's log.
func (s *Sandbox) Dir() string { return s.dir.path }

// APIServer returns the kube-apiserver process.
func (s *Sandbox) APIServer() *Process { return s.apiServer }

// ControllerManager returns the kube-controller-manager process.
func (s *Sandbox) ControllerManager() *Process { return s.controllerManager }

// Redis returns the Redis process, or nil if the sandbox runs without Redis.
func (s *Sandbox) Redis() *Process { return s.redis }

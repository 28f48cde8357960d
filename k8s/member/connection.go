package member

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/connrotation"
)

const (
	// usersAtOnce keeps a member that hangs from taking every worker.
	usersAtOnce = 4
	// useTimeout bounds one use of a connection.
	useTimeout = 45 * time.Second
)

// The reasons for which a kind cannot be placed in a member.
var (
	ErrUnknownKind = errors.New("the cluster does not serve that kind at that apiVersion")
	ErrUnfitKind   = errors.New("only namespaced kinds that can be applied and watched can be placed")
)

// clients are those of one kubeconfig. They outlive a Connection.
type clients struct {
	objects *dynamic.DynamicClient
	server  *discovery.DiscoveryClient
	dialer  *connrotation.Dialer
}

// errNoClient stands in for the libraries' errors, which may quote the kubeconfig.
var errNoClient = errors.New("no client can be made of it")

func newClients(config *rest.Config) (*clients, error) {
	dialer := connrotation.NewDialer((&net.Dialer{Timeout: probeTimeout}).DialContext)
	config.Dial = dialer.DialContext
	config.QPS = -1
	config.UserAgent = "tidegate"
	config.WarningHandler = rest.NoWarnings{} // A warning may quote a manifest's values.
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, errNoClient
	}
	objects, err := dynamic.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, errNoClient
	}
	server, err := discovery.NewDiscoveryClientForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, errNoClient
	}
	return &clients{objects: objects, server: server, dialer: dialer}, nil
}

// Connection is a member for as long as it answers.
type Connection struct {
	*clients
	// lifetime ends when the member fails a heartbeat or is forgotten. All requests and watches end with it.
	lifetime context.Context
	cancel   context.CancelFunc
	// probeNow brings the next heartbeat forward.
	probeNow chan struct{}
	// users is the semaphore of Use.
	users chan struct{}
	// notifyFollower is called when an object changes that someone follows.
	notifyFollower func(types.NamespacedName)

	mu        sync.Mutex
	resources map[schema.GroupVersionKind]schema.GroupVersionResource
	watches   map[scope]*watch
	following map[types.NamespacedName][]Ref
}

func newConnection(ctx context.Context, shared *clients, notifyFollower func(types.NamespacedName)) *Connection {
	c := &Connection{
		clients:        shared,
		notifyFollower: notifyFollower,
		probeNow:       make(chan struct{}, 1),
		users:          make(chan struct{}, usersAtOnce),
		resources:      map[schema.GroupVersionKind]schema.GroupVersionResource{},
		watches:        map[scope]*watch{},
		following:      map[types.NamespacedName][]Ref{},
	}
	c.lifetime, c.cancel = context.WithCancel(ctx)
	return c
}

func (c *Connection) close() {
	c.cancel()
	c.dialer.CloseAll()
}

// probe returns the member's version of Kubernetes. Anyone may read /version, but a credential that is sent must
// be good, so this tests the credential too.
func (c *Connection) probe() (string, error) {
	ctx, cancel := context.WithTimeout(c.lifetime, probeTimeout)
	defer cancel()
	var info version.Info
	if err := c.read(ctx, "/version", &info); err != nil {
		return "", err
	}
	return fmt.Sprintf("%.63s", info.GitVersion), nil
}

func (c *Connection) read(ctx context.Context, path string, into any) error {
	result := c.server.RESTClient().Get().AbsPath(path).MaxRetries(0).Do(ctx)
	// Error has the member's own words for a refusal, where Raw's error only says "unknown".
	if err := result.Error(); err != nil {
		return err
	}
	text, _ := result.Raw()
	return json.Unmarshal(text, into)
}

// Use returns a context that ends with the connection, or false if too many use it already. Call done afterwards.
func (c *Connection) Use(ctx context.Context) (_ context.Context, done func(), ok bool) {
	select {
	case c.users <- struct{}{}:
	default:
		return nil, nil, false
	}
	ctx, cancel := context.WithTimeout(ctx, useTimeout)
	stop := context.AfterFunc(c.lifetime, cancel)
	done = func() {
		stop()
		cancel()
		<-c.users
	}
	return ctx, done, true
}

// Answers tells a member that is out of reach from one that fails a single request, such as for an aggregated API.
func (c *Connection) Answers() bool {
	cause, _ := c.Diagnose()
	return cause == ""
}

// Diagnose asks the member now, and returns what State would say is wrong with it. Both are empty if it answers.
func (c *Connection) Diagnose() (cause, trouble string) {
	_, err := c.probe()
	if err == nil {
		return "", ""
	}
	c.probeSoon()
	return diagnose(err)
}

// probeSoon brings the next heartbeat forward.
func (c *Connection) probeSoon() {
	select {
	case c.probeNow <- struct{}{}:
	default:
	}
}

// Ref names an object in a member.
type Ref struct {
	scope
	name string
}

// scope is one kind in one namespace.
type scope struct {
	resource  schema.GroupVersionResource
	namespace string
}

// Resolve asks the member itself whether a kind is namespaced. The kind must be spelt exactly:
// the usual REST mappers also take "secret" for Secret, which would get past a check by name.
func (c *Connection) Resolve(ctx context.Context, kind schema.GroupVersionKind, namespace, name string) (Ref, error) {
	c.mu.Lock()
	resource, known := c.resources[kind]
	c.mu.Unlock()
	if !known {
		var err error
		resource, err = c.discover(ctx, kind)
		if err != nil {
			return Ref{}, err
		}
		c.mu.Lock()
		c.resources[kind] = resource
		c.mu.Unlock()
	}
	return Ref{scope{resource, namespace}, name}, nil
}

func (c *Connection) discover(ctx context.Context, kind schema.GroupVersionKind) (schema.GroupVersionResource, error) {
	path := "/apis/" + kind.Group + "/" + kind.Version
	if kind.Group == "" {
		path = "/api/" + kind.Version
	}
	var served metav1.APIResourceList
	if err := c.read(ctx, path, &served); err != nil && !apierrors.IsNotFound(err) {
		return schema.GroupVersionResource{}, err
	}
	for _, r := range served.APIResources {
		isSubresource := strings.Contains(r.Name, "/")
		if r.Kind != kind.Kind || isSubresource {
			continue
		}
		if !r.Namespaced || !slices.Contains(r.Verbs, "patch") || !slices.Contains(r.Verbs, "watch") {
			return schema.GroupVersionResource{}, ErrUnfitKind
		}
		return kind.GroupVersion().WithResource(r.Name), nil
	}
	return schema.GroupVersionResource{}, ErrUnknownKind
}

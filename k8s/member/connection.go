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

// usersAtOnce keeps a member that hangs from taking every worker.
const usersAtOnce = 4

// The reasons for which a kind cannot be placed in a member.
var (
	ErrUnknownKind = errors.New("the cluster does not serve that kind at that apiVersion")
	ErrUnfitKind   = errors.New("only namespaced kinds that can be applied and watched can be placed")
)

// route is the clients of one kubeconfig.
type route struct {
	objects *dynamic.DynamicClient
	server  *discovery.DiscoveryClient
	dialer  *connrotation.Dialer
}

func newRoute(config *rest.Config) (*route, error) {
	r := &route{dialer: connrotation.NewDialer((&net.Dialer{Timeout: probeTimeout}).DialContext)}
	// A warning may quote a manifest's values.
	config.Dial, config.QPS, config.UserAgent, config.WarningHandler = r.dialer.DialContext, -1, "tidegate", rest.NoWarnings{}
	shared, err := rest.HTTPClientFor(config)
	if err == nil {
		r.objects, err = dynamic.NewForConfigAndClient(config, shared)
	}
	if err == nil {
		r.server, err = discovery.NewDiscoveryClientForConfigAndClient(config, shared)
	}
	if err != nil {
		return nil, errors.New("no client can be made of it")
	}
	return r, nil
}

// Connection is a member for as long as it answers.
type Connection struct {
	*route
	life  context.Context
	end   context.CancelFunc
	doubt chan struct{}
	users chan struct{}
	touch func(types.NamespacedName)

	mu        sync.Mutex
	resources map[schema.GroupVersionKind]schema.GroupVersionResource
	watches   map[scope]*watch
	following map[types.NamespacedName][]Ref
}

func newConnection(ctx context.Context, way *route, touch func(types.NamespacedName)) *Connection {
	c := &Connection{
		route:     way,
		touch:     touch,
		doubt:     make(chan struct{}, 1),
		users:     make(chan struct{}, usersAtOnce),
		resources: map[schema.GroupVersionKind]schema.GroupVersionResource{},
		watches:   map[scope]*watch{},
		following: map[types.NamespacedName][]Ref{},
	}
	c.life, c.end = context.WithCancel(ctx)
	return c
}

func (c *Connection) close() {
	c.end()
	c.dialer.CloseAll()
}

// probe returns Kubernetes' version, or with an error the known one. Anyone may read /version, but a credential that is sent must be good.
func (c *Connection) probe(known string) (string, error) {
	ctx, cancel := context.WithTimeout(c.life, probeTimeout)
	defer cancel()
	var info version.Info
	if err := c.read(ctx, "/version", &info); err != nil {
		return known, err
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
	ctx, cancel := context.WithTimeout(ctx, 45*time.Second)
	forget := context.AfterFunc(c.life, cancel)
	return ctx, func() { forget(); cancel(); <-c.users }, true
}

// Answers tells a member that is out of reach from one that fails a single request, such as for an aggregated API.
func (c *Connection) Answers() bool {
	cause, _ := c.Diagnose()
	return cause == ""
}

// Diagnose asks the member now, and returns what State would say is wrong with it. Both are empty if it answers.
func (c *Connection) Diagnose() (cause, trouble string) {
	_, err := c.probe("")
	if err == nil {
		return "", ""
	}
	c.hurry()
	return diagnose(err)
}

// hurry brings the next heartbeat forward.
func (c *Connection) hurry() {
	select {
	case c.doubt <- struct{}{}:
	default:
	}
}

// Ref names an object in a member.
type Ref struct {
	scope
	name string
}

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
	if known {
		return Ref{scope{resource, namespace}, name}, nil
	}
	path := "/apis/" + kind.Group + "/" + kind.Version
	if kind.Group == "" {
		path = "/api/" + kind.Version
	}
	var served metav1.APIResourceList
	if err := c.read(ctx, path, &served); err != nil && !apierrors.IsNotFound(err) {
		return Ref{}, err
	}
	for _, r := range served.APIResources {
		if r.Kind != kind.Kind || strings.Contains(r.Name, "/") {
			continue
		}
		if !r.Namespaced || !slices.Contains(r.Verbs, "patch") || !slices.Contains(r.Verbs, "watch") {
			return Ref{}, ErrUnfitKind
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.resources[kind] = kind.GroupVersion().WithResource(r.Name)
		return Ref{scope{c.resources[kind], namespace}, name}, nil
	}
	return Ref{}, ErrUnknownKind
}

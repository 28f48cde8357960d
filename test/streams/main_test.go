// Package streams tests Server-Sent Events, subscriptions and waits through the built binary against the sandbox.
package streams

import (
	"encoding/json"
	"strconv"
	"testing"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

// Writes go to main, and streams come from the replicas.
var main, cached, uncached *rig.Server

func TestMain(m *testing.M) {
	rig.Main(m, func(r *rig.Rig) (err error) {
		main, err = r.Serve("--prometheus-url=http://127.0.0.1:1")
		if err != nil {
			return err
		}
		cached, err = r.Serve("--roles=api")
		if err != nil {
			return err
		}
		uncached, err = r.Serve("--roles=api", "--redis=")
		return err
	})
}

const (
	gated = `{name: r, target: {kind: Deployment, name: web}, images: {app: "web:v2"}, ` +
		`batches: [{replicas: 1, pause: true}]}`
	pool = `{"target": {"kind": "Deployment", "name": "web"}, "replicas": 1}`
)

// site is one test's namespace, with a Deployment called web.
type site struct {
	*rig.Rig
	namespace, path, token string
	// api is for writes.
	api *rig.Client
}

func newSite(t *testing.T, r *rig.Rig, server *rig.Server) *site {
	namespace := r.Namespace(t)
	r.CreateReady(t, rig.Deployment(namespace, "web", "web:v1", 4))
	token := r.Token(namespace, namespace+"=admin")
	return &site{
		Rig:       r,
		namespace: namespace,
		path:      "/api/v1/namespaces/" + namespace + "/",
		token:     token,
		api:       server.As(token),
	}
}

func eachReplica(t *testing.T, test func(*testing.T, *site, *rig.Client)) {
	t.Parallel()
	for name, server := range map[string]*rig.Server{"cached": cached, "uncached": uncached} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, rig.Shared(), main)
			test(t, s, server.As(s.token))
		})
	}
}

// forwards fails if a stream of one rollout ever goes back.
type forwards struct {
	*rig.Stream
	version int
	ready   int32
}

func (f *forwards) until(t *testing.T, test func(*store.Rollout) bool) {
	t.Helper()
	for {
		var view store.Rollout
		event := f.Until("Rollout")
		rig.Must(t, json.Unmarshal([]byte(event.Data), &view))
		version, _ := strconv.Atoi(view.ResourceVersion)
		if version < f.version || view.UpdatedReadyReplicas < f.ready {
			t.Fatalf("after version %d with %d ready came %s", f.version, f.ready, event.Data)
		}
		f.version, f.ready = version, view.UpdatedReadyReplicas
		if test(&view) {
			return
		}
	}
}

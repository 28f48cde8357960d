package streams

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"tidegate.dev/tidegate/server/auth"
	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

const subscription = `subscription {rolloutChanged {phase reason}}`

func TestAThousandStreamsAndOneThatNeverReadsLeaveNothingBehind(t *testing.T) {
	s := newSite(t, rig.Shared(), main)
	own, err := s.Serve("--roles=api")
	rig.Must(t, err)
	defer own.Kill()
	replica := own.As(s.token)
	r := s.api.Start(t, s.namespace, gated)
	r.AwaitGate(0)
	round := func(n int) {
		var streams []*rig.Stream
		for range n / 2 {
			streams = append(streams, replica.Follow(t, s.path+"events"), replica.Subscribe(t, subscription))
		}
		for _, stream := range streams {
			stream.Until(`"phase":"Paused"`)
			stream.Close()
		}
	}
	goroutines := own.Metric(t, "go_goroutines")
	settled := func() {
		rig.Eventually(t, "the goroutines to end", func() error {
			if now := own.Metric(t, "go_goroutines"); now > goroutines+5 {
				return fmt.Errorf("there are %g, and were %g", now, goroutines)
			}
			return nil
		})
	}
	round(1000)
	settled()

	// A small window, and views of about 100 kB, soon fill the connection of a client that never reads.
	deaf, err := net.Dial("tcp", strings.TrimPrefix(own.URL, "http://"))
	rig.Must(t, err)
	defer func() { _ = deaf.Close() }()
	rig.Must(t, deaf.(*net.TCPConn).SetReadBuffer(1024))
	_, err = fmt.Fprintf(deaf, "GET %sevents HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer %s\r\n\r\n", s.path,
		s.token)
	rig.Must(t, err)
	keen := replica.Follow(t, s.path+"events")
	for i := range 60 {
		check := fmt.Sprintf(`{name: c%%d, prometheus: {query: %q, min: %d}}`, strings.Repeat("x", 2000), 1000+i)
		batch := "{replicas: 2, bakeSeconds: 1, checks: [" + fmt.Sprintf(check, 1) + "," + fmt.Sprintf(check, 2) + "]},"
		r.Resize("[{replicas: 1, pause: true},"+strings.Repeat(batch, 25)+"]").Want(t, http.StatusOK)
		keen.Until(fmt.Sprint(`"min":`, 1000+i))
	}
	keen.Close()
	settled()
	rig.Eventually(t, "the memory to be freed", func() error {
		// Requests make garbage, and so bring a collection about.
		replica.Do(http.MethodGet, r.Path, nil)
		if heap := own.Metric(t, "go_memstats_heap_alloc_bytes") / (1 << 20); heap > 20 {
			return fmt.Errorf("the heap has %.0f MiB", heap)
		}
		return nil
	})
}

func TestAStreamEndsWithItsTokenOrItsServer(t *testing.T) {
	t.Parallel()
	s := newSite(t, rig.Shared(), main)
	own, err := s.Serve("--roles=api")
	rig.Must(t, err)
	secret, err := os.ReadFile(s.SecretFile)
	rig.Must(t, err)
	token, err := auth.Sign(secret, "brief", auth.Grants{s.namespace: auth.Viewer}, time.Now().Add(8*time.Second))
	rig.Must(t, err)
	events, socket := own.As(token).Follow(t, s.path+"events"), own.As(token).Subscribe(t, subscription)
	lasting, lastingSocket := own.As(s.token).Follow(t, s.path+"events"), own.As(s.token).Subscribe(t, subscription)
	socket.Until("null")
	lastingSocket.Until("null")
	socket.Until("closed", "4403", "the token has expired")
	events.Until("Error", "UNAUTHENTICATED", "the token has expired")
	events.Until("closed", "EOF")
	own.Stop()
	lasting.Until("Error", "the server is stopping")
	lastingSocket.Until("closed", "the server is stopping")
}

func TestAStreamIsNeverSilentlyStale(t *testing.T) {
	t.Parallel()
	own := rig.New(t)
	server, err := own.Serve()
	rig.Must(t, err)
	s := newSite(t, own, server)
	events := forwards{Stream: s.api.Follow(t, s.path+"events")}
	r := s.api.Start(t, s.namespace, `{name: r, target: {kind: Deployment, name: web}, images: {app: "web:v2"},
  batches: [{replicas: 1, pause: true}, {replicas: 2, pause: true}, {replicas: 3, pause: true}]}`)
	gate := func(batch int32) {
		t.Helper()
		events.until(t, func(view *store.Rollout) bool {
			return view.Reason == "AwaitingApproval" && view.CurrentBatch == batch
		})
	}
	gate(0)
	rig.Must(t, own.Sandbox.Redis().Suspend())
	r.Do("resume")
	gate(1)
	rig.Must(t, own.Sandbox.Redis().Restart(t.Context()))
	r.Do("resume")
	gate(2)

	socket := s.api.Subscribe(t, subscription)
	socket.Until("Paused")
	rig.Must(t, own.Sandbox.APIServer().Kill())
	events.Until("Error", "UNAVAILABLE")
	socket.Until("error", "UNAVAILABLE")
	_, reply := s.api.Events(t, s.path+"events")
	reply.Want(t, http.StatusServiceUnavailable)
	rig.Must(t, own.Sandbox.APIServer().Restart(t.Context()))
	events.Stream = s.api.Follow(t, s.path+"events", "Last-Event-ID", "0")
	r.Do("resume")
	events.until(t, func(view *store.Rollout) bool { return view.Phase == store.PhaseSucceeded })
}

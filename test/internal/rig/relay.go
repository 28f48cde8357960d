package rig

import (
	"io"
	"net"
	"net/url"
	"path/filepath"
	"sync"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
)

// Relay stands between a server and kube-apiserver, and breaks their connection on request.
type Relay struct {
	// Kubeconfig leads through the relay.
	Kubeconfig string

	// flow is held for writing while the relay is frozen.
	flow     sync.RWMutex
	conns    sync.Map
	listener net.Listener
}

// Relay starts a relay that stops with the test.
func (r *Rig) Relay(t testing.TB) *Relay {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	relay := &Relay{Kubeconfig: filepath.Join(t.TempDir(), "kubeconfig"), listener: listener}
	t.Cleanup(relay.Close)

	path, err := r.Sandbox.KubeconfigFor("tidegate")
	Must(t, err)
	config, err := clientcmd.LoadFromFile(path)
	Must(t, err)
	for _, cluster := range config.Clusters {
		cluster.Server = "https://" + listener.Addr().String()
	}
	Must(t, clientcmd.WriteToFile(*config, relay.Kubeconfig))
	upstream, err := url.Parse(r.Sandbox.Config().Host)
	Must(t, err)
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", upstream.Host)
			if err != nil {
				_ = near.Close()
				continue
			}
			go relay.copy(near, far)
			go relay.copy(far, near)
		}
	}()
	return relay
}

func (r *Relay) copy(to, from net.Conn) {
	r.conns.Store(to, nil)
	_, _ = io.Copy(gated{to, &r.flow}, from)
	_ = to.Close()
	r.conns.Delete(to)
}

type gated struct {
	io.Writer
	flow *sync.RWMutex
}

func (g gated) Write(p []byte) (int, error) {
	g.flow.RLock()
	defer g.flow.RUnlock()
	return g.Writer.Write(p)
}

// Close refuses every connection from now on.
func (r *Relay) Close() {
	_ = r.listener.Close()
	r.Cut()
}

// Cut closes every open connection, and so every watch.
func (r *Relay) Cut() {
	r.conns.Range(func(conn, _ any) bool {
		_ = conn.(net.Conn).Close()
		return true
	})
}

// Freeze holds all traffic back, with no sign to either side, until thaw is called.
func (r *Relay) Freeze() (thaw func()) {
	r.flow.Lock()
	return sync.OnceFunc(r.flow.Unlock)
}

package rig

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"sync"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Lag is a proxy between a server and kube-apiserver that can delay the watch on pods, and nothing else.
type Lag struct {
	// Kubeconfig leads through the proxy.
	Kubeconfig string

	flow sync.RWMutex
}

// Lag starts a Lag that stops with the test.
func (r *Rig) Lag(t testing.TB) *Lag {
	t.Helper()
	lag := &Lag{Kubeconfig: filepath.Join(t.TempDir(), "kubeconfig")}
	upstream, err := url.Parse(r.Sandbox.Config().Host)
	Must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(upstream)
	proxy.Transport, err = rest.TransportFor(r.Sandbox.Config())
	Must(t, err)
	proxy.FlushInterval = -1
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	proxy.ModifyResponse = func(response *http.Response) error {
		if address := response.Request.URL; address.Path == "/api/v1/pods" && address.Query().Get("watch") == "true" {
			response.Body = lagging{response.Body, &lag.flow}
		}
		return nil
	}
	front := httptest.NewServer(proxy)
	t.Cleanup(func() { _ = front.Listener.Close(); front.CloseClientConnections() })
	Must(t, clientcmd.WriteToFile(clientcmdapi.Config{
		CurrentContext: "lag",
		Clusters: map[string]*clientcmdapi.Cluster{
			"lag": {Server: front.URL},
		},
		Contexts: map[string]*clientcmdapi.Context{"lag": {Cluster: "lag"}},
	}, lag.Kubeconfig))
	return lag
}

// Hold keeps pod events back until release is called.
func (l *Lag) Hold() (release func()) {
	l.flow.Lock()
	return sync.OnceFunc(l.flow.Unlock)
}

type lagging struct {
	io.ReadCloser
	flow *sync.RWMutex
}

func (l lagging) Read(p []byte) (int, error) {
	n, err := l.ReadCloser.Read(p)
	l.flow.RLock()
	defer l.flow.RUnlock()
	return n, err
}

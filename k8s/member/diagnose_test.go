package member

import (
	"context"
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"k8s.io/client-go/rest"
)

// A wrong credential and a wrong authority are tested against Kubernetes itself, in test/placements.
func TestAnAddressThatIsNotKubernetesHasACause(t *testing.T) {
	const secret = "s3cr3t-t0ken"
	// serve returns a server that repeats the request's credential, as a proxy's error page may.
	serve := func(status int, config *tls.Config) *httptest.Server {
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, r.Header.Get("Authorization"), status)
		}))
		t.Cleanup(server.Close)
		server.TLS, server.Config.ErrorLog = config, log.New(io.Discard, "", 0)
		if config == nil {
			server.Start()
		} else {
			server.StartTLS()
		}
		return server
	}
	for _, c := range []struct {
		server       *httptest.Server
		cause, words string
	}{
		{serve(http.StatusOK, nil), causeWrongAnswer, "plain HTTP"},
		{serve(http.StatusOK, &tls.Config{}), causeWrongAnswer, "as Kubernetes would"},
		{serve(http.StatusBadGateway, &tls.Config{}), causeWrongAnswer, "502"},
		{serve(http.StatusForbidden, &tls.Config{}), causeCredential, "credentials"},
		// Under TLS 1.3 the refusal comes after the client's handshake, and races with its first write.
		{serve(http.StatusOK, &tls.Config{ClientAuth: tls.RequireAnyClientCert, MaxVersion: tls.VersionTLS12}),
			causeWrongAnswer, "client certificate"},
	} {
		shared, err := newClients(&rest.Config{
			Host: "https://" + c.server.Listener.Addr().String(), BearerToken: secret,
			TLSClientConfig: rest.TLSClientConfig{Insecure: true},
		})
		if err != nil {
			t.Fatal(err)
		}
		connection := newConnection(t.Context(), shared, nil)
		cause, trouble := connection.Diagnose()
		connection.close()
		if cause != c.cause || !strings.Contains(trouble, c.words) || strings.Contains(trouble, secret) {
			t.Errorf("got %s: %s; want %s with %q", cause, trouble, c.cause, c.words)
		}
	}
}

func TestANetworkErrorHasACause(t *testing.T) {
	for want, err := range map[string]error{
		causeHost:     &net.OpError{Op: "dial", Err: &net.DNSError{IsNotFound: true}},
		causeNoAnswer: context.DeadlineExceeded,
	} {
		if got, _ := diagnose(&url.Error{Op: "Get", Err: err}); got != want {
			t.Errorf("%v has the cause %s, not %s", err, got, want)
		}
	}
}

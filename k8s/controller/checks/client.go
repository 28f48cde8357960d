package checks

import (
	"crypto/tls"
	"maps"
	"net/http"
)

// maxReplyBytes is room for some ten thousand samples.
const maxReplyBytes = 4 << 20

// newClient returns a client that talks to the host in the URL and no other: it takes no proxy
// from the environment and follows no redirect. So the headers, which it adds to every request, reach no other either.
// Both arguments may be nil.
func newClient(authorities *tls.Config, headers http.Header) *http.Client {
	transport := &http.Transport{
		// A POST on a kept connection that the peer has just closed is not repeated, and would count as a failure.
		DisableKeepAlives:      true,
		MaxResponseHeaderBytes: 64 << 10,
		TLSClientConfig:        authorities,
	}
	return &http.Client{
		Transport:     bounded{withHeaders{transport, headers}},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

type withHeaders struct {
	next    http.RoundTripper
	headers http.Header
}

func (w withHeaders) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	maps.Copy(request.Header, w.headers)
	return w.next.RoundTrip(request)
}

// bounded limits replies after decompression. Prometheus's client reads them whole.
type bounded struct{ next http.RoundTripper }

func (b bounded) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := b.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	response.Body = http.MaxBytesReader(nil, response.Body, maxReplyBytes)
	return response, nil
}

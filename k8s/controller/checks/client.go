package checks

import "net/http"

// maxReplyBytes is room for some ten thousand samples.
const maxReplyBytes = 4 << 20

// newClient returns a client that talks to the host in the URL and no other: it takes no proxy
// from the environment and follows no redirect.
func newClient() *http.Client {
	return &http.Client{
		// A POST on a kept connection that the peer has just closed is not repeated, and would count as a failure.
		Transport:     bounded{&http.Transport{DisableKeepAlives: true, MaxResponseHeaderBytes: 64 << 10}},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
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

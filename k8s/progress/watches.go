package progress

import (
	"io"
	"net/http"
	"sync"
	"time"
)

// Watches knows whether a client's watches are open. An informer whose watch has broken serves old
// objects and says nothing. The zero value has seen none.
type Watches struct {
	mu   sync.Mutex
	open map[string]int
	// reopenedAt is when a watch last came back.
	reopenedAt time.Time
}

// Wrap returns a transport that reports to w.
func (w *Watches) Wrap(next http.RoundTripper) http.RoundTripper { return &watchCounter{w, next} }

func (w *Watches) add(path string, n int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.open == nil {
		w.open = map[string]int{}
	}
	if _, known := w.open[path]; known && n > 0 {
		w.reopenedAt = time.Now()
	}
	w.open[path] += n
}

// allOpen reports whether everything that was ever watched is watched now. A watch that has come
// back first gets a moment to deliver what it missed.
func (w *Watches) allOpen() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, n := range w.open {
		if n == 0 {
			return false
		}
	}
	return len(w.open) > 0 && time.Since(w.reopenedAt) > heartbeat
}

type watchCounter struct {
	watches *Watches
	next    http.RoundTripper
}

func (c *watchCounter) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := c.next.RoundTrip(request)
	if request.URL.Query().Get("watch") != "true" {
		return response, err
	}
	path := request.URL.Path
	if err != nil || response.StatusCode != http.StatusOK {
		c.watches.add(path, 0)
		return response, err
	}
	c.watches.add(path, 1)
	response.Body = &watchBody{response.Body, sync.OnceFunc(func() { c.watches.add(path, -1) })}
	return response, nil
}

type watchBody struct {
	io.ReadCloser
	ended func()
}

func (b *watchBody) Close() error {
	b.ended()
	return b.ReadCloser.Close()
}

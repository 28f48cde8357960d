package publish

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// catchUpTime is how long a watch that has come back gets to deliver what it missed, before it counts as open.
const catchUpTime = heartbeat

// Watches knows which of a client's watches are open. An informer cannot tell: when its watch has broken, it serves
// old objects and says nothing. The zero value has seen no watch.
type Watches struct {
	mu     sync.Mutex
	byPath map[string]watchState
}

type watchState struct {
	// open counts the responses that are still being read.
	open int
	// reopenedAt is when the watch last came back after it had closed or failed.
	reopenedAt time.Time
}

// Wrap returns a transport that reports to w.
func (w *Watches) Wrap(next http.RoundTripper) http.RoundTripper {
	return &watchTransport{watches: w, next: next}
}

// count adds to the number of a path's open watches. With 0 it only notes that the path should have one.
func (w *Watches) count(path string, delta int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.byPath == nil {
		w.byPath = map[string]watchState{}
	}
	state, known := w.byPath[path]
	if known && delta > 0 {
		state.reopenedAt = time.Now()
	}
	state.open += delta
	w.byPath[path] = state
}

// areOpen reports whether each of the resources is watched now. The watches of other resources do not count.
func (w *Watches) areOpen(resources []schema.GroupVersionResource) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, resource := range resources {
		if !w.isOpen(resource) {
			return false
		}
	}
	return len(resources) > 0
}

// isAnyOpen reports whether one of the resources is watched now.
func (w *Watches) isAnyOpen(resources []schema.GroupVersionResource) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.ContainsFunc(resources, w.isOpen)
}

// isOpen looks at all of a resource's watches. It has several if the informers are limited to some namespaces.
func (w *Watches) isOpen(resource schema.GroupVersionResource) bool {
	watched := false
	for path, state := range w.byPath {
		if !isPathOf(resource, path) {
			continue
		}
		if state.open == 0 || time.Since(state.reopenedAt) <= catchUpTime {
			return false
		}
		watched = true
	}
	return watched
}

// isPathOf matches paths such as /api/v1/pods and /apis/apps/v1/namespaces/shop/deployments. They may have a prefix,
// if kube-apiserver is behind a proxy.
func isPathOf(resource schema.GroupVersionResource, path string) bool {
	root := "/apis/"
	if resource.Group == "" {
		root = "/api/"
	}
	inGroupVersion := strings.Contains(path, root+resource.GroupVersion().String()+"/")
	return inGroupVersion && strings.HasSuffix(path, "/"+resource.Resource)
}

type watchTransport struct {
	watches *Watches
	next    http.RoundTripper
}

func (t *watchTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if request.URL.Query().Get("watch") != "true" {
		return response, err
	}
	path := request.URL.Path
	if err != nil || response.StatusCode != http.StatusOK {
		t.watches.count(path, 0)
		return response, err
	}
	t.watches.count(path, 1)
	onClose := sync.OnceFunc(func() { t.watches.count(path, -1) })
	response.Body = &watchBody{ReadCloser: response.Body, onClose: onClose}
	return response, nil
}

type watchBody struct {
	io.ReadCloser
	onClose func()
}

func (b *watchBody) Close() error {
	b.onClose()
	return b.ReadCloser.Close()
}

package signals

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"tidegate.dev/tidegate/test/internal/rig"
)

// receivers is one server with an inbox at every path.
type receivers struct {
	*httptest.Server
	inboxes sync.Map
}

// inbox keeps repeats too, so a test of its events sees them.
type inbox struct {
	path string

	mu       sync.Mutex
	messages []message
	// trouble, if set, answers in its place. Troubled counts how often.
	trouble  http.HandlerFunc
	troubled int
}

// message is one of either format.
type message struct {
	Type string
	Data struct{ Namespace, Name, Event string }

	Text   string
	Blocks []struct {
		Text struct{ Type, Text string }
	}

	body, query string
	headers     http.Header
}

func newReceivers() *receivers {
	r := &receivers{}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.at(request.URL.Path).ServeHTTP(w, request)
	}))
	return r
}

func (r *receivers) at(path string) *inbox {
	in, _ := r.inboxes.LoadOrStore(path, &inbox{path: path})
	return in.(*inbox)
}

func (in *inbox) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return
	}
	m := message{body: string(body), query: request.URL.RawQuery, headers: request.Header}
	_ = json.Unmarshal(body, &m) // Whoever expects a message checks its fields.
	in.mu.Lock()
	trouble := in.trouble
	if trouble == nil {
		in.messages = append(in.messages, m)
	} else {
		in.troubled++
	}
	in.mu.Unlock()
	if trouble != nil {
		trouble(w, request)
	}
}

func (in *inbox) setTrouble(trouble http.HandlerFunc) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.trouble = trouble
}

func down(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }

func (in *inbox) all() []message {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.Clone(in.messages)
}

func (in *inbox) awaitTroubled(t *testing.T, times int) {
	t.Helper()
	rig.Eventually(t, "tries at "+in.path, func() error {
		in.mu.Lock()
		defer in.mu.Unlock()
		if in.troubled < times {
			return fmt.Errorf("there were %d", in.troubled)
		}
		return nil
	})
}

// await waits until just these events have come for a rollout, once each and in this order. It verifies their
// signatures with the standard's own library.
func (in *inbox) await(s *team, rollout, events string) (messages []message) {
	s.t.Helper()
	rig.Eventually(s.t, fmt.Sprintf("%s of %s at %s", events, rollout, in.path), func() error {
		messages = slices.DeleteFunc(in.all(), func(m message) bool {
			return m.Data.Namespace != s.namespace || m.Data.Name != rollout
		})
		var got []string
		for _, m := range messages {
			got = append(got, m.Data.Event)
		}
		if strings.Join(got, " ") != events {
			return fmt.Errorf("there came %v", got)
		}
		return nil
	})
	verifier, err := standard.NewWebhook(signingKey)
	rig.Must(s.t, err)
	for _, m := range messages {
		rig.Must(s.t, verifier.Verify([]byte(m.body), m.headers))
	}
	return messages
}

// inboxIn stores a Secret in a namespace, and returns the inbox at its address.
func inboxIn(t *testing.T, namespace, secret string) *inbox {
	t.Helper()
	path := "/teams/hunter2/" + namespace + "/" + secret
	rig.Must(t, createSecret(rig.Shared(), namespace, secret, "url="+hooks.URL+path+"\n", "key="+signingKey))
	return hooks.at(path)
}

func (s *team) inbox(secret string) *inbox { return inboxIn(s.t, s.namespace, secret) }

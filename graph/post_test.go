package graph

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"tidegate.dev/tidegate/server/service"
)

// deadlineRecorder is a response that remembers its write deadline.
type deadlineRecorder struct {
	*httptest.ResponseRecorder
	deadline time.Time
}

func (r *deadlineRecorder) SetWriteDeadline(deadline time.Time) error {
	r.deadline = deadline
	return nil
}

func TestOnlyAQueryThatWaitsOutlastsTheWriteTimeout(t *testing.T) {
	handler := NewHandler(&service.Service{Options: service.Options{Log: slog.New(slog.DiscardHandler)}}, Sockets{})
	const rollout = `rollout(namespace: \"a\", name: \"r\"`
	const byVariables = `"query": "query($p: [Phase!], $s: Int = 60) {` +
		rollout + `, waitFor: $p, timeoutSeconds: $s) {phase}}"`
	for _, c := range []struct {
		name, body string
		waits      bool
	}{
		{"a literal", `"query": "{` + rollout + `, waitFor: [Paused]) {phase}}"`, true},
		{"a fragment", `"query": "{...f} fragment f on Query {` + rollout + `, waitFor: Paused) {phase}}"`, true},
		{"variables", byVariables + `, "variables": {"p": ["Paused"], "s": 3600}`, true},
		{"a variable that is not set", byVariables, false},
		{"the word as an alias", `"query": "{waitFor: ` + rollout + `) {phase}}"`, false},
	} {
		request := httptest.NewRequest(http.MethodPost, "/graphql", strings.NewReader("{"+c.body+"}"))
		request.Header.Set("Content-Type", "application/json")
		response := &deadlineRecorder{ResponseRecorder: httptest.NewRecorder()}
		longestWaitEnds := time.Now().Add(service.MaxWait)
		handler.ServeHTTP(response, request)

		// There is no caller, so a query that has reached its resolver is refused there.
		if !strings.Contains(response.Body.String(), string(service.Unauthenticated)) {
			t.Errorf("%s: the reply is %s", c.name, response.Body)
		}
		if extended := response.deadline.After(longestWaitEnds); extended != c.waits {
			t.Errorf("%s: the write deadline is extended: got %t, want %t", c.name, extended, c.waits)
		}
	}
}

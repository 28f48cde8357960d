package graph

import (
	"context"
	"net/http"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/handler/transport"

	"tidegate.dev/tidegate/internal/turn"
	"tidegate.dev/tidegate/server/service"
)

// postTransport is gqlgen's POST transport, with the turn that the router has given the request.
type postTransport struct{ transport.POST }

// responseKey holds the *http.ResponseController of a POST in its context.
type responseKey struct{}

func (t postTransport) Do(w http.ResponseWriter, r *http.Request, executor graphql.GraphExecutor) {
	request := r.WithContext(context.WithValue(r.Context(), responseKey{}, http.NewResponseController(w)))
	claim := func() *turn.Turn {
		// The body is a buffer that has been read by now. An operation that waits for an hour must not keep it alive.
		r.Body, request.Body = http.NoBody, http.NoBody
		return turn.Of(r.Context())
	}
	t.POST.Do(w, request, turnExecutor{executor, claim})
}

// extendWriteDeadline keeps the listener's write timeout from cutting off a POST that waits for a phase.
// A WebSocket has no such deadline.
func extendWriteDeadline(ctx context.Context) {
	if response, isPost := ctx.Value(responseKey{}).(*http.ResponseController); isPost {
		_ = response.SetWriteDeadline(time.Now().Add(service.MaxWait + 2*service.Timeout))
	}
}

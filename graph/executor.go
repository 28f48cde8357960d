package graph

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/handler/transport"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"tidegate.dev/tidegate/internal/turn"
	"tidegate.dev/tidegate/server/service"
)

// The names under which an operation's Stats carry our notes from one stage to the next.
const (
	noteTurn        = "tidegate/turn"
	noteIntrospects = "tidegate/introspects"
)

// turnExecutor keeps a request's turn for just as long as its operation needs much memory.
type turnExecutor struct {
	graphql.GraphExecutor
	// claim is called once the request has been read, and returns the turn of that.
	claim func() *turn.Turn
}

func (e turnExecutor) CreateOperationContext(
	ctx context.Context, params *graphql.RawParams,
) (*graphql.OperationContext, gqlerror.List) {
	own := e.claim()
	kept := false
	defer func() {
		if !kept {
			own.End()
		}
	}()
	// Nothing reads extensions, and the operation has its own map of the variables that it uses.
	params.Extensions = nil
	op, errs := e.GraphExecutor.CreateOperationContext(turn.With(ctx, own), params)
	if len(errs) == 0 {
		errs = checkDryRun(ctx, op, params.Variables)
	}
	params.Variables = nil
	if len(errs) == 0 && staysLarge(op) {
		op.Stats.SetExtension(noteTurn, own)
		kept = true
	}
	return op, errs
}

func (e turnExecutor) DispatchOperation(
	ctx context.Context, op *graphql.OperationContext,
) (graphql.ResponseHandler, context.Context) {
	own, _ := op.Stats.GetExtension(noteTurn).(*turn.Turn)
	// The context ends with the request or the socket's operation, even one that panics.
	context.AfterFunc(ctx, own.End)
	next, ctx := e.GraphExecutor.DispatchOperation(ctx, op)
	return func(ctx context.Context) *graphql.Response {
		defer own.End()
		return next(ctx)
	}, ctx
}

// staysLarge is false for a query whose text alone was long. That may wait for an hour, and must hold nobody up.
func staysLarge(op *graphql.OperationContext) bool {
	if op.Operation.Operation == ast.Mutation || op.Stats.GetExtension(noteIntrospects) != nil {
		return true
	}
	variables, err := json.Marshal(op.Variables)
	return err != nil || len(variables) > turn.SmallBytes
}

// takeTurn is for a small request that is about to need much memory.
func takeTurn(ctx context.Context) *gqlerror.Error {
	if err := turn.Of(ctx).Take(ctx); err != nil {
		return present(ctx, &service.Error{Code: service.RateLimited, Message: err.Error()})
	}
	return nil
}

// postTransport is gqlgen's POST transport, with the turn that the router has given the request.
type postTransport struct{ transport.POST }

func (t postTransport) Do(w http.ResponseWriter, r *http.Request, executor graphql.GraphExecutor) {
	t.POST.Do(w, r, turnExecutor{executor, func() *turn.Turn {
		r.Body = http.NoBody
		return turn.Of(r.Context())
	}})
}

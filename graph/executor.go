package graph

import (
	"context"
	"encoding/json"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"tidegate.dev/tidegate/internal/turn"
	"tidegate.dev/tidegate/server/service"
)

// The keys under which an operation's Stats carry values from its validation to its execution.
const (
	statsTurn        = "tidegate/turn"
	statsIntrospects = "tidegate/introspects"
)

// turnExecutor keeps a request's turn for just as long as its operation needs much memory.
type turnExecutor struct {
	graphql.GraphExecutor
	// claim is called once the request has been read, and returns that request's turn.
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
	locateErrors(params.Query, errs)
	if len(errs) == 0 {
		errs = checkDryRun(ctx, op, params.Variables)
	}
	params.Variables = nil
	if len(errs) == 0 && staysLarge(op) {
		op.Stats.SetExtension(statsTurn, own)
		kept = true
	}
	return op, errs
}

func (e turnExecutor) DispatchOperation(
	ctx context.Context, op *graphql.OperationContext,
) (graphql.ResponseHandler, context.Context) {
	own, hasTurn := op.Stats.GetExtension(statsTurn).(*turn.Turn)
	if !hasTurn {
		return e.GraphExecutor.DispatchOperation(ctx, op)
	}
	// The context ends with the request or the socket's operation, even one that panics.
	context.AfterFunc(ctx, own.End)
	next, ctx := e.GraphExecutor.DispatchOperation(ctx, op)
	return func(ctx context.Context) *graphql.Response {
		defer own.End()
		return next(ctx)
	}, ctx
}

// staysLarge reports whether an operation needs much memory while it runs. A query whose text alone was long does
// not, and it must give up its turn because it may wait for an hour.
func staysLarge(op *graphql.OperationContext) bool {
	if op.Operation.Operation == ast.Mutation || op.Stats.GetExtension(statsIntrospects) != nil {
		return true
	}
	variables, err := json.Marshal(op.Variables)
	return err != nil || len(variables) > turn.SmallBytes
}

// takeTurn makes a small request wait for its turn, because it is about to need much memory.
func takeTurn(ctx context.Context) *gqlerror.Error {
	if err := turn.Of(ctx).Take(ctx); err != nil {
		return present(ctx, &service.Error{Code: service.RateLimited, Message: err.Error()})
	}
	return nil
}

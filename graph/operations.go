package graph

import (
	"context"
	"strings"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"tidegate.dev/tidegate/server/service"
)

// operations is what goes around every operation: its rate, its time and its line in the audit log.
type operations struct{ service *service.Service }

const maxErrors = 100

type beganKey struct{}

func (operations) ExtensionName() string { return "operations" }

func (operations) Validate(graphql.ExecutableSchema) error { return nil }

// MutateOperationParameters counts a socket's operations. The router has counted the others.
func (o operations) MutateOperationParameters(ctx context.Context, params *graphql.RawParams) *gqlerror.Error {
	graphql.GetOperationContext(ctx).RawQuery = params.Query
	if ctx.Value(socketKey{}) == nil {
		return nil
	}
	if err := o.service.Admit(ctx); err != nil {
		return present(ctx, err) // A socket sends it as it is.
	}
	return nil
}

func (operations) MutateOperationContext(ctx context.Context, op *graphql.OperationContext) *gqlerror.Error {
	if op.Operation.Operation == ast.Subscription && ctx.Value(socketKey{}) == nil {
		return gqlerror.Errorf("a subscription needs a WebSocket with the protocol graphql-transport-ws")
	}
	return nil
}

func (operations) InterceptOperation(ctx context.Context, next graphql.OperationHandler) graphql.ResponseHandler {
	if graphql.GetOperationContext(ctx).Operation.Operation == ast.Query {
		ctx = service.Batched(ctx)
	}
	return next(context.WithValue(ctx, beganKey{}, true))
}

// InterceptResponse logs a mutation that was refused before any of its fields ran.
func (o operations) InterceptResponse(ctx context.Context, next graphql.ResponseHandler) *graphql.Response {
	response := orStale(ctx, next)
	if response != nil && len(response.Errors) > maxErrors {
		response.Errors = response.Errors[:maxErrors]
	}
	if ctx.Value(beganKey{}) == nil && response != nil && graphql.HasOperationContext(ctx) &&
		strings.Contains(graphql.GetOperationContext(ctx).RawQuery, "mutation") {
		o.service.Audit(
			ctx,
			&service.Attempt{Transport: "graphql", Operation: "unread", Refusal: codeOf(response.Errors)},
		)
	}
	return response
}

// orStale also tells a query that has not asked for staleSince that its answer may be out of date.
func orStale(ctx context.Context, next graphql.ResponseHandler) *graphql.Response {
	if ctx.Value(beganKey{}) == nil || graphql.GetOperationContext(ctx).Operation.Operation != ast.Query {
		return next(ctx)
	}
	ctx, staleSince := service.AllowStale(ctx)
	response := next(ctx)
	if since := staleSince(); response != nil && !since.IsZero() {
		response.Extensions = map[string]any{"staleSince": since}
	}
	return response
}

func (o operations) InterceptRootField(ctx context.Context, next graphql.RootResolver) graphql.Marshaler {
	op, field := graphql.GetOperationContext(ctx), graphql.GetRootFieldContext(ctx).Field
	arguments, timeout := field.ArgumentMap(op.Variables), service.Timeout
	if seconds, err := graphql.UnmarshalInt32(arguments["timeoutSeconds"]); err == nil && arguments["waitFor"] != nil {
		timeout += time.Duration(max(seconds, 0)) * time.Second
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if op.Operation.Operation != ast.Mutation || field.Name == "__typename" {
		return next(ctx)
	}
	attempt := &service.Attempt{Transport: "graphql", Operation: field.Name}
	attempt.DryRun, _ = arguments["dryRun"].(bool)
	if input, ok := arguments["input"].(map[string]any); ok {
		attempt.Namespace, _ = input["namespace"].(string)
	} else {
		attempt.Namespace, _ = arguments["namespace"].(string)
		attempt.Name, _ = arguments["name"].(string)
	}
	// Bad arguments keep the resolver from running, and so from saying otherwise.
	attempt.Refusal = service.Invalid
	defer o.service.Audit(ctx, attempt)
	return next(service.WithAttempt(ctx, attempt))
}

// explain also tells the audit log how a write ended. An error among the fields of its result does not undo it.
func (m mutations) explain(ctx context.Context, err error) error {
	attempt := service.AttemptOf(ctx)
	if attempt.Refusal = ""; err == nil {
		return nil
	}
	refusal := m.service.Explain(ctx, err)
	attempt.Refusal = refusal.Code
	return refusal
}

func codeOf(errs gqlerror.List) service.Code {
	for _, err := range errs {
		if code, ok := err.Extensions["code"].(service.Code); ok {
			return code
		}
	}
	return service.Invalid
}

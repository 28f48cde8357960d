package graph

import (
	"context"
	"strings"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"tidegate.dev/tidegate/internal/graphql/resolvers"
	"tidegate.dev/tidegate/internal/nodeid"
	"tidegate.dev/tidegate/server/service"
)

// operations is the gqlgen extension that gives each operation its rate limit, its timeout and its audit line.
type operations struct{ service *service.Service }

// maxErrors bounds the errors in one response.
const maxErrors = 100

// beganKey marks the context of an operation that has passed validation and begun to run.
type beganKey struct{}

func (operations) ExtensionName() string { return "operations" }

func (operations) Validate(graphql.ExecutableSchema) error { return nil }

// MutateOperationParameters applies the rate limit to a socket's operations. The router has applied it to a POST.
func (o operations) MutateOperationParameters(ctx context.Context, params *graphql.RawParams) *gqlerror.Error {
	graphql.GetOperationContext(ctx).RawQuery = params.Query
	if ctx.Value(socketKey{}) == nil {
		return nil
	}
	if err := o.service.Admit(ctx); err != nil {
		return present(ctx, err) // The socket transport does not call the presenter itself.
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

// InterceptResponse bounds a response's errors, and audits a mutation that was refused before any of its fields ran.
func (o operations) InterceptResponse(ctx context.Context, next graphql.ResponseHandler) *graphql.Response {
	response := respondAllowingStale(resolvers.ForOneResponse(ctx), next)
	if response == nil {
		return nil
	}
	if len(response.Errors) > maxErrors {
		response.Errors = response.Errors[:maxErrors]
	}
	if ctx.Value(beganKey{}) == nil && mayBeMutation(ctx) {
		attempt := &service.Attempt{Transport: "graphql", Operation: "unread", Refusal: codeOf(response.Errors)}
		o.service.Audit(ctx, attempt)
	}
	return response
}

// mayBeMutation looks at the text of the query, because a query that was refused may not even parse.
func mayBeMutation(ctx context.Context) bool {
	return graphql.HasOperationContext(ctx) && strings.Contains(graphql.GetOperationContext(ctx).RawQuery, "mutation")
}

// respondAllowingStale lets a query be answered from the cache while Kubernetes is down. The response's extensions
// then say so, which reaches even a client that has not asked for the field staleSince.
func respondAllowingStale(ctx context.Context, next graphql.ResponseHandler) *graphql.Response {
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

// InterceptRootField gives each top-level field its timeout, and audits each field of a mutation.
func (o operations) InterceptRootField(ctx context.Context, next graphql.RootResolver) graphql.Marshaler {
	op := graphql.GetOperationContext(ctx)
	field := graphql.GetRootFieldContext(ctx).Field
	arguments := field.ArgumentMap(op.Variables)

	timeout := service.Timeout
	if wait, waits := requestedWait(arguments); waits {
		timeout += wait
		extendWriteDeadline(ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if op.Operation.Operation != ast.Mutation || field.Name == "__typename" {
		return next(ctx)
	}
	attempt := newAttempt(field.Name, arguments)
	defer o.service.Audit(ctx, attempt)
	if attempt.DryRun {
		ctx = nodeid.ForDryRun(ctx)
	}
	return next(service.WithAttempt(ctx, attempt))
}

// requestedWait returns how long a field may wait for a rollout to reach a phase.
func requestedWait(arguments map[string]any) (_ time.Duration, waits bool) {
	seconds, err := graphql.UnmarshalInt32(arguments["timeoutSeconds"])
	if err != nil || arguments["waitFor"] == nil {
		return 0, false
	}
	return time.Duration(max(seconds, 0)) * time.Second, true
}

// newAttempt returns the audit record of a mutation's field. It starts as refused, because the resolver that records
// the real outcome never runs if the arguments are bad.
func newAttempt(field string, arguments map[string]any) *service.Attempt {
	attempt := &service.Attempt{Transport: "graphql", Operation: field, Refusal: service.Invalid}
	attempt.DryRun, _ = arguments["dryRun"].(bool)
	if input, ok := arguments["input"].(map[string]any); ok {
		attempt.Namespace, _ = input["namespace"].(string)
	} else {
		attempt.Namespace, _ = arguments["namespace"].(string)
		attempt.Name, _ = arguments["name"].(string)
	}
	return attempt
}

func codeOf(errs gqlerror.List) service.Code {
	for _, err := range errs {
		if code, ok := err.Extensions["code"].(service.Code); ok {
			return code
		}
	}
	return service.Invalid
}

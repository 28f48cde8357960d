// Package graph runs GraphQL operations within the server's limits. The fields are resolved in
// internal/graphql/resolvers.
package graph

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"runtime/debug"
	"strings"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/handler"
	"github.com/99designs/gqlgen/graphql/handler/extension"
	"github.com/99designs/gqlgen/graphql/handler/lru"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"tidegate.dev/tidegate/internal/excerpt"
	"tidegate.dev/tidegate/internal/graphql/generated"
	"tidegate.dev/tidegate/internal/graphql/resolvers"
	"tidegate.dev/tidegate/server/service"
)

// NewHandler returns the handler of /graphql, for a router that has checked the token of each POST.
func NewHandler(s *service.Service, sockets Sockets) http.Handler {
	schema := generated.NewExecutableSchema(generated.Config{Resolvers: resolvers.New(s, present)})
	server := handler.New(schema)
	server.AddTransport(postTransport{})
	server.AddTransport(socketTransport{Sockets: sockets, service: s})
	server.Use(extension.Introspection{})
	server.Use(operations{s})
	server.Use(limits{})
	documents := documents{lru.New[*ast.QueryDocument](cachedQueries)}
	server.Use(documents)
	server.SetQueryCache(documents)
	server.SetParserTokenLimit(maxTokens)
	server.SetValidationRulesFn(validationRules)
	server.SetErrorPresenter(present)
	server.SetRecoverFunc(func(ctx context.Context, cause any) error {
		slog.ErrorContext(ctx, "A resolver panicked", "cause", cause, "stack", string(debug.Stack()))
		return &service.Error{Code: service.Unavailable, Message: "the server failed; see its log"}
	})
	return server
}

// present gives an error its code, and bounds its size. An error that did not come from the service is a fault in
// the query or its variables.
func present(ctx context.Context, err error) *gqlerror.Error {
	// The parser has no typed error for its token limit.
	parseErr, ok := errors.AsType[*gqlerror.Error](err)
	if ok && strings.HasPrefix(parseErr.Message, "exceeded token limit") {
		err = gqlerror.Errorf("the query is over the limit of %d tokens; ask for less, or use variables", maxTokens)
	}
	presented := *graphql.DefaultErrorPresenter(ctx, err)
	if refusal, ok := errors.AsType[*service.Error](err); ok {
		presented.Extensions = extensionsOf(refusal)
	} else {
		fault := service.FieldError{Path: fieldOf(ctx, &presented), Message: presented.Message}
		presented.Extensions = extensionsOf(service.InvalidFields(fault))
		if len(presented.Path) > 0 {
			presented.Message = presented.Path.String() + ": " + presented.Message
		}
	}
	presented.Message = excerpt.Of(presented.Message)
	// The path of a fault in a variable has the names that the caller sent.
	if len(presented.Path.String()) > excerpt.MaxBytes {
		presented.Path = nil
	}
	return &presented
}

// Refusal is the response to a request that never reached the schema.
func Refusal(code service.Code, message string) *graphql.Response {
	return &graphql.Response{Errors: gqlerror.List{{Message: message, Extensions: map[string]any{"code": code}}}}
}

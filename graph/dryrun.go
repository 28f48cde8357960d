package graph

import (
	"context"
	"fmt"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"tidegate.dev/tidegate/internal/dryrun"
	"tidegate.dev/tidegate/server/service"
)

// checkDryRun refuses a mutation that its caller may take for a dry run, although it would write. GraphQL ignores a
// variable that the operation does not declare, and gqlgen reads null as false.
func checkDryRun(ctx context.Context, op *graphql.OperationContext, sent map[string]any) gqlerror.List {
	if op.Operation.Operation != ast.Mutation {
		return nil
	}
	for name, value := range sent {
		if dryrun.IsSpelt(name) && value != false && op.Operation.VariableDefinitions.ForName(name) == nil {
			const advice = "the mutation does not declare $%.63s, so it would write; pass that to the argument dryRun"
			return gqlerror.List{present(ctx, fmt.Errorf(advice, name))}
		}
	}
	for _, field := range graphql.CollectFields(op, op.Operation.SelectionSet, []string{"Mutation"}) {
		argument := field.Arguments.ForName("dryRun")
		if argument == nil || argument.Value.Kind != ast.Variable {
			continue
		}
		if value, given := op.Variables[argument.Value.Raw]; given && value == nil {
			message := fmt.Sprintf("the variable $%.63s is null; send true or false", argument.Value.Raw)
			err := service.InvalidFields(service.FieldError{Path: "dryRun", Message: message})
			return gqlerror.List{present(ctx, err)}
		}
	}
	return nil
}

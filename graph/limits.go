package graph

import (
	"context"
	"fmt"
	"strings"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"
)

const (
	// maxDepth leaves room for the usual introspection query.
	maxDepth = 15
	// maxReads bounds the calls to the service, each of which may be several to Kubernetes.
	maxReads  = 250
	maxFields = 200_000
	// A subscription makes its nested reads again for every event.
	maxStreamReads = 3
	// An operation with more introspection fields than this takes a turn. They need no read, so nothing else
	// slows them down.
	manyIntrospected = 1000
	// The assumed lengths of a list without pages, and of the schema's list of types.
	usualItems, usualTypes = 5, 60
)

// limits refuses an operation by its shape, before any of it runs.
type limits struct{}

func (limits) ExtensionName() string { return "limits" }

func (limits) Validate(graphql.ExecutableSchema) error { return nil }

func (limits) MutateOperationContext(ctx context.Context, op *graphql.OperationContext) *gqlerror.Error {
	c := &cost{variables: op.Variables, maxReads: maxReads}
	if op.Operation.Operation == ast.Subscription {
		c.maxReads = maxStreamReads
	}
	if exceeded := c.add(op.Operation.SelectionSet, 1, 1); exceeded != "" {
		return present(ctx, fmt.Errorf("the operation could take over %s; ask for less, or lower first", exceeded))
	}
	if c.introspected > manyIntrospected {
		op.Stats.SetExtension(statsIntrospects, true)
		return takeTurn(ctx)
	}
	return nil
}

// cost is an estimate of the work that an operation causes.
type cost struct {
	variables               map[string]any
	reads, maxReads, fields int
	introspected            int
}

// add counts a selection that is resolved so many times, and names the first limit that it exceeds.
// Stopping there bounds the count itself, however often fragments repeat each other.
func (c *cost) add(selections ast.SelectionSet, depth, times int) (exceeded string) {
	for i := 0; i < len(selections) && exceeded == ""; i++ {
		switch selection := selections[i].(type) {
		case *ast.Field:
			exceeded = c.addField(selection, depth, times)
		case *ast.InlineFragment:
			exceeded = c.add(selection.SelectionSet, depth, times)
		case *ast.FragmentSpread:
			exceeded = c.add(selection.Definition.SelectionSet, depth, times)
		}
	}
	return exceeded
}

func (c *cost) addField(field *ast.Field, depth, times int) (exceeded string) {
	c.fields += times
	isMetaField := strings.HasPrefix(field.Name, "__")
	switch {
	case strings.HasPrefix(field.ObjectDefinition.Name, "__"):
		c.introspected += times
	case !isMetaField && (depth == 1 || callsService(field.Definition)):
		c.reads += times
	}
	switch {
	case depth > maxDepth:
		return fmt.Sprint(maxDepth, " levels")
	case c.reads > c.maxReads:
		return fmt.Sprint(c.maxReads, " reads")
	case c.fields > maxFields:
		return fmt.Sprint(maxFields, " fields")
	}
	switch {
	case field.Definition.Arguments.ForName("first") != nil:
		// A value that is not a number is refused later, by name.
		first, _ := graphql.UnmarshalInt(field.ArgumentMap(c.variables)["first"])
		times *= min(max(first, 1), maxFields)
	case field.Name == "types":
		times *= usualTypes
	case field.Definition.Type.Elem != nil && field.Name != "nodes" && field.Name != "edges":
		times *= usualItems
	}
	return c.add(field.SelectionSet, depth+1, times)
}

// callsService reports whether a field below the top level makes a read.
func callsService(field *ast.FieldDefinition) bool {
	return len(field.Arguments) > 0 || field.Directives.ForName("read") != nil
}

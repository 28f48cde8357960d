package graph

import (
	"context"
	"errors"
	"fmt"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"
	"github.com/vektah/gqlparser/v2/parser"
	"github.com/vektah/gqlparser/v2/validator/core"
	"github.com/vektah/gqlparser/v2/validator/rules"
)

const (
	maxQueryBytes = 64 << 10
	maxTokens     = 15_000
	// Validation compares every two fields of one name, and may make an error of each pair.
	maxWritten = 1000
	maxRepeats = 100
	// With more such pairs than this, validation takes a turn.
	manyPairs = 2000
	// The response repeats an alias for each item of a list, so a long one would multiply.
	maxNameBytes = 64

	cachedQueries    = 256
	cachedQueryBytes = 4 << 10
)

// documents refuses a query that would be costly even to validate, and caches the small ones that are valid.
type documents struct {
	graphql.Cache[*ast.QueryDocument]
}

func (documents) ExtensionName() string { return "documents" }

func (documents) Validate(graphql.ExecutableSchema) error { return nil }

func (d documents) Add(ctx context.Context, query string, document *ast.QueryDocument) {
	if len(query) <= cachedQueryBytes {
		d.Cache.Add(ctx, query, document)
	}
}

func (d documents) MutateOperationParameters(ctx context.Context, params *graphql.RawParams) *gqlerror.Error {
	if _, known := d.Get(ctx, params.Query); known {
		return nil
	}
	if len(params.Query) > maxQueryBytes {
		return present(ctx, errors.New("the query is over the limit of 64 KiB; ask for less, or use variables"))
	}
	document, err := parser.ParseQueryWithTokenLimit(&ast.Source{Input: params.Query}, maxTokens)
	if err != nil {
		return nil //nolint:nilerr // gqlgen finds the same, and gives it the proper status.
	}
	written := fieldCount{names: map[string]int{}}
	for _, operation := range document.Operations {
		written.add(operation.SelectionSet)
	}
	for _, fragment := range document.Fragments {
		written.add(fragment.SelectionSet)
	}
	if written.fault != nil {
		return present(ctx, written.fault)
	}
	if written.pairs() > manyPairs {
		return takeTurn(ctx)
	}
	return nil
}

const ruleNumbersInRange = "NumbersInRange"

// validationRules returns the standard rules for one query, which together keep only its first errors. A fragment's
// faults are found again for each operation that uses it, so a short query can have millions.
func validationRules() *rules.Rules {
	found := 0
	capped := rules.NewDefaultRules()
	capped.AddRule(ruleNumbersInRange, numbersInRange)
	for name, rule := range capped.GetInner() {
		capped.ReplaceRule(name, func(observers *core.Events, addError core.AddErrFunc) {
			rule(observers, func(options ...core.ErrorOption) {
				found++
				if found <= maxErrors {
					addError(options...)
				}
			})
		})
	}
	return capped
}

// numbersInRange refuses a literal that Go cannot hold. The standard rules do not look inside a Map, and gqlparser
// panics when it comes to read such an argument.
func numbersInRange(observers *core.Events, addError core.AddErrFunc) {
	observers.OnValue(func(_ *core.Walker, value *ast.Value) {
		if value.Kind != ast.IntValue && value.Kind != ast.FloatValue {
			return
		}
		if _, err := value.Value(nil); err != nil {
			addError(core.Message("the number %.40s is too large", value.Raw), core.At(value.Position))
		}
	})
}

// fieldCount counts the fields as they are written in a query, and keeps the last limit that they exceed.
type fieldCount struct {
	total int
	names map[string]int
	fault error
}

// pairs returns how many pairs of fields with the same name validation has to compare.
func (c *fieldCount) pairs() (pairs int) {
	for _, count := range c.names {
		pairs += count * (count - 1) / 2
	}
	return pairs
}

func (c *fieldCount) add(selections ast.SelectionSet) {
	for _, selection := range selections {
		c.total++
		if c.total > maxWritten {
			c.fault = fmt.Errorf("the query is over the limit of %d written fields and fragments", maxWritten)
		}
		switch selection := selection.(type) {
		case *ast.InlineFragment:
			c.add(selection.SelectionSet)
		case *ast.Field:
			c.names[selection.Alias]++
			if c.names[selection.Alias] > maxRepeats {
				c.fault = fmt.Errorf("the query has %.64s over %d times; use a fragment", selection.Alias, maxRepeats)
			} else if max(len(selection.Alias), len(selection.Name)) > maxNameBytes {
				c.fault = fmt.Errorf("a name or an alias is over the limit of %d characters", maxNameBytes)
			}
			c.add(selection.SelectionSet)
		}
	}
}

package graph

import (
	"context"
	"errors"
	"slices"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"
	"github.com/vektah/gqlparser/v2/parser"

	"tidegate.dev/tidegate/server/service"
)

var (
	// bodyArguments hold what REST has as a body. A field's path leaves them out, so that it is the same in both.
	bodyArguments = []ast.PathElement{ast.PathName("input"), ast.PathName("plan"), ast.PathName("spec")}
	// argumentNames has the arguments that the service knows by their names in REST.
	argumentNames = map[string]string{"limit": "first", "timeout": "timeoutSeconds"}
)

func extensionsOf(refusal *service.Error) map[string]any {
	extensions := map[string]any{"code": refusal.Code}
	if refusal.Rule != "" {
		extensions["policy"] = refusal.Policy
		extensions["rule"] = refusal.Rule
	}
	if refusal.Fields != nil {
		fields := slices.Clone(*refusal.Fields)
		for i := range fields {
			if name, differs := argumentNames[fields[i].Path]; differs {
				fields[i].Path = name
			}
		}
		extensions["fields"] = fields
	}
	return extensions
}

// fieldOf returns the path of the input that an error of gqlgen is about, or "".
func fieldOf(ctx context.Context, err *gqlerror.Error) string {
	var path ast.Path
	if located, ok := errors.AsType[*argumentError](err); ok {
		path = located.path
	} else if field := graphql.GetFieldContext(ctx); field != nil {
		// A scalar that does not parse is found when its field runs. The error's path goes on from the field's.
		path = err.Path[min(len(field.Path()), len(err.Path)):]
	}
	if len(path) > 0 && slices.Contains(bodyArguments, path[0]) {
		path = path[1:]
	}
	return path.String()
}

// argumentError is the cause of an error in an argument's value. Its path begins with the argument's name.
type argumentError struct{ path ast.Path }

func (e *argumentError) Error() string { return e.path.String() + " is invalid" }

// locateErrors finds the argument of each error that keeps an operation from running. The validator gives only a
// position in the text, or a path from a variable.
func locateErrors(query string, errs gqlerror.List) {
	if !slices.ContainsFunc(errs, func(err *gqlerror.Error) bool { return inLiteral(err) || inVariable(err) }) {
		return
	}
	document, err := parser.ParseQueryWithTokenLimit(&ast.Source{Input: query}, maxTokens)
	if err != nil {
		return
	}
	var arguments ast.ChildValueList
	for _, operation := range document.Operations {
		arguments = appendArguments(arguments, operation.SelectionSet)
	}
	for _, fragment := range document.Fragments {
		arguments = appendArguments(arguments, fragment.SelectionSet)
	}
	for _, err := range errs {
		if path := pathOf(err, arguments); path != nil {
			err.Err = &argumentError{path}
		}
	}
}

func inLiteral(err *gqlerror.Error) bool {
	return (err.Rule == "ValuesOfCorrectType" || err.Rule == ruleNumbersInRange) && len(err.Locations) > 0
}

func inVariable(err *gqlerror.Error) bool {
	return len(err.Path) > 1 && err.Path[0] == ast.PathName("variable")
}

// pathOf returns nil if the error is in none of the arguments.
func pathOf(err *gqlerror.Error, arguments ast.ChildValueList) ast.Path {
	switch {
	case inLiteral(err):
		isAt := func(p *ast.Position) bool {
			return p != nil && p.Line == err.Locations[0].Line && p.Column == err.Locations[0].Column
		}
		return findValue(arguments, func(v *ast.ChildValue) bool { return isAt(v.Position) || isAt(v.Value.Position) })
	case inVariable(err):
		use := findValue(arguments, func(v *ast.ChildValue) bool {
			return v.Value.Kind == ast.Variable && ast.PathName(v.Value.Raw) == err.Path[1]
		})
		if use != nil {
			return append(use, err.Path[2:]...)
		}
	}
	return nil
}

// appendArguments adds the arguments of every field in the selections.
func appendArguments(arguments ast.ChildValueList, selections ast.SelectionSet) ast.ChildValueList {
	for _, selection := range selections {
		switch selection := selection.(type) {
		case *ast.Field:
			for _, argument := range selection.Arguments {
				arguments = append(arguments, &ast.ChildValue{Name: argument.Name, Value: argument.Value})
			}
			arguments = appendArguments(arguments, selection.SelectionSet)
		case *ast.InlineFragment:
			arguments = appendArguments(arguments, selection.SelectionSet)
		}
	}
	return arguments
}

// findValue returns the path of the first of the values, or of their parts, that matches.
func findValue(values ast.ChildValueList, matches func(*ast.ChildValue) bool) ast.Path {
	path := findReversed(values, matches)
	slices.Reverse(path)
	return path
}

// findReversed builds the path from its end, so that deep nesting costs no copies.
func findReversed(values ast.ChildValueList, matches func(*ast.ChildValue) bool) ast.Path {
	for i, child := range values {
		inner := findReversed(child.Value.Children, matches)
		if inner == nil && !matches(child) {
			continue
		}
		if child.Name == "" {
			return append(inner, ast.PathIndex(i))
		}
		return append(inner, ast.PathName(child.Name))
	}
	return nil
}

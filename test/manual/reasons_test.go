package manual

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	// namesAReason matches the name of a constant, a variable, a field or a type that holds reasons or causes.
	namesAReason = regexp.MustCompile(`^([rR]eason|[cC]ause)|(Reason|Cause)s?$`)
	quotedWord   = regexp.MustCompile(`^"[A-Z][A-Za-z]+"$`)
	firstCell    = regexp.MustCompile(`(?m)^\|[^|]*\|`)

	// notTheProduct has the folders that play Kubernetes' part.
	notTheProduct = []string{"sandbox", "simulation"}
	// neverShown has the words that the source only reads from Kubernetes, or passes between its own parts.
	neverShown = []string{"AdmissionDenied", "ReadinessGatesNotReady", "Error"}
	// reasonArgument has the position of the reason among the arguments of each method that takes one.
	reasonArgument = map[string]int{"Set": 2, "Unknown": 1, "Summary": 2, "Eventf": 3}
)

func TestTroubleshootingExplainsEveryReason(t *testing.T) {
	entries := strings.Join(firstCell.FindAllString(prose(t, root+"/docs/troubleshooting.md"), -1), "")
	reasons := reasonsInTheSource(t)
	// One for each way of writing a reason, so that the search cannot quietly find nothing.
	for _, known := range []string{"Baking", "Cordoned", "DryRunFailed", "Repaired", "LeftBehind", "QuotaExceeded"} {
		if reasons[known] == "" {
			t.Errorf("the search of the source misses the reason %s", known)
		}
	}
	for reason, file := range reasons {
		if !slices.Contains(neverShown, reason) && !strings.Contains(entries, "`"+reason+"`") {
			t.Errorf("docs/troubleshooting.md has no row for %s, of %s", reason, file)
		}
	}
}

// reasonsInTheSource returns every reason and cause, each with a file that has it.
func reasonsInTheSource(t *testing.T) map[string]string {
	reasons := map[string]string{}
	visit := func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case slices.Contains(notTheProduct, entry.Name()):
			return filepath.SkipDir
		case !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			for _, word := range wordsIn(reasonsOf(node)) {
				reasons[word] = path
			}
		}
		return nil
	}
	for _, folder := range []string{"internal", "k8s", "server", "store"} {
		if err := filepath.WalkDir(filepath.Join(root, folder), visit); err != nil {
			t.Fatal(err)
		}
	}
	return reasons
}

// reasonsOf returns the expressions that a declaration, an assignment, a field or a call gives as reasons.
func reasonsOf(node ast.Node) []ast.Expr {
	switch node := node.(type) {
	case *ast.ValueSpec:
		if isAReason(node.Names[0]) || isAReason(node.Type) {
			return node.Values
		}
	case *ast.AssignStmt:
		if isAReason(node.Lhs[0]) {
			return node.Rhs[:1]
		}
	case *ast.KeyValueExpr:
		if isAReason(node.Key) {
			return []ast.Expr{node.Value}
		}
	case *ast.CallExpr:
		position, takesOne := reasonArgument[lastName(node.Fun)]
		if takesOne && position < len(node.Args) {
			return node.Args[position : position+1]
		}
	}
	return nil
}

func isAReason(name ast.Expr) bool { return name != nil && namesAReason.MatchString(lastName(name)) }

// lastName returns c for a.b.c.
func lastName(expression ast.Expr) string {
	text := types.ExprString(expression)
	return text[strings.LastIndex(text, ".")+1:]
}

func wordsIn(expressions []ast.Expr) (words []string) {
	for _, expression := range expressions {
		for node := range ast.Preorder(expression) {
			if literal, ok := node.(*ast.BasicLit); ok && quotedWord.MatchString(literal.Value) {
				words = append(words, strings.Trim(literal.Value, `"`))
			}
		}
	}
	return words
}

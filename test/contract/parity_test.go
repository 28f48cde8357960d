package contract

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var serviceCall = regexp.MustCompile(`\.service\.(\w+)\(|\bservice\.(Pause|Resume|Promote|Retry|Abort)\b`)

// useCases returns the service's methods that a transport's folders call, and the commands that they name.
func useCases(t *testing.T, folders ...string) map[string]bool {
	found := map[string]bool{}
	for _, folder := range folders {
		paths, _ := filepath.Glob("../../" + folder + "/*.go")
		for _, path := range paths {
			for _, match := range serviceCall.FindAllSubmatch(read(t, path), -1) {
				found[string(match[1])+string(match[2])] = !strings.HasSuffix(path, "_test.go")
			}
		}
	}
	// The router does these for REST, and only a socket needs its own.
	delete(found, "Admit")
	delete(found, "Hold")
	// These spare a frontend what a REST client learns from a dry run, or from a list.
	for _, shortcut := range []string{"Obstacle", "UndoneBy", "GroupUndoneBy", "Binding"} {
		delete(found, shortcut)
	}
	return found
}

func TestEveryUseCaseIsInBothTransports(t *testing.T) {
	rest := useCases(t, "server/rest")
	graph := useCases(t, "graph", "internal/graphql/resolvers")
	if diff := cmp.Diff(rest, graph); diff != "" || !rest["Create"] || !rest["Abort"] {
		t.Errorf("-only in REST +only in GraphQL:\n%s", diff)
	}
}

package main

import (
	_ "embed"
	"path/filepath"
	"regexp"
	"strings"
	"text/template"
)

//go:embed welcome.txt
var welcomeText string

var (
	functions = template.FuncMap{"sh": shellWord, "dir": filepath.Dir}
	welcome   = template.Must(template.New("welcome").Funcs(functions).Parse(welcomeText))
)

// welcomeFacts fills welcome.txt. Kubectl is empty if there is none.
type welcomeFacts struct {
	URL, Token, ApproverToken, Log, Kubeconfig, Kubectl string
	Cached                                              bool
	// Members has each member's kubeconfig by name.
	Members map[string]string
}

var plainWord = regexp.MustCompile(`^[\w./:@-]+$`)

// shellWord quotes text where a shell would split or expand it.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

package cli

import (
	"fmt"
	"strings"
	"testing"
)

func TestWhatATokenCommandMayPrint(t *testing.T) {
	for command, want := range map[string]string{
		`echo s3cret`:                     "Bearer s3cret",
		`printf '\357\273\277s3cret\r\n'`: "Bearer s3cret",
		`true`:                            "it printed no token",
		`echo null`:                       "it printed null",
		`echo s3cret; exit 3`:             "exit status 3",
		`echo Signed in; echo s3cret`:     "only the token",
		`echo '"s3cret"'`:                 "only the token",
		`echo '{"value":"s3cret"}'`:       "only the token",
		`printf 's3cret\377'`:             "only the token",
		`s3cret`:                          "no such program",
	} {
		header, err := (&credentials{tokenCommand: command}).bearer(t.Context())
		if err == nil && header == want {
			continue
		}
		if text := fmt.Sprint(err); !strings.Contains(text, want) || strings.Contains(text, "s3cret") {
			t.Errorf("%s: got %q, %v; want %s", command, header, err, want)
		}
	}
}

func TestAFlagGoesBeforeATokenCommandInTheEnvironment(t *testing.T) {
	t.Setenv("TIDEGATE_TOKEN", "variable")
	t.Setenv("TIDEGATE_TOKEN_COMMAND", "echo command-variable")
	for given, want := range map[credentials]string{
		{token: "variable", tokenCommand: "echo command-variable"}: "command-variable",
		{token: "flag", tokenCommand: "echo command-variable"}:     "flag",
		{token: "flag", tokenCommand: "echo command-flag"}:         "command-flag",
	} {
		if got, err := given.bearer(t.Context()); got != "Bearer "+want {
			t.Errorf("%+v: got %q, %v; want %s", given, got, err, want)
		}
	}
}

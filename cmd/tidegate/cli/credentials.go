package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"tidegate.dev/tidegate/server/rest"
)

// commandTimeout leaves a person time to sign in with a browser.
const commandTimeout = 5 * time.Minute

var (
	// oneWord is a command that has nothing for the shell to do, but to look for a program.
	oneWord = regexp.MustCompile(`^[\w.+/=-][\w.+/=~-]*$`)
	// tokenShape leaves out blanks, and whatever else cannot be in a header.
	tokenShape = regexp.MustCompile(`^[!-~]+$`)
)

// credentials says where the token comes from.
type credentials struct {
	token, tokenFile, tokenCommand string
	// printed is the token that the command gave. It is used until the server refuses it.
	printed string
}

func (c *credentials) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&c.token, "token", "",
		"your token; prefer the variable TIDEGATE_TOKEN, which other users cannot see")
	flags.StringVar(&c.tokenFile, "token-file", "", "`file` with your token, read for each request")
	flags.StringVar(&c.tokenCommand, "token-command", "",
		"shell `command` that prints your token; it runs again when that has expired")
}

// usesCommand reports whether the token is the command's. It is, unless the command is only in the environment, and a
// flag gives another token.
func (c *credentials) usesCommand() bool {
	isFlag := func(value, variable string) bool { return value != "" && value != os.Getenv(variable) }
	otherFlag := isFlag(c.token, "TIDEGATE_TOKEN") || isFlag(c.tokenFile, "TIDEGATE_TOKEN_FILE")
	return isFlag(c.tokenCommand, "TIDEGATE_TOKEN_COMMAND") || (c.tokenCommand != "" && !otherFlag)
}

// prepare runs the command if a token is needed from it.
func (c *credentials) prepare(ctx context.Context) (err error) {
	if !c.usesCommand() || c.printed != "" {
		return nil
	}
	c.printed, err = runTokenCommand(ctx, c.tokenCommand)
	if err != nil {
		return fmt.Errorf("--token-command: %w", err)
	}
	return nil
}

// bearer returns the value of the header Authorization.
func (c *credentials) bearer(ctx context.Context) (string, error) {
	if c.usesCommand() {
		err := c.prepare(ctx)
		return "Bearer " + c.printed, err
	}
	token := c.token
	if c.tokenFile != "" {
		text, err := readText(c.tokenFile)
		if err != nil {
			return "", fmt.Errorf("--token-file: %w", err)
		}
		token = string(text)
	}
	token = strings.TrimSpace(token)
	if token == "" {
		return "", errors.New("set TIDEGATE_TOKEN, --token-file or --token-command; `tidegate token` makes a token")
	}
	return "Bearer " + token, nil
}

// renew runs the command again after the server has refused its token. It reports whether there is another to try.
func (c *credentials) renew(ctx context.Context) (bool, error) {
	refused := c.printed
	c.printed = ""
	err := c.prepare(ctx)
	return err == nil && c.printed != refused, err
}

// runTokenCommand quotes neither the command nor its output in an error, because either may hold a token. The command
// keeps the standard error, for its own messages and prompts.
func runTokenCommand(ctx context.Context, command string) (string, error) {
	// The shell would repeat a token that was given in place of the command.
	if word := strings.TrimSpace(command); oneWord.MatchString(word) {
		if _, err := exec.LookPath(word); err != nil {
			return "", errors.New("there is no such program; give the command itself, and not what it prints")
		}
	}
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "sh", "-c", command)
	var output bytes.Buffer
	cmd.Stdout = &output
	cmd.Stderr = os.Stderr
	// A browser that the command has started may keep the output open.
	cmd.WaitDelay = time.Second
	err := cmd.Run()
	switch {
	case err != nil && ctx.Err() != nil:
		return "", fmt.Errorf("it was stopped before it had ended: %w", context.Cause(ctx))
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		return "", fmt.Errorf("it failed: %w", err)
	}
	return tokenIn(output.Bytes())
}

func tokenIn(output []byte) (string, error) {
	text, err := rest.Text(output)
	token := strings.TrimSpace(string(text))
	switch {
	case err == nil && token == "":
		return "", errors.New("it printed no token")
	case token == "null":
		return "", errors.New("it printed null in place of a token")
	case err != nil || !tokenShape.MatchString(token) || strings.ContainsAny(token, `"{`):
		return "", errors.New("it must print only the token, with no quotes, JSON or other words")
	}
	return token, nil
}

package auth

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"tidegate.dev/tidegate/internal/decode"
)

// secretClient makes the calls that carry a client secret. It follows no redirect, which would take that elsewhere.
var secretClient = &http.Client{
	Timeout:       issuerTimeout,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// readClientSecret is called for each use, so that a new secret needs no restart.
func readClientSecret(path string) (string, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("read the client secret: %w", err)
	}
	text, err := decode.Text(content)
	if err != nil {
		return "", fmt.Errorf("the client secret in %s is %w", path, err)
	}
	secret := strings.TrimSpace(string(text))
	if secret == "" {
		return "", fmt.Errorf("the client secret in %s is empty", path)
	}
	return secret, nil
}

// unavailable is an ErrIssuerDown in other words.
type unavailable string

func (u unavailable) Error() string      { return string(u) }
func (unavailable) Is(target error) bool { return errors.Is(ErrIssuerDown, target) }

const (
	errNoAnswer unavailable = "the OIDC issuer could not be asked; try again, and see the server's log for the cause"
	errTooMany  unavailable = "this server is asking the OIDC issuer as often as it may; try again"
)

package auth

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

const (
	audience = "tidegate"
	// minSecretBytes is the size of SHA-256's output, which RFC 7518 requires of an HS256 key.
	minSecretBytes = 32
	makeSecret     = "make one with: openssl rand -hex 32 > FILE"
)

// LoadSecret reads the HS256 key. One trailing line end is no part of it, so that the key is the
// same whether an editor, echo or a Kubernetes Secret wrote the file.
func LoadSecret(path string) ([]byte, error) {
	secret, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("read the JWT secret: %w; %s", err, makeSecret)
	}
	if line, found := bytes.CutSuffix(secret, []byte("\n")); found {
		secret = bytes.TrimSuffix(line, []byte("\r"))
	}
	if err := checkSecret(secret); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return secret, nil
}

func checkSecret(secret []byte) error {
	if len(secret) < minSecretBytes {
		return fmt.Errorf("the JWT secret has %d bytes and needs at least %d; %s", len(secret), minSecretBytes,
			makeSecret)
	}
	return nil
}

type claims struct {
	jwt.RegisteredClaims
	Grants Grants `json:"grants"`
	// Groups has no type, so that a token in which another program gave the claim another form stays good.
	Groups any `json:"groups,omitempty"`
}

// Validate is called by the parser, once the signature holds.
func (c *claims) Validate() error {
	if c.Subject == "" {
		return errors.New("the subject (sub) is empty")
	}
	return c.Grants.validate()
}

// Sign returns a token that a Verifier with the same secret accepts until it expires.
func Sign(secret []byte, subject string, grants Grants, expires time.Time) (string, error) {
	return SignFor(secret, Caller{Subject: subject, Grants: grants, Expires: expires})
}

// SignFor is Sign for a caller who may have groups. The token gets a new ID.
func SignFor(secret []byte, caller Caller) (string, error) {
	payload := &claims{Grants: caller.Grants, RegisteredClaims: jwt.RegisteredClaims{
		ID:        rand.Text(),
		Subject:   caller.Subject,
		Audience:  jwt.ClaimStrings{audience},
		IssuedAt:  jwt.NewNumericDate(time.Now()),
		ExpiresAt: jwt.NewNumericDate(caller.Expires),
	}}
	if len(caller.Groups) > 0 {
		payload.Groups = caller.Groups
	}
	if err := errors.Join(checkSecret(secret), payload.Validate()); err != nil {
		return "", err
	}
	return jwt.NewWithClaims(jwt.SigningMethodHS256, payload).SignedString(secret)
}

func explain(err error, audience, key string) error {
	switch {
	case errors.Is(err, jwt.ErrTokenMalformed):
		return errors.New("the token is not a JWT with the claims sub, exp, aud and grants")
	case errors.Is(err, jwt.ErrTokenExpired):
		return errors.New("the token has expired")
	case errors.Is(err, jwt.ErrTokenInvalidAudience):
		return fmt.Errorf("the token's audience (aud) is not %q", audience)
	case errors.Is(err, jwt.ErrTokenInvalidClaims):
		return err
	}
	return errors.New("the token is not signed with " + key)
}

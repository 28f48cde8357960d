package auth

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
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
	payload := &claims{Grants: grants, RegisteredClaims: jwt.RegisteredClaims{
		Subject: subject, Audience: jwt.ClaimStrings{audience}, ExpiresAt: jwt.NewNumericDate(expires),
	}}
	if err := errors.Join(checkSecret(secret), payload.Validate()); err != nil {
		return "", err
	}
	return jwt.NewWithClaims(jwt.SigningMethodHS256, payload).SignedString(secret)
}

// Verifier checks tokens. It is safe for concurrent use.
type Verifier struct {
	parser *jwt.Parser
	secret []byte
	issuer *Issuer
}

// NewVerifier accepts HS256 tokens signed with the secret, and those of the issuer. Either may be nil.
func NewVerifier(secret []byte, issuer *Issuer) *Verifier {
	return &Verifier{secret: secret, issuer: issuer, parser: jwt.NewParser(
		jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Alg()}),
		jwt.WithAudience(audience),
		jwt.WithExpirationRequired(),
	)}
}

// Verify returns the bearer of a token. The error is fit to show to that bearer.
func (v *Verifier) Verify(ctx context.Context, token string) (Caller, error) {
	var payload claims
	secret := func(*jwt.Token) (any, error) { return v.secret, checkSecret(v.secret) }
	parsed, err := v.parser.ParseWithClaims(token, &payload, secret)
	switch {
	case err == nil:
		return Caller{Subject: payload.Subject, Grants: payload.Grants, Expires: payload.ExpiresAt.Time}, nil
	// The secret and the issuer never share an algorithm, so a public key cannot pass for a secret.
	case v.issuer != nil && parsed != nil && slices.Contains(issuerAlgorithms, fmt.Sprint(parsed.Header["alg"])):
		return v.issuer.verify(ctx, token)
	}
	return Caller{}, explain(err, audience, "this server's key (HS256)")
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

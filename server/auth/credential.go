package auth

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// maxOpaqueBytes bounds what is passed on to an issuer.
const maxOpaqueBytes = 8 << 10

// credential is a token whose signature holds, or that its issuer has vouched for.
type credential struct {
	// id is the token's jti, or without one its digest. It can be withdrawn by either.
	id, digest        string
	issuedAt, expires time.Time

	// caller is set for our own tokens, and those of the flags' issuer.
	caller Caller
	// issuer is the URL of the token's issuer. It is empty for our own tokens.
	issuer string
	// claims is set for an issuer of the config, whose rules may change while the token is in use.
	claims claimSet
	// opaque is the token itself, if only its issuer can read it.
	opaque string
}

// identify fills in what a withdrawal is matched against.
func (c *credential) identify(token, jti string, issuedAt time.Time) {
	c.digest = digestOf(token)
	c.id = cmp.Or(jti, c.digest)
	c.issuedAt = issuedAt
}

// issuersCredential returns the credential of an issuer's token, whose claims must have an expiry.
func issuersCredential(issuer, token string, claims claimSet) *credential {
	expires, _ := jwt.MapClaims(claims).GetExpirationTime()
	jti, _ := claims["jti"].(string)
	c := &credential{issuer: issuer, expires: expires.Time}
	c.identify(token, jti, claims.issuedAt())
	return c
}

// TokenID returns the ID by which a token can be withdrawn. It does not check the token.
func TokenID(token string) string {
	jti, _ := unverifiedClaims(token)["jti"].(string)
	return cmp.Or(jti, digestOf(token))
}

// digestOf leaves a JWT's signature out, because its bearer can write that in other ways which also hold.
func digestOf(token string) string {
	if isSigned(token) {
		token = token[:strings.LastIndex(token, ".")]
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(token)))
}

// unverifiedClaims returns what a JWT says of itself, and nothing for any other text.
func unverifiedClaims(token string) jwt.MapClaims {
	claims := jwt.MapClaims{}
	if _, _, err := jwt.NewParser().ParseUnverified(token, claims); err != nil {
		return nil
	}
	return claims
}

// isSigned reports whether a text begins as a signed JWT does, even if the rest is damaged. An encrypted one does not.
func isSigned(token string) bool {
	first, _, hasMore := strings.Cut(token, ".")
	text, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(first, "="))
	var header struct{ Alg, Enc string }
	return hasMore && err == nil && json.Unmarshal(text, &header) == nil && header.Alg != "" && header.Enc == ""
}

// isOpaque reports whether a text may be a token that only its issuer can read. A JWT that was cut short, or that
// came with quotes or a second "Bearer", is none: it belongs to someone else, and must not be passed on.
func isOpaque(token string) bool {
	odd := func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`"'`, r) }
	return token != "" && len(token) <= maxOpaqueBytes && !strings.ContainsFunc(token, odd) && !isSigned(token)
}

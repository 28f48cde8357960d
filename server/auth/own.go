package auth

import (
	"cmp"
	"crypto/sha256"
	"time"

	"github.com/golang-jwt/jwt/v5"
	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	// maxKnownTokens is how many of our own tokens a replica remembers as authentic.
	maxKnownTokens = 1024
	// maxKnownBytes is the longest token that it remembers.
	maxKnownBytes = 2 << 10
)

var ownParser = jwt.NewParser(
	jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Alg()}),
	jwt.WithAudience(audience),
	jwt.WithExpirationRequired(),
)

// ownTokens checks the tokens that are signed with the secret. The secret never changes, so a token that has passed
// would pass again until it expires. Withdrawals and the config are no part of that: Verifier.judge applies them to
// every request.
type ownTokens struct {
	secret []byte
	// passed goes by the hash of the whole token, signature included.
	passed *lru.Cache[[sha256.Size]byte, *credential]
}

func newOwnTokens(secret []byte) *ownTokens {
	passed, _ := lru.New[[sha256.Size]byte, *credential](maxKnownTokens) // It fails only for a size below 1.
	return &ownTokens{secret: secret, passed: passed}
}

// known returns the credential of a token that has passed before and has not expired, or nil.
func (o *ownTokens) known(token string) *credential {
	c, found := o.passed.Get(sha256.Sum256([]byte(token)))
	if !found || !time.Now().Before(c.expires) {
		return nil
	}
	return c
}

// authenticate checks a token's signature and claims.
func (o *ownTokens) authenticate(token string) (*credential, error) {
	var payload claims
	key := func(*jwt.Token) (any, error) { return o.secret, checkSecret(o.secret) }
	if _, err := ownParser.ParseWithClaims(token, &payload, key); err != nil {
		return nil, explain(err, audience, "this server's key (HS256)")
	}
	c := &credential{
		caller:  Caller{Subject: payload.Subject, Grants: payload.Grants, Groups: groupsIn(payload.Groups)},
		expires: payload.ExpiresAt.Time,
	}
	c.identify(token, payload.ID, cmp.Or(payload.IssuedAt, &jwt.NumericDate{}).Time)
	if len(token) <= maxKnownBytes {
		o.passed.Add(sha256.Sum256([]byte(token)), c)
	}
	return c, nil
}

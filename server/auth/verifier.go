package auth

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/golang-jwt/jwt/v5"
)

// Options says which tokens a Verifier accepts. Each field may be left out.
type Options struct {
	// Secret signs our own tokens.
	Secret []byte
	Issuer *Issuer
	// SignIn is the client as which the dashboard signs people in at Issuer.
	SignIn *SignInClient
	// ConfigFile lists more issuers, and WithdrawalsFile the tokens and subjects that no longer count.
	ConfigFile, WithdrawalsFile string
	// SystemNamespace is Tidegate's own, which no claim may choose.
	SystemNamespace string
}

// Verifier checks tokens. It is safe for concurrent use.
type Verifier struct {
	options Options
	// config and withdrawn are never nil, and what they point to never changes.
	config    atomic.Pointer[config]
	withdrawn atomic.Pointer[withdrawals]

	own          *ownTokens
	introspector *introspector
	watchers     watchers
}

// NewVerifier accepts HS256 tokens signed with the secret, and those of the issuer. Either may be nil.
func NewVerifier(secret []byte, issuer *Issuer) *Verifier {
	return newVerifier(Options{Secret: secret, Issuer: issuer}, slog.Default())
}

func newVerifier(o Options, log *slog.Logger) *Verifier {
	v := &Verifier{options: o, own: newOwnTokens(o.Secret), introspector: newIntrospector(log)}
	v.config.Store(&config{})
	v.withdrawn.Store(&withdrawals{})
	return v
}

// Verify returns the bearer of a token. The error is fit to show to that bearer.
func (v *Verifier) Verify(ctx context.Context, token string) (Caller, error) {
	authentic, err := v.authenticate(ctx, token)
	if err != nil {
		return Caller{}, err
	}
	return v.judge(authentic)
}

// authenticate has a token checked by whoever it says it is from.
func (v *Verifier) authenticate(ctx context.Context, token string) (*credential, error) {
	trusted := v.config.Load()
	if issuer := trusted.issuerToAsk(token); issuer != nil && isOpaque(token) {
		return v.introspector.authenticate(ctx, issuer, token)
	}
	if known := v.own.known(token); known != nil {
		return known, nil
	}
	unverified := jwt.MapClaims{}
	parsed, _, err := jwt.NewParser().ParseUnverified(token, unverified)
	// The secret and the issuers never share an algorithm, so a public key cannot pass for a secret.
	if err != nil || !slices.Contains(issuerAlgorithms, parsed.Method.Alg()) {
		return v.own.authenticate(token)
	}
	url, _ := unverified.GetIssuer()
	fromFlags := v.options.Issuer
	switch issuer := trusted.issuerAt(url); {
	case issuer != nil:
		claims, err := issuer.provider.parse(ctx, token, nil)
		if err != nil {
			return nil, err
		}
		authentic := issuersCredential(url, token, claims)
		authentic.claims = claims
		return authentic, nil
	case fromFlags != nil && (fromFlags.options.URL == url || v.options.ConfigFile == ""):
		return fromFlags.authenticate(ctx, token)
	case v.options.ConfigFile != "":
		return nil, fmt.Errorf("the token's issuer (iss), %.200q, is none that this server trusts", url)
	}
	return v.own.authenticate(token)
}

// judge applies the files that are in force to a token. It does no I/O, so it can be run again for every open stream.
func (v *Verifier) judge(token *credential) (Caller, error) {
	caller, err := v.config.Load().callerFor(token)
	if err != nil {
		return Caller{}, err
	}
	if v.withdrawn.Load().has(caller.Subject, token) {
		return Caller{}, errWithdrawn
	}
	caller.Expires = token.expires
	caller.TokenID = token.id
	caller.verifier = v
	caller.token = token
	return caller, nil
}

// callerFor returns the subject, the grants and the groups of a token's bearer.
func (c *config) callerFor(token *credential) (Caller, error) {
	if token.claims != nil {
		issuer := c.issuerAt(token.issuer)
		if issuer == nil {
			return Caller{}, errors.New("this server no longer trusts the token's issuer")
		}
		return issuer.callerFor(token.claims, c.reserved)
	}
	// The credential may serve many requests, so each gets its own copy.
	caller := token.caller
	caller.Grants = maps.Clone(caller.Grants)
	caller.Groups = slices.Clone(caller.Groups)
	// Whoever has the secret may name any group, but the flags' issuer may not speak for another.
	if token.issuer != "" {
		caller.Groups = slices.DeleteFunc(caller.Groups, c.hasGroupsPrefix)
	}
	return caller, c.checkUnprefixed(caller.Subject)
}

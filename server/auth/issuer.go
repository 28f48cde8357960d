package auth

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"
)

// IssuerOptions says which OIDC tokens to accept, and how to read them.
type IssuerOptions struct {
	URL, Audience             string
	SubjectClaim, GroupsClaim string
	// GrantsFile may be empty. Only a token's own grants claim counts then.
	GrantsFile string
}

// Issuer checks the tokens of the OIDC provider that the flags name. Its subjects and groups get no prefix.
type Issuer struct {
	options  IssuerOptions
	provider provider
	groups   atomic.Pointer[groupGrants]
	// failures belongs to refresh, which never runs twice at once.
	failures failureLog
}

// Endpoints returns where a browser signs in, and where it gets its token. Both are empty until the issuer has
// answered, and if either is not a safe URL.
func (i *Issuer) Endpoints() (authorize, token string) { return i.provider.endpoints() }

// NewIssuer follows the issuer's keys and the grants file until ctx ends. An issuer that is down
// is no error, because that is when tokens signed with the secret are needed most.
func NewIssuer(ctx context.Context, o IssuerOptions, log *slog.Logger) (*Issuer, error) {
	if err := checkIssuerURL(o.URL); err != nil {
		return nil, err
	}
	groups, err := loadGroupGrants(o.GrantsFile)
	if err != nil {
		return nil, err
	}
	i := &Issuer{options: o, provider: provider{url: o.URL}}
	i.groups.Store(&groups)
	i.refresh(ctx, log)
	go every(ctx, recheck, func() { i.refresh(ctx, log) })
	return i, nil
}

// every calls do at each interval, until ctx ends.
func every(ctx context.Context, interval time.Duration, do func()) {
	ticks := time.Tick(interval)
	for {
		select {
		case <-ticks:
			do()
		case <-ctx.Done():
			return
		}
	}
}

// refresh reads the grants file again, and tries discovery if that has not succeeded yet.
func (i *Issuer) refresh(ctx context.Context, log *slog.Logger) {
	groups, err := loadGroupGrants(i.options.GrantsFile)
	if err == nil {
		i.groups.Store(&groups)
	}
	err = errors.Join(err, i.provider.discover(ctx, log))
	i.failures.report(log, "OIDC goes on with the keys and grants that it has", err)
}

func (i *Issuer) authenticate(ctx context.Context, token string) (*credential, error) {
	claims, err := i.provider.parse(ctx, token, &i.options.Audience)
	if err != nil {
		return nil, err
	}
	subject, _ := claims[i.options.SubjectClaim].(string)
	if subject == "" {
		return nil, fmt.Errorf("the token has no claim %s", i.options.SubjectClaim)
	}
	grants, err := grantsIn(claims["grants"])
	if err != nil {
		return nil, err
	}
	groups := groupsIn(claims[i.options.GroupsClaim])
	for _, group := range groups {
		grants.raise((*i.groups.Load())[group])
	}
	c := issuersCredential(i.options.URL, token, claims)
	c.caller = Caller{Subject: subject, Grants: grants, Groups: groups}
	return c, nil
}

package provider

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/zitadel/oidc/v3/example/server/storage"
	"github.com/zitadel/oidc/v3/pkg/oidc"
	"github.com/zitadel/oidc/v3/pkg/op"
)

// These two clients get a token for any subject, which they name as their scope.
const (
	jwtClient    = "jwt"
	opaqueClient = "opaque"
)

// accounts is the library's storage in memory, with the subjects and claims that a test chooses.
type accounts struct {
	*storage.Storage
	// claims maps a subject to its Claims.
	claims   sync.Map
	redirect atomic.Pointer[string]
}

func newAccounts(secret string) *accounts {
	clients := map[string]*storage.Client{ClientID: storage.WebClient(ClientID, secret)}
	return &accounts{Storage: storage.NewStorageWithClients(everyone{}, clients)}
}

func (a *accounts) claimsOf(subject string) Claims {
	stored, _ := a.claims.Load(subject)
	claims, _ := stored.(Claims)
	return claims
}

func (a *accounts) GetClientByClientID(ctx context.Context, id string) (op.Client, error) {
	client, err := a.Storage.GetClientByClientID(ctx, id)
	if redirect := a.redirect.Load(); err == nil && redirect != nil {
		return dashboard{Client: client, redirect: *redirect}, nil
	}
	return client, err
}

func (*accounts) ClientCredentials(_ context.Context, id, _ string) (op.Client, error) {
	return program{storage.WebClient(id, "")}, nil
}

func (*accounts) ClientCredentialsTokenRequest(_ context.Context, _ string, scopes []string) (op.TokenRequest, error) {
	return &oidc.JWTTokenRequest{Subject: scopes[0], Audience: []string{ClientID}}, nil
}

func (a *accounts) GetPrivateClaimsFromScopes(_ context.Context, subject, _ string, _ []string) (Claims, error) {
	return a.claimsOf(subject), nil
}

func (a *accounts) SetUserinfoFromRequest(_ context.Context, to *oidc.UserInfo, r op.IDTokenRequest, _ []string) error {
	to.Subject = r.GetSubject()
	to.Claims = a.claimsOf(r.GetSubject())
	return nil
}

func (a *accounts) SetIntrospectionFromToken(
	ctx context.Context, to *oidc.IntrospectionResponse, tokenID, subject, clientID string,
) error {
	if err := a.Storage.SetIntrospectionFromToken(ctx, to, tokenID, subject, clientID); err != nil {
		return err
	}
	to.Subject = subject
	to.Audience = []string{ClientID}
	to.Claims = a.claimsOf(subject)
	return nil
}

// everyone has a user of every name, with no password.
type everyone struct{}

func (everyone) GetUserByID(id string) *storage.User           { return &storage.User{ID: id, Username: id} }
func (e everyone) GetUserByUsername(name string) *storage.User { return e.GetUserByID(name) }
func (everyone) ExampleClientID() string                       { return ClientID }

type dashboard struct {
	op.Client
	redirect string
}

func (d dashboard) RedirectURIs() []string { return []string{d.redirect} }

type program struct{ op.Client }

func (program) GrantTypes() []oidc.GrantType {
	return []oidc.GrantType{oidc.GrantTypeClientCredentials}
}

func (p program) AccessTokenType() op.AccessTokenType {
	if p.GetID() == jwtClient {
		return op.AccessTokenTypeJWT
	}
	return op.AccessTokenTypeBearer
}

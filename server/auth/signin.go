package auth

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"golang.org/x/oauth2"
)

// DefaultScopes are what the dashboard asks for, unless it is told otherwise.
const DefaultScopes = "openid profile email"

// SignInClient is the OAuth client as which the dashboard signs people in.
type SignInClient struct {
	ClientID string `json:"clientId"`
	// ClientSecretFile is empty for a public client.
	ClientSecretFile string `json:"clientSecretFile"`
	Scopes           string `json:"scopes"`
}

func (c *SignInClient) validate() error {
	if c.ClientID == "" {
		return errors.New("it needs clientId")
	}
	if c.ClientSecretFile == "" {
		return nil
	}
	_, err := readClientSecret(c.ClientSecretFile)
	return err
}

// SignIn is where and as which client the dashboard signs people in.
type SignIn struct {
	SignInClient
	Issuer string
	// AuthorizeURL and TokenURL are empty until the issuer has answered.
	AuthorizeURL, TokenURL string
	// UseIDToken is false where the API's token is the access token.
	UseIDToken bool
}

// SignIn returns nil unless the dashboard signs people in by OIDC.
func (v *Verifier) SignIn() *SignIn {
	if fromFlags := v.options.Issuer; fromFlags != nil && v.options.SignIn != nil {
		return newSignIn(*v.options.SignIn, &fromFlags.provider, []string{fromFlags.options.Audience})
	}
	for _, issuer := range v.config.Load().issuers {
		if issuer.SignIn != nil {
			return newSignIn(*issuer.SignIn, issuer.provider, issuer.Audiences)
		}
	}
	return nil
}

func newSignIn(client SignInClient, p *provider, audiences []string) *SignIn {
	s := &SignIn{SignInClient: client, Issuer: p.url, UseIDToken: slices.Contains(audiences, client.ClientID)}
	s.AuthorizeURL, s.TokenURL = p.endpoints()
	if s.Scopes == "" {
		s.Scopes = DefaultScopes
	}
	return s
}

// GrantError is a refusal of a code or a refresh token, in the form of RFC 6749.
type GrantError struct {
	Code        string `json:"error"`
	Description string `json:"error_description,omitempty"`
}

func (e *GrantError) Error() string { return e.Code + ": " + e.Description }

// Redeem passes a browser's token request on to the issuer with the client secret, and returns the fields of the
// answer. It takes only a code with its PKCE verifier, or a refresh token: anyone can call it, and must not get a token
// of the client itself. Unless an error is a *GrantError, it is not for the browser.
func (s *SignIn) Redeem(ctx context.Context, form url.Values) (map[string]any, error) {
	if s.TokenURL == "" {
		return nil, ErrIssuerDown
	}
	secret, err := readClientSecret(s.ClientSecretFile)
	if err != nil {
		return nil, err
	}
	client := &oauth2.Config{
		ClientID:     s.ClientID,
		ClientSecret: secret,
		Endpoint:     oauth2.Endpoint{TokenURL: s.TokenURL},
		RedirectURL:  form.Get("redirect_uri"),
	}
	token, err := redeem(context.WithValue(ctx, oauth2.HTTPClient, secretClient), client, form)
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		if refusal.ErrorCode == "" {
			// The library's own text has the whole body.
			return nil, fmt.Errorf("%s answers %s", s.TokenURL, refusal.Response.Status)
		}
		return nil, &GrantError{Code: refusal.ErrorCode, Description: refusal.ErrorDescription}
	}
	if err != nil {
		return nil, err
	}
	answer := map[string]any{}
	for _, field := range []string{"access_token", "token_type", "id_token", "refresh_token", "expires_in", "scope"} {
		if value := token.Extra(field); value != nil {
			answer[field] = value
		}
	}
	return answer, nil
}

func redeem(ctx context.Context, client *oauth2.Config, form url.Values) (*oauth2.Token, error) {
	code, verifier, refreshToken := form.Get("code"), form.Get("code_verifier"), form.Get("refresh_token")
	switch grant := form.Get("grant_type"); {
	case grant == "authorization_code" && code != "" && verifier != "":
		return client.Exchange(ctx, code, oauth2.VerifierOption(verifier))
	case grant == "refresh_token" && refreshToken != "":
		return client.TokenSource(ctx, &oauth2.Token{RefreshToken: refreshToken}).Token()
	}
	return nil, &GrantError{
		Code:        "invalid_request",
		Description: "send an authorization_code with its code_verifier, or a refresh_token",
	}
}

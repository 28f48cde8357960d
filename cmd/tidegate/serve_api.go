package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"

	"github.com/spf13/pflag"

	"tidegate.dev/tidegate/server"
	"tidegate.dev/tidegate/server/auth"
	"tidegate.dev/tidegate/web"
)

// apiOptions says who may call the API, from where, and how much.
type apiOptions struct {
	secretFile        string
	oidc              auth.IssuerOptions
	clientID, scopes  string
	origins           []string
	certFile, keyFile string
	rateLimit         float64
	maxStreams        int
}

func (o *apiOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.secretFile, "jwt-secret-file", "", "`file` with the key that signs tokens, at least 32 bytes")
	flags.StringVar(&o.oidc.URL, "oidc-issuer", "", "`URL` of an OIDC issuer whose tokens are accepted")
	flags.StringVar(&o.oidc.Audience, "oidc-audience", "tidegate", "the aud that its tokens must have")
	flags.StringVar(&o.oidc.SubjectClaim, "oidc-subject-claim", "sub", "the `claim` that names the caller")
	flags.StringVar(&o.oidc.GroupsClaim, "oidc-groups-claim", "groups", "the `claim` that lists the caller's groups")
	flags.StringVar(&o.oidc.GrantsFile, "oidc-grants-file", "",
		"YAML `file` that maps groups to grants; changes take effect by themselves")
	flags.StringVar(&o.clientID, "oidc-client-id", "",
		"`id` of the public client as which the dashboard signs people in")
	flags.StringVar(&o.scopes, "oidc-scopes", "openid profile email", "the `scopes` that it asks for")
	flags.StringSliceVar(&o.origins, "cors-origin", nil,
		"`origin` whose pages may call the API, such as https://paas.example.com; repeatable")
	flags.StringVar(&o.certFile, "tls-cert-file", "",
		"PEM `file` with the certificate for --listen; a renewed one is picked up")
	flags.StringVar(&o.keyFile, "tls-key-file", "", "PEM `file` with its key")
	flags.Float64Var(&o.rateLimit, "rate-limit", 100, "requests a second for each subject at each replica; 0 is off")
	flags.IntVar(&o.maxStreams, "max-streams", 2500,
		"open streams for each subject at each replica, which takes four times that in all; 0 is off")
}

func (o *apiOptions) validate() error {
	for _, origin := range o.origins {
		parsed, err := url.Parse(origin)
		if err != nil || parsed.Host == "" || origin != parsed.Scheme+"://"+parsed.Host {
			return fmt.Errorf(
				"--cors-origin %q is not a scheme and a host with no path, such as https://paas.example.com",
				origin,
			)
		}
	}
	switch {
	case o.secretFile == "" && o.oidc.URL == "":
		return errors.New("set --oidc-issuer, or --jwt-secret-file; make one with: openssl rand -hex 32 > FILE")
	case o.oidc.URL == "" && (o.oidc.GrantsFile != "" || o.clientID != ""):
		return errors.New("--oidc-grants-file and --oidc-client-id need --oidc-issuer")
	case o.oidc.Audience == "":
		return errors.New("--oidc-audience cannot be empty: tokens for the issuer's other clients would pass")
	case (o.certFile == "") != (o.keyFile == ""):
		return errors.New("set both --tls-cert-file and --tls-key-file")
	case o.rateLimit < 0 || o.maxStreams < 0:
		return errors.New("--rate-limit and --max-streams cannot be negative")
	}
	return nil
}

// setUpTokens tells the server which tokens to accept, and its pages how to get one.
func (o *apiOptions) setUpTokens(ctx context.Context, into *server.Options, log *slog.Logger) (err error) {
	var secret []byte
	var issuer *auth.Issuer
	if o.secretFile != "" {
		secret, err = auth.LoadSecret(o.secretFile)
		if err != nil {
			return err
		}
	}
	if o.oidc.URL != "" {
		issuer, err = auth.NewIssuer(ctx, o.oidc, log)
		if err != nil {
			return fmt.Errorf("OIDC: %w", err)
		}
	}
	into.Verifier = auth.NewVerifier(secret, issuer)
	if o.clientID != "" {
		into.SignIn = func() web.SignIn {
			authorize, token := issuer.Endpoints()
			return web.SignIn{
				Issuer:       o.oidc.URL,
				ClientID:     o.clientID,
				Scopes:       o.scopes,
				AuthorizeURL: authorize,
				TokenURL:     token,
				UseIDToken:   o.clientID == o.oidc.Audience,
			}
		}
	}
	return nil
}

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
)

// apiOptions says who may call the API, from where, and how much.
type apiOptions struct {
	secretFile        string
	oidc              auth.IssuerOptions
	signIn            auth.SignInClient
	oidcConfig        string
	withdrawalsFile   string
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
	flags.StringVar(&o.signIn.ClientID, "oidc-client-id", "",
		"`id` of the client as which the dashboard signs people in")
	flags.StringVar(&o.signIn.ClientSecretFile, "oidc-client-secret-file", "",
		"`file` with that client's secret, if it has one")
	flags.StringVar(&o.signIn.Scopes, "oidc-scopes", auth.DefaultScopes, "the `scopes` that it asks for")
	flags.StringVar(&o.oidcConfig, "oidc-config", "",
		"YAML `file` with more issuers, and rules from their claims to grants; changes take effect by themselves")
	flags.StringVar(&o.withdrawalsFile, "withdrawals-file", "",
		"YAML `file` with the tokens and subjects that are withdrawn; changes take effect by themselves")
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
	case o.secretFile == "" && o.oidc.URL == "" && o.oidcConfig == "":
		return errors.New("set --oidc-config, --oidc-issuer, or --jwt-secret-file; " +
			"make one with: openssl rand -hex 32 > FILE")
	case o.oidc.URL == "" && (o.oidc.GrantsFile != "" || o.signIn.ClientID != ""):
		return errors.New("--oidc-grants-file and --oidc-client-id need --oidc-issuer")
	case o.signIn.ClientSecretFile != "" && o.signIn.ClientID == "":
		return errors.New("--oidc-client-secret-file needs --oidc-client-id")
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
func (o *serveOptions) setUpTokens(ctx context.Context, into *server.Options, log *slog.Logger) (err error) {
	tokens := auth.Options{
		ConfigFile:      o.api.oidcConfig,
		WithdrawalsFile: o.api.withdrawalsFile,
		SystemNamespace: o.systemNamespace,
	}
	if o.api.secretFile != "" {
		tokens.Secret, err = auth.LoadSecret(o.api.secretFile)
		if err != nil {
			return err
		}
	}
	if o.api.oidc.URL != "" {
		tokens.Issuer, err = auth.NewIssuer(ctx, o.api.oidc, log)
		if err != nil {
			return fmt.Errorf("OIDC: %w", err)
		}
	}
	if o.api.signIn.ClientID != "" {
		tokens.SignIn = &o.api.signIn
	}
	into.Verifier, err = auth.StartVerifier(ctx, tokens, log)
	if err != nil {
		return err
	}
	into.SignIn = server.SignInSettings(into.Verifier)
	return nil
}

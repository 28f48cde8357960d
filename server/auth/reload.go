package auth

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
)

// StartVerifier returns a Verifier that follows its files and its issuers' keys until ctx ends. A bad file is an
// error, and an issuer that is down is none.
func StartVerifier(ctx context.Context, o Options, log *slog.Logger) (*Verifier, error) {
	if o.SignIn != nil {
		if err := o.SignIn.validate(); err != nil {
			return nil, fmt.Errorf("the dashboard's client: %w", err)
		}
	}
	r := newReloader(ctx, newVerifier(o, log), log)
	if err := r.withdrawalsFile.load(); err != nil {
		return nil, fmt.Errorf("withdrawals: %w", err)
	}
	if err := r.configFile.load(); err != nil {
		return nil, fmt.Errorf("OIDC: %w", err)
	}
	r.untried.Wait()
	go every(ctx, recheck, r.reload)
	go every(ctx, answerLife, func() { r.verifier.askAgain(ctx) })
	return r.verifier, nil
}

// reloader keeps a Verifier in step with its files. It is for one goroutine, and never waits for an issuer, so that
// one which hangs cannot delay a withdrawal.
type reloader struct {
	verifier *Verifier
	log      *slog.Logger

	configFile, withdrawalsFile settingsFile
	// followed has the providers by URL. They outlast a change of the config, so that it costs no one a request.
	followed map[string]followedProvider
	// untried counts the providers whose first try at discovery has not ended.
	untried sync.WaitGroup
}

type followedProvider struct {
	*provider
	stop context.CancelFunc
}

func newReloader(ctx context.Context, v *Verifier, log *slog.Logger) *reloader {
	r := &reloader{verifier: v, log: log, followed: map[string]followedProvider{}}
	r.withdrawalsFile = settingsFile{path: v.options.WithdrawalsFile, apply: r.applyWithdrawals}
	r.configFile = settingsFile{
		path:  v.options.ConfigFile,
		apply: func(document []byte) error { return r.applyConfig(ctx, document) },
	}
	return r
}

func (r *reloader) reload() {
	r.withdrawalsFile.reload(r.log)
	r.configFile.reload(r.log)
}

func (r *reloader) applyWithdrawals(document []byte) error {
	parsed, err := parseWithdrawals(document)
	if err != nil {
		return err
	}
	r.verifier.withdrawn.Store(&parsed)
	r.verifier.judgeAgain()
	return nil
}

func (r *reloader) applyConfig(ctx context.Context, document []byte) error {
	parsed, err := parseConfig(document, r.verifier.options)
	if err != nil {
		return err
	}
	for _, issuer := range parsed.issuers {
		issuer.provider = r.follow(ctx, issuer.URL)
	}
	r.verifier.config.Store(parsed)
	r.verifier.judgeAgain()
	for url, followed := range r.followed {
		if parsed.issuerAt(url) == nil {
			followed.stop()
			delete(r.followed, url)
		}
	}
	return nil
}

// follow returns the provider at a URL, and starts its discovery if it is new.
func (r *reloader) follow(ctx context.Context, url string) *provider {
	if followed, ok := r.followed[url]; ok {
		return followed.provider
	}
	ctx, stop := context.WithCancel(ctx)
	p := &provider{url: url}
	r.followed[url] = followedProvider{provider: p, stop: stop}
	r.untried.Add(1)
	go p.follow(ctx, r.log.With("issuer", url), sync.OnceFunc(r.untried.Done))
	return p
}

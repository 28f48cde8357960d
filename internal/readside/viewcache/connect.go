package viewcache

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net/url"

	"github.com/redis/go-redis/v9"
)

const notAURL = "it is not a URL such as redis://127.0.0.1:6379"

// noRetries turns off go-redis' retries of a command. A reader falls back on Kubernetes, and a writer begins again.
const noRetries = -1

// Access is what a connection needs beside its URL. A password here beats one in the URL.
type Access struct {
	Password, SentinelPassword string
	// Authorities is nil for the system's.
	Authorities *x509.CertPool
}

// Open returns a cache on the Redis at address, which need not be up. An address with ?master_name= is a Sentinel's.
// Installations that share a Redis are kept apart by their scope.
func (a Access) Open(address, scope string, log *slog.Logger) (*Cache, error) {
	parsed, err := url.Parse(address)
	if err != nil {
		// The cause is left out, because it may quote a piece of the password.
		return nil, errors.New(notAURL + "; a password in it must be percent-encoded")
	}
	if a.Authorities != nil && parsed.Scheme != "rediss" {
		return nil, errors.New("a certificate authority is given, so the URL must begin with rediss://")
	}
	redis.SetLogger(debugLog{log})
	connect := a.direct
	if parsed.Query().Has("master_name") {
		connect = a.throughSentinel
	}
	client, err := connect(address)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", notAURL, err)
	}
	prefix := "tidegate:v1:{" + scope + "}:"
	return &Cache{
		redis:   client,
		keys:    []string{prefix + "views", prefix + "index", prefix + "lease"},
		channel: prefix + "changes",
		log:     log,
	}, nil
}

func (a Access) direct(address string) (*redis.Client, error) {
	o, err := redis.ParseURL(address)
	if err != nil {
		return nil, err
	}
	o.MaxRetries = noRetries
	o.DialerRetries = 1
	o.ContextTimeoutEnabled = true
	o.ReadTimeout = writeTimeout
	o.WriteTimeout = writeTimeout
	o.Password = cmp.Or(a.Password, o.Password)
	a.trust(o.TLSConfig)
	return redis.NewClient(o), nil
}

func (a Access) throughSentinel(address string) (*redis.Client, error) {
	o, err := redis.ParseFailoverURL(address)
	if err != nil {
		return nil, err
	}
	o.MaxRetries = noRetries
	o.DialerRetries = 1
	o.ContextTimeoutEnabled = true
	o.ReadTimeout = writeTimeout
	o.WriteTimeout = writeTimeout
	o.Password = cmp.Or(a.Password, o.Password)
	o.SentinelPassword = cmp.Or(a.SentinelPassword, o.SentinelPassword)
	a.trust(o.TLSConfig)
	return redis.NewFailoverClient(o), nil
}

func (a Access) trust(config *tls.Config) {
	if config != nil {
		config.RootCAs = a.Authorities
	}
}

// debugLog quiets go-redis, which would report every failed dial.
type debugLog struct{ log *slog.Logger }

func (l debugLog) Printf(ctx context.Context, format string, args ...any) {
	l.log.DebugContext(ctx, fmt.Sprintf(format, args...))
}

package main

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/readside/viewcache"
)

// cacheOptions says where Redis is, and how to get in.
type cacheOptions struct{ url, passwordFile, sentinelPasswordFile, caFile string }

func (o *cacheOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.url, "redis", "",
		"`URL` of the cache, such as redis://127.0.0.1:6379; rediss:// is TLS, "+
			"and ?master_name= makes it a Sentinel's; without it, every read goes to Kubernetes")
	flags.StringVar(&o.passwordFile, "redis-password-file", "", "`file` with its password")
	flags.StringVar(&o.sentinelPasswordFile, "redis-sentinel-password-file", "",
		"`file` with the password of its Sentinels")
	flags.StringVar(&o.caFile, "redis-ca-file", "",
		"PEM `file` with the authority of its certificate (default: the system's)")
}

// open scopes the keys by the cluster's identity, so that two clusters can never show each
// other's rollouts through one Redis. The cache is nil without --redis.
func (o *cacheOptions) open(
	ctx context.Context, kube client.Client, log *slog.Logger,
) (cache *viewcache.Cache, err error) {
	if o.url == "" {
		log.Info("There is no --redis, so every read goes to Kubernetes")
		return cache, nil
	}
	access, err := o.access()
	if err != nil {
		return nil, err
	}
	var identity corev1.Namespace
	if err := kube.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &identity); err != nil {
		return nil, fmt.Errorf("reaching Kubernetes: %w", err)
	}
	cache, err = access.Open(o.url, string(identity.UID), log)
	if err != nil {
		return nil, fmt.Errorf("--redis: %w", err)
	}
	return cache, nil
}

// access reads the files of the flags, and reports the faults of all of them at once.
func (o *cacheOptions) access() (viewcache.Access, error) {
	password, passwordErr := readFlagFile("--redis-password-file", o.passwordFile)
	sentinel, sentinelErr := readFlagFile("--redis-sentinel-password-file", o.sentinelPasswordFile)
	authorities, authoritiesErr := o.readAuthorities()
	access := viewcache.Access{
		Password: trimFile(password), SentinelPassword: trimFile(sentinel), Authorities: authorities,
	}
	return access, errors.Join(passwordErr, sentinelErr, authoritiesErr)
}

// readAuthorities returns nil, which stands for the system's authorities, if the flag is not set.
func (o *cacheOptions) readAuthorities() (*x509.CertPool, error) {
	pem, err := readFlagFile("--redis-ca-file", o.caFile)
	if pem == nil {
		return nil, err
	}
	authorities := x509.NewCertPool()
	added := authorities.AppendCertsFromPEM([]byte(trimFile(pem)))
	if !added {
		return nil, errors.New("--redis-ca-file: it holds no certificate in PEM")
	}
	return authorities, nil
}

// trimFile removes what an editor adds to a file: a byte order mark, and the line ends at its end.
func trimFile(text []byte) string {
	return strings.TrimRight(strings.TrimPrefix(string(text), "\uFEFF"), "\r\n")
}

// Package service holds each use case once, for REST and GraphQL alike: authorise, validate, write.
// The server acts in Kubernetes with its own wide rights, so no method may skip the first step.
package service

import (
	"context"
	"log/slog"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/plan/check"
	"tidegate.dev/tidegate/k8s/progress"
	"tidegate.dev/tidegate/server/auth"
)

const (
	// Timeout is what a transport gives one call, so that a hung kube-apiserver becomes Unavailable.
	Timeout = 15 * time.Second
	// actorRunes is the most that a command's actor may hold.
	actorRunes = 256
)

// Options is what the server's operator has set.
type Options struct {
	Checks          check.Policy
	SystemNamespace string
	// RateLimit is in requests a second, and MaxStreams in open streams, for each subject. 0 is off.
	RateLimit  float64
	MaxStreams int
	Log        *slog.Logger
}

// Service is safe for concurrent use. Its errors go through Explain before a caller sees them.
type Service struct {
	Options
	kube  client.WithWatch
	views *progress.Reader
	feed  *progress.Feed
	// life ends when the server begins to stop, and every stream with it.
	life   context.Context
	limits *limits
}

// New returns a Service whose streams last until ctx ends. Kube must have no cache.
func New(ctx context.Context, kube client.WithWatch, views *progress.Reader, o Options) *Service {
	return &Service{
		Options: o,
		kube:    kube,
		views:   views,
		feed:    progress.NewFeed(ctx, views),
		life:    ctx,
		limits:  newLimits(),
	}
}

// Ref names an object.
type Ref struct{ Namespace, Name string }

func callerOf(ctx context.Context) (auth.Caller, error) {
	caller, ok := auth.CallerFrom(ctx)
	if !ok {
		return caller, refuse(Unauthenticated, "send a token in the header Authorization: Bearer")
	}
	return caller, nil
}

// Authorize checks only the caller's role, so that a transport can refuse a request before it reads the body.
func Authorize(ctx context.Context, namespace string, role auth.Role) error {
	_, err := authorize(ctx, namespace, role)
	return err
}

// authorize returns the caller's name for the history.
func authorize(ctx context.Context, namespace string, role auth.Role) (actor string, err error) {
	caller, err := callerOf(ctx)
	switch {
	case err != nil:
		return "", err
	case !caller.Grants.Allows(namespace, role):
		return "", refuse(
			Forbidden,
			"this needs the role %s in namespace %.63q, which your token does not grant",
			role,
			namespace,
		)
	case len(validation.IsDNS1123Label(namespace)) > 0:
		return "", refuse(Invalid, "namespace: %.63q is not the name of a namespace", namespace)
	}
	subject := []rune(strings.ToValidUTF8(caller.Subject, "?"))
	return string(subject[:min(len(subject), actorRunes)]), nil
}

// authorizeOn also keeps a name that no object can have out of Kubernetes paths and cache keys.
func authorizeOn(ctx context.Context, ref Ref, role auth.Role) (actor string, err error) {
	if actor, err = authorize(
		ctx,
		ref.Namespace,
		role,
	); err == nil &&
		len(validation.IsDNS1123Subdomain(ref.Name)) > 0 {
		return "", refuse(
			NotFound,
			"name: nothing can be called %.63q; a name has lower-case letters, digits, '-' and '.'",
			ref.Name,
		)
	}
	return actor, err
}

// authorizePut is for a kind whose name must fit in a label.
func authorizePut(ctx context.Context, ref Ref, role auth.Role) error {
	_, err := authorize(ctx, ref.Namespace, role)
	if err == nil &&
		(len(validation.IsDNS1123Subdomain(ref.Name)) > 0 || len(ref.Name) > validation.DNS1123LabelMaxLength) {
		return refuse(Invalid, "name: %.70q must be up to 63 lower-case letters, digits, '-' and '.'", ref.Name)
	}
	return err
}

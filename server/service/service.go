// Package service holds each use case of the API once, for REST and GraphQL alike.
//
// A use case authorises the caller, validates the input, and only then reads or writes. The server acts in Kubernetes
// with its own wide rights, so no method may skip the first step.
package service

import (
	"context"
	"log/slog"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/internal/readside/query"
	"tidegate.dev/tidegate/internal/readside/stream"
	"tidegate.dev/tidegate/k8s/plan/check"
)

// Timeout is what a transport gives one call, so that a hung kube-apiserver becomes Unavailable.
const Timeout = 15 * time.Second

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
	kube   client.WithWatch
	reader *query.Reader
	feed   *stream.Feed
	// running ends when the server begins to stop, and every stream with it.
	running context.Context
	limits  *limits
}

// NewWithReader returns a Service whose streams last until ctx ends. Kube must have no cache.
func NewWithReader(ctx context.Context, kube client.WithWatch, reader *query.Reader, o Options) *Service {
	return &Service{
		Options: o,
		kube:    kube,
		reader:  query.WithSystemNamespace(reader, o.SystemNamespace),
		feed:    stream.NewFeed(ctx, reader),
		running: ctx,
		limits:  newLimits(),
	}
}

// Ref names an object.
type Ref struct{ Namespace, Name string }

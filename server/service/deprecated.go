package service

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/k8s/progress" //nolint:staticcheck // The signature of New names its Reader.
)

// New returns a Service whose streams last until ctx ends. Kube must have no cache.
//
// Deprecated: It remains for programs that make their reader with package progress. Tidegate uses NewWithReader.
func New(ctx context.Context, kube client.WithWatch, views *progress.Reader, o Options) *Service {
	return NewWithReader(ctx, kube, views.Reader, o)
}

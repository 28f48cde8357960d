package sandbox

import (
	"context"
	"log/slog"
	"os"
	"sync"

	"k8s.io/client-go/dynamic"

	"tidegate.dev/tidegate/k8s/sandbox/internal/gatewayapi"
)

// InstallGatewayAPI installs the standard CRDs of Gateway API, and returns once they are served. They come from the Go
// module that this program was built with, so it needs go on PATH.
func (s *Sandbox) InstallGatewayAPI(ctx context.Context) error {
	return gatewayapi.Install(ctx, s.config, gatewayapi.Standard)
}

// InstallRoutes is InstallGatewayAPI for only HTTPRoute and GRPCRoute, which is all that SimulateGateway needs.
func (s *Sandbox) InstallRoutes(ctx context.Context) error {
	return gatewayapi.Install(ctx, s.config, gatewayapi.Routes)
}

// SimulateGateway confirms each change of a namespace's routes in their status, until stop. It carries no request.
// The empty namespace stands for all. Call stop before Stop; it may be called again.
func (s *Sandbox) SimulateGateway(namespace string) (stop func(), err error) {
	client, err := dynamic.NewForConfig(s.config)
	if err != nil {
		return nil, err
	}
	log, err := os.CreateTemp(s.Dir(), "gateway-*.log")
	if err != nil {
		return nil, err
	}
	end := gatewayapi.Simulate(client, namespace, slog.New(slog.NewTextHandler(log, nil)))
	return sync.OnceFunc(func() {
		end()
		_ = log.Close() // Nothing is buffered.
	}), nil
}

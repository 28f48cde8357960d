//go:build traffic && linux

// Package traffic tests rollouts that shift requests, most of them under load through a real Traefik.
// `make test-traffic` runs it.
package traffic

import (
	"context"
	"fmt"
	"os"
	"testing"

	"tidegate.dev/tidegate/test/internal/network"
	"tidegate.dev/tidegate/test/internal/rig"
)

var (
	shared *rig.Server
	pool   = rig.NewPool(1)
)

func TestMain(m *testing.M) {
	// An EndpointSlice takes no loopback address, so the pods listen on addresses of their own.
	if err := network.Isolate(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	rig.ServeFromPods()
	rig.Main(m, func(r *rig.Rig) (err error) {
		// Tidegate comes first, so every test also shows that Gateway API's arrival needs no restart.
		shared, err = r.Serve()
		if err != nil {
			return err
		}
		return r.Sandbox.InstallGatewayAPI(context.Background())
	})
}

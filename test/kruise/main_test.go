//go:build kruise && linux

// Package kruise tests the built binary beside the real OpenKruise. `make test-kruise` runs it.
package kruise

import (
	"context"
	"fmt"
	"os"
	"testing"

	"tidegate.dev/tidegate/test/internal/openkruise"
	"tidegate.dev/tidegate/test/internal/rig"
)

var shared *rig.Server

func TestMain(m *testing.M) {
	kruise, err := openkruise.Isolated()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	rig.Main(m, func(r *rig.Rig) (err error) {
		// Tidegate comes first, so every test also shows that OpenKruise's arrival needs no restart.
		shared, err = r.Serve()
		if err != nil {
			return err
		}
		_, err = kruise.Start(context.Background(), r)
		return err
	})
}

package bench

import (
	"fmt"
	"os"
	"testing"

	"tidegate.dev/tidegate/test/internal/network"
)

func TestMain(m *testing.M) {
	if argoController != "" {
		// Argo's controller listens on every address, and has no setting for that.
		if err := network.Isolate(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	}
	os.Exit(m.Run())
}

package bench

import (
	"fmt"
	"os"
	"testing"

	"tidegate.dev/tidegate/test/internal/network"
	"tidegate.dev/tidegate/test/internal/openkruise"
)

func TestMain(m *testing.M) {
	var err error
	switch {
	case openkruise.IsGiven():
		kruiseBuild, err = openkruise.Isolated()
	case argoController != "":
		// Argo's controller listens on every address, and has no setting for that.
		err = network.Isolate()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(m.Run())
}

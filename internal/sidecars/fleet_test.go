package sidecars

import (
	"slices"
	"testing"

	"tidegate.dev/tidegate/internal/kind"
)

func TestTheSizeOfEveryKindThatSurgesCanBeRead(t *testing.T) {
	surging := kind.Names(func(k kind.Kind) bool { return k.Surges })
	if !slices.Equal(surging, []string{"Deployment"}) {
		t.Errorf("%v surge, and readReplicas reads only Deployments", surging)
	}
}

package sidecars

import (
	"testing"

	"tidegate.dev/tidegate/internal/kind"
)

func TestTheSizeOfEveryKindThatSurgesCanBeRead(t *testing.T) {
	for _, k := range kind.All() {
		if k.Surges && sized[k.Name] == nil {
			t.Errorf("a %s surges, and readReplicas cannot read its size", k.Name)
		}
	}
}

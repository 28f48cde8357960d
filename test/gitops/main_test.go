// Package gitops tests RolloutPolicies with the tools that people deploy with, each of them as itself.
package gitops

import (
	"testing"

	"tidegate.dev/tidegate/test/internal/rig"
)

var server *rig.Server

func TestMain(m *testing.M) { rig.Main(m, rig.Serving(&server)) }

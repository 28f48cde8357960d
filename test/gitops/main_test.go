// Package gitops tests RolloutPolicies with the tools that people deploy with, each of them as itself.
package gitops

import (
	"testing"

	"tidegate.dev/tidegate/test/internal/rig"
)

var server *rig.Server

func TestMain(m *testing.M) {
	rig.Main(m, func(r *rig.Rig) (err error) {
		server, err = r.Serve()
		return err
	})
}

package bench

import (
	"cmp"
	"os"
	"testing"

	"tidegate.dev/tidegate/test/internal/rig"
)

// BenchmarkBesideAnotherBuild has this build and the binary in OTHER_BUILD take turns at 100 rollouts in one cluster.
// Without that variable both are this build, and the ratios show how much a run varies.
func BenchmarkBesideAnotherBuild(b *testing.B) {
	this, err := rig.Binary()
	rig.Must(b, err)
	other := cmp.Or(os.Getenv("OTHER_BUILD"), this)
	d := &deployments{Rig: installed(b), pods: 10, surge: 2}
	d.growTo(b, 100)
	releaseWith := func(binary string) figures {
		b.Setenv("TIDEGATE_TEST_BINARY", binary)
		return release(b, d, 5, 0)
	}
	rig.Medians(b, func(round int) figures {
		var ours, theirs figures
		inTurns(round, func() { ours = releaseWith(this) }, func() { theirs = releaseWith(other) })
		compare(ours, "other", theirs)
		return ours
	})
}

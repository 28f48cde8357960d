package sidecars

import (
	"fmt"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tidegate.dev/tidegate/test/internal/rig"
)

func TestTheLastTenTemplatesAreKept(t *testing.T) {
	s := newSite(t)
	// The first returns as the eleventh, so the second is the oldest.
	for generation, version := range []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 1, 11} {
		s.try(plain(fmt.Sprint("agent:v", version))).WantPut(t)
		want := []int64{3, 4, 5, 6, 7, 8, 9, 10, 11, 12}
		rig.Eventually(t, "the revisions", func() error {
			var stored appsv1.ControllerRevisionList
			rig.Must(t, s.Kube.List(t.Context(), &stored, client.InNamespace(s.namespace)))
			var got []int64
			for _, revision := range stored.Items {
				got = append(got, revision.Revision)
			}
			slices.Sort(got)
			if !slices.Contains(got, int64(generation+1)) || (version == 11 && !slices.Equal(got, want)) {
				return fmt.Errorf("they are %v", got)
			}
			return nil
		})
	}
}

package cloneset

import (
	"testing"

	"k8s.io/apimachinery/pkg/util/intstr"

	"tidegate.dev/tidegate/internal/kruise"
)

func TestParkingKeepsMaxUnavailableRoundedDown(t *testing.T) {
	for name, c := range map[string]struct {
		size                     int32
		surge, unavailable, want string
	}{
		"a pause would round it up":    {7, "25%", "25%", "14%"},
		"it needs no rounding":         {8, "25%", "25%", "25%"},
		"it is a count":                {7, "25%", "2", "2"},
		"there is no surge to give up": {7, "0", "25%", "25%"},
		"v1beta1 would refuse a 0":     {3, "25%", "25%", "25%"},
	} {
		set := object{&kruise.CloneSet{Spec: kruise.CloneSetSpec{Replicas: &c.size}}}
		set.SetPace(kruise.Pace{MaxSurge: new(intstr.Parse(c.surge)), MaxUnavailable: new(intstr.Parse(c.unavailable))})
		set.park()
		set.park()
		if got := set.Pace().MaxUnavailable.String(); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

package batch

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/intstr"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

func TestNodesThatAreLeftOutKeepTheirPlacesInABatch(t *testing.T) {
	for name, c := range map[string]struct {
		plan  string
		size  int32
		picks []Pick
		want  []int32
	}{
		"no selectors":            {"25% 50% 100%", 19, []Pick{{}, {}, {}}, []int32{5, 10, 19}},
		"one down in each zone":   {"5 10 100%", 18, []Pick{{4, 1}, {8, 2}, {}}, []int32{4, 8, 18}},
		"enough others match":     {"2 100%", 19, []Pick{{4, 1}, {}}, []int32{2, 19}},
		"too few match in all":    {"8 100%", 19, []Pick{{4, 1}, {}}, []int32{7, 19}},
		"the whole zone is down":  {"25% 100%", 15, []Pick{{0, 5}, {}}, []int32{1, 15}},
		"never below an earlier":  {"4 5 100%", 15, []Pick{{}, {0, 5}, {}}, []int32{4, 4, 15}},
		"100% means all the rest": {"100%", 19, []Pick{{4, 1}}, []int32{19}},
		"every node is left out":  {"1 100%", 0, []Pick{{0, 2}, {}}, []int32{0, 0}},
	} {
		var records []v1alpha1.BatchStatus
		for replicas := range strings.FieldsSeq(c.plan) {
			records = append(records, v1alpha1.BatchStatus{Replicas: intstr.Parse(replicas)})
		}
		SetTargets(records, c.size)
		Narrow(records, c.picks)
		var got []int32
		for i := range records {
			got = append(got, records[i].TargetReplicas)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

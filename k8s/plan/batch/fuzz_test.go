package batch

import (
	"strconv"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/intstr"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// A plan that validation accepts never goes down, stays within the size, ends at it, and rounds up by less than a pod.
func FuzzCountsAndPercentages(f *testing.F) {
	f.Add("1 55% 100%", uint32(10), uint32(0))
	f.Add("4 7% 5 100%", uint32(100), uint32(10))
	f.Add("1000000 100%", uint32(1_000_000), uint32(1))
	f.Add("1% 100%", uint32(0), uint32(3))
	f.Add("050% +5% 101% 0 -1 1.5% % 4294967297 100%", uint32(7), uint32(7))
	f.Fuzz(func(t *testing.T, plan string, anySize, anySizeAtStart uint32) {
		size, sizeAtStart := int32(anySize%1_000_001), int32(anySizeAtStart%1_000_001)
		var batches []v1alpha1.Batch
		var records []v1alpha1.BatchStatus
		for amount := range strings.FieldsSeq(plan) {
			batches = append(batches, v1alpha1.Batch{Replicas: intstr.Parse(amount)})
			records = append(records, v1alpha1.BatchStatus{Replicas: intstr.Parse(amount)})
		}
		if len(v1alpha1.ValidateBatches(batches)) > 0 {
			return
		}
		records[0].SizeAtStart = sizeAtStart
		SetTargets(records, size)
		reached := min(1, size)
		for _, record := range records {
			if record.TargetReplicas < reached || record.TargetReplicas > size {
				t.Fatalf("%s is %d of %d pods, after %d", &record.Replicas, record.TargetReplicas, size, reached)
			}
			reached = record.TargetReplicas
			if record.Replicas.Type == intstr.String {
				wantExactRounding(t, record.Replicas, size)
			}
		}
		if reached != size {
			t.Fatalf("the plan ends at %d of %d pods", reached, size)
		}
	})
}

func wantExactRounding(t *testing.T, share intstr.IntOrString, size int32) {
	percent, err := strconv.Atoi(strings.TrimSuffix(share.StrVal, "%"))
	if err != nil || share != Percent(percent) {
		t.Fatalf("%q passes for a percentage", share.StrVal)
	}
	hundredths := percent * int(size)
	down, up := RoundDown(share, size), RoundUp(share, size)
	if int(down) != hundredths/100 || int(up) != (hundredths+99)/100 {
		t.Fatalf("%s of %d is from %d to %d", share.StrVal, size, down, up)
	}
}

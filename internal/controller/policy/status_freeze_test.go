package policy

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/meta"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

func TestTheStatusFollowsEachStartAndEndOfAFreeze(t *testing.T) {
	policy := newPolicy("shop", "prod", 0, web)
	policy.Spec.Rules = &v1alpha1.Rules{Freezes: []v1alpha1.Freeze{
		{Name: "past", From: "2020-01-01T00:00:00Z", Until: "2020-01-02T00:00:00Z"},
		{Name: "broken", Schedule: "on Fridays", Duration: "1h"},
		{Name: "night", Schedule: "0 22 * * *", Duration: "8h"},
		{Name: "sale", From: "2027-01-02T00:00:00Z", Until: "2027-01-02T09:00:00Z"},
	}}
	var got []string
	for now := noon; len(got) < 6; now = nextFreezeChange(&policy, now) {
		policy.Status = newStatus(&policy, observeShop(nil), now)
		line := now.Format(time.Kitchen)
		if frozen := meta.FindStatusCondition(policy.Status.Conditions, v1alpha1.ConditionFrozen); frozen != nil {
			line += " " + frozen.Message
		}
		got = append(got, line)
	}
	want := []string{
		"12:00PM",
		"10:00PM No batch starts in the freeze night, which ends at 2027-01-02T06:00:00Z.",
		"12:00AM No batch starts in the freeze sale, which ends at 2027-01-02T09:00:00Z.",
		"6:00AM No batch starts in the freeze sale, which ends at 2027-01-02T09:00:00Z.",
		"9:00AM",
		"10:00PM No batch starts in the freeze night, which ends at 2027-01-03T06:00:00Z.",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

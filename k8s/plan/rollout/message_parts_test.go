package rollout

import "testing"

func TestTheCauseAndTheRemarksFollowTheMessage(t *testing.T) {
	atGate := []event{pods(2, 2), wait(30)}
	cannotPull := see(func(seen *Observation) {
		seen.Troubles = []Trouble{{Pod: "web-b", Updated: true, Cause: "ErrImagePull"}}
	})
	overQuota := see(func(seen *Observation) { seen.Blocked = "exceeded quota: pods" })
	for _, c := range []struct {
		name           string
		events         []event
		cause, remarks string
	}{
		{"a healthy gate has neither", atGate, "", ""},
		{"a quota at a gate", append(atGate, overQuota), "QuotaExceeded", "In the way: exceeded quota: pods."},
		{"a failing pod", []event{cannotPull}, "ImagePullBackOff", "In the way: ErrImagePull in web-b."},
		{"a failed batch keeps its cause", []event{cannotPull, wait(3600)}, "ImagePullBackOff", ""},
	} {
		r := run(c.events...)
		status := Preview(&r.Rollout, &r.seen, r.now)
		cause, remarks := MainCause(&status), Remarks(&r.Spec, &status)
		if cause != c.cause || remarks != c.remarks {
			t.Errorf("%s: got %q and %q from %q", c.name, cause, remarks, status.Message)
		}
	}
}

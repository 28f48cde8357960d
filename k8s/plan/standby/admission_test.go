package standby

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

// writes counts a step's writes.
type writes struct{ promote, refresh, delete, create int }

func TestWhatAnAdmissionAllows(t *testing.T) {
	const proxy = "spec.containers[proxy]"
	var (
		adds        = Admission{AddedParts: []string{proxy}}
		differs     = Admission{Differences: []string{proxy}}
		quota       = Admission{Failure: "exceeded quota", Refused: true}
		outage      = Admission{Failure: "failed calling webhook"}
		sideEffects = Admission{Failure: "does not support dry run", Refused: true, Unsupported: true}
	)
	scaleOut := func(*Site) {}
	empty := func(s *Site) { s.Sets, s.Standby = nil, nil }
	newImage := func(s *Site) {
		s.Sets = nil
		s.Stable.Spec.Containers[0].Image = "web:v2"
	}
	hasProxy := func(s *Site) { s.Parts[s.Standby[0].UID].Insert(proxy) }
	// The pod was created while dry runs had the proxy, and did not get it.
	passedOver := func(age time.Duration) func(*Site) {
		return func(s *Site) {
			record := RecordOf(s.Standby[0])
			record.Admission = adds.fingerprint()
			setJSON(s.Standby[0], AnnotationRecord, record)
			s.Standby[0].CreationTimestamp = metav1.NewTime(s.Now.Add(-age))
		}
	}

	for name, c := range map[string]struct {
		admission Admission
		change    func(*Site)
		want      writes
	}{
		"a difference, and a scale-out":    {differs, scaleOut, writes{delete: 1}},
		"a difference, and an empty pool":  {differs, empty, writes{}},
		"a part that the pod has":          {adds, hasProxy, writes{promote: 1}},
		"a part that is new":               {adds, scaleOut, writes{delete: 1}},
		"a part that a young pod missed":   {adds, passedOver(time.Minute), writes{}},
		"a part that an old pod missed":    {adds, passedOver(time.Hour), writes{delete: 1}},
		"a full quota, and a scale-out":    {quota, scaleOut, writes{promote: 1}},
		"a full quota, and an empty pool":  {quota, empty, writes{}},
		"a full quota, and a new image":    {quota, newImage, writes{delete: 1}},
		"an outage, and a new image":       {outage, newImage, writes{}},
		"side effects, and an empty pool":  {sideEffects, empty, writes{create: 1}},
		"side effects, and a new image":    {sideEffects, newImage, writes{delete: 1, create: 1}},
		"nothing amiss, and another image": {Admission{}, newImage, writes{refresh: 1}},
	} {
		s := scaledOut()
		s.Parts = map[types.UID]sets.Set[string]{s.Standby[0].UID: sets.New[string]()}
		c.change(s)
		s.Admissions = map[string]Admission{s.Trials()[0].Key: c.admission}
		step := s.Plan()
		if got := (writes{len(step.Promote), len(step.Refresh), len(step.Delete), len(step.Create)}); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

package standby

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"tidegate.dev/tidegate/internal/kube/podinfo"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
)

// writes counts a step's writes.
type writes struct{ promote, refresh, delete, create int }

func TestWhichExtraPartsKeepAPodFromPromotion(t *testing.T) {
	const (
		app     = "spec.containers[app]"
		proxy   = "spec.containers[proxy]"
		volume  = "spec.volumes[certs-x7k2p]"
		gate    = "spec.readinessGates[lb.example/registered]"
		ownGate = "spec.readinessGates[agent.sidecars.tidegate.dev/serving]"
	)
	for name, c := range map[string]struct {
		extra string
		// foreseen is true if the dry runs had the part when the pod was created.
		foreseen bool
		age      time.Duration
		want     writes
	}{
		"the gate of a webhook that is gone":       {gate, true, time.Minute, writes{delete: 1}},
		"the container of one":                     {proxy, true, time.Minute, writes{delete: 1}},
		"a gate that no dry run had, on a new pod": {gate, false, time.Minute, writes{}},
		"the same on an old pod":                   {gate, false, time.Hour, writes{delete: 1}},
		"a volume with a random name":              {volume, false, time.Hour, writes{promote: 1}},
		"the gate of a set that no longer drains":  {ownGate, true, time.Hour, writes{promote: 1}},
	} {
		s := scaledOut()
		pod := s.Standby[0]
		pod.CreationTimestamp = metav1.NewTime(s.Now.Add(-c.age))
		if c.foreseen {
			record := RecordOf(pod)
			record.Admission = (&Admission{AddedParts: []string{c.extra}}).fingerprint()
			podinfo.SetJSON(pod, AnnotationRecord, record)
		}
		s.Parts = map[types.UID]sets.Set[string]{pod.UID: sets.New(app, c.extra)}
		s.Admissions = map[string]Admission{s.Trials()[0].Key: {Parts: sets.New(app)}}
		step := s.Plan()
		if got := (writes{len(step.Promote), len(step.Refresh), len(step.Delete), len(step.Create)}); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestASetThatStartsToDrainOutdatesTheTrialAndThePods(t *testing.T) {
	setDraining := func(seconds int32) []*sidecar.Set {
		set := &v1alpha1.SidecarSet{ObjectMeta: metav1.ObjectMeta{Name: "agent"}}
		set.Spec.Selector.MatchLabels = map[string]string{"app": "web"}
		set.Spec.Containers = []v1alpha1.SidecarContainer{{Container: corev1.Container{Name: "agent", Image: "a:v1"}}}
		set.Spec.UpdateStrategy.DrainSeconds = seconds
		sidecar.Accept(set)
		return []*sidecar.Set{sidecar.NewSet(set)}
	}
	s := scaledOut()
	s.Sidecars = setDraining(0)
	sidecar.Inject(s.Standby[0], s.Sidecars[0], nil, s.Now)
	key := s.Trials()[0].Key
	if step := s.Plan(); len(step.Promote) != 1 {
		t.Fatalf("without a drain, the step is %+v", step)
	}

	s.Sidecars = setDraining(5)
	if s.Trials()[0].Key == key {
		t.Error("the outcome of the last trial would be used")
	}
	if step := s.Plan(); len(step.Promote) != 0 || len(step.Delete) != 1 {
		t.Errorf("with a drain, the step is %+v", step)
	}
}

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
			podinfo.SetJSON(s.Standby[0], AnnotationRecord, record)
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

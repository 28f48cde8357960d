package site

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"tidegate.dev/tidegate/internal/kruise"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/standby"
)

var now = time.Unix(1e9, 0)

// scene is a CloneSet of 4 with a pool of 3.
type scene struct {
	// update and current are revisions, v1 by default. Each has the image of its name.
	update, current string
	// pods has a revision for each pod, and a * after that of a cold one.
	pods      string
	partition string
	held      bool
	edit      func(*state)
}

func templateOf(revision string) *corev1.PodTemplateSpec {
	return &corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": "web"}, Finalizers: []string{"shop/drain"}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: revision}}},
	}
}

func setTrue(pod *corev1.Pod, names ...corev1.PodConditionType) {
	for _, name := range names {
		pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: name, Status: "True"})
	}
}

func (c scene) state() *state {
	update, current := cmp.Or(c.update, "v1"), cmp.Or(c.current, "v1")
	set := &kruise.CloneSet{ObjectMeta: metav1.ObjectMeta{Name: "web", UID: "web"}}
	set.Spec.Replicas = new(int32(4))
	set.Spec.Template = *templateOf(update)
	set.Spec.Selector = &metav1.LabelSelector{MatchLabels: set.Spec.Template.Labels}
	set.Status = kruise.CloneSetStatus{UpdateRevision: "web-" + update, CurrentRevision: "web-" + current}
	if c.partition != "" {
		set.SetPace(kruise.Pace{Partition: new(intstr.Parse(c.partition))})
	}
	s := &state{set: set}
	for i, word := range strings.Fields(c.pods) {
		revision, isCold := strings.CutSuffix(word, "*")
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("web-", i), CreationTimestamp: metav1.NewTime(now)},
		}
		pod.Labels = map[string]string{appsv1.ControllerRevisionHashLabelKey: "web-" + revision}
		if !isCold {
			setTrue(pod, corev1.ContainersReady, corev1.PodReady)
		}
		s.pods = append(s.pods, pod)
	}
	if c.held {
		s.stable = templateOf("v1")
	}
	if c.edit != nil {
		c.edit(s)
	}
	if s.needsCurrent() {
		s.current = templateOf(current)
	}
	return s
}

// site returns the scene with a full pool, whose pods have started but have no condition for their gates.
func (c scene) site() *standby.Site {
	pool := v1alpha1.StandbyPool{ObjectMeta: metav1.ObjectMeta{Name: "web", UID: "pool"}}
	pool.Spec = v1alpha1.StandbyPoolSpec{Target: v1alpha1.Target{Kind: v1alpha1.KindCloneSet, Name: "web"}, Replicas: 3}
	site := &standby.Site{Workload: c.state().workload(), Pools: []v1alpha1.StandbyPool{pool}, Now: now}
	sets := site.Workload.Sets
	site.Workload.Sets = nil
	site.Standby = site.Plan().Create
	site.Workload.Sets = sets
	for i, pod := range site.Standby {
		pod.Name = fmt.Sprint(pod.GenerateName, "abcd", i)
		setTrue(pod, corev1.ContainersReady)
	}
	return site
}

func (c scene) readySite() *standby.Site {
	site := c.site()
	for _, pod := range site.Standby {
		setTrue(pod, kruise.GateUpdateReady, gatePodReady, corev1.PodReady)
	}
	return site
}

func readyMessage(site *standby.Site) string {
	status := site.Report(&site.Pools[0], site.Plan(), "", func(*corev1.Pod) string { return "" })
	return meta.FindStatusCondition(status.Conditions, "Ready").Message
}

func TestWhenAPodIsPromoted(t *testing.T) {
	labelled := func(key, value string) func(*state) { return func(s *state) { s.pods[0].Labels[key] = value } }
	named := func(s *state) { s.set.Spec.ScaleStrategy = &kruise.ScaleStrategy{PodsToDelete: []string{"web-0"}} }
	paused := func(s *state) { s.set.SetPace(kruise.Pace{Paused: true}) }
	unseen := func(s *state) { s.set.Generation++ }
	const oneCold = "v1 v1 v1 v1*"
	for name, c := range map[string]struct {
		scene
		// pool is the revision of the standby pods.
		pool     string
		promoted int
		why      string
	}{
		"every pod is ready":    {scene{pods: "v1 v1 v1 v1"}, "v1", 0, ""},
		"two are cold":          {scene{pods: "v1 v1 v1* v1*"}, "v1", 2, ""},
		"one is cold, one gone": {scene{pods: "v1 v1 v1*"}, "v1", 2, ""},
		"more than the pool":    {scene{}, "v1", 3, ""},
		"already replaced":      {scene{pods: "v1 v1 v1 v1 v1*"}, "v1", 0, ""},
		"an idle partition":     {scene{pods: oneCold, partition: "2"}, "v1", 1, ""},
		"a spec not yet seen":   {scene{pods: oneCold, edit: unseen}, "v1", 0, ""},
		"staged, not yet seen": {scene{update: "v2", pods: oneCold, partition: "100%", edit: func(s *state) {
			unseen(s)
			s.set.Status.UpdateRevision = "web-v1"
		}}, "v1", 0, ""},

		"an update":          {scene{update: "v2", pods: "v1 v1 v2 v2*"}, "v2", 0, whyMixed},
		"an update's end":    {scene{update: "v2", pods: "v2 v2 v2 v2*"}, "v2", 1, ""},
		"going back":         {scene{pods: "v2 v1 v1 v1*"}, "v1", 0, whyMixed},
		"a pause":            {scene{update: "v2", pods: "v1 v1 v1 v2*", edit: paused}, "v1", 0, whyMixed},
		"a canary":           {scene{update: "v2", pods: "v2 v1 v1 v1*", partition: "3"}, "v1", 1, ""},
		"a canary by share":  {scene{update: "v2", pods: "v2 v1 v1 v1*", partition: "99%"}, "v1", 1, ""},
		"a cold canary":      {scene{update: "v2", pods: "v2* v1 v1 v1", partition: "3"}, "v1", 0, ""},
		"a missing canary":   {scene{update: "v2", pods: "v1 v1 v1", partition: "3"}, "v1", 0, whyMixed},
		"beyond a partition": {scene{update: "v2", pods: "v2 v1 v1 v1*", partition: "100%"}, "v1", 0, whyMixed},

		"held, nothing new": {scene{update: "v2", pods: oneCold, partition: "100%", held: true}, "v1", 1, ""},
		"held, to begin":    {scene{update: "v2", pods: oneCold, partition: "3", held: true}, "v1", 0, whyMixed},
		"held, in a batch":  {scene{update: "v2", pods: "v2 v1 v1 v1*", partition: "3", held: true}, "v1", 0, whyMixed},
		"held, all new":     {scene{update: "v2", current: "v2", pods: "v2 v2 v2*", held: true}, "v1", 0, ""},
		"held, all back":    {scene{pods: oneCold, held: true}, "v1", 1, ""},

		"a pod is marked": {scene{pods: oneCold, edit: labelled(labelDelete, "true")}, "v1", 0, whyLeaving},
		"a pod is named":  {scene{pods: oneCold, edit: named}, "v1", 0, whyLeaving},
		"a hook holds a pod": {
			scene{pods: oneCold, edit: labelled(kruise.LabelState, stateBeforeDelete)}, "v1", 0, whyLeaving,
		},
	} {
		site := c.readySite()
		if image := site.Standby[0].Spec.Containers[0].Image; image != c.pool {
			t.Errorf("%s: the pool runs %s, want %s", name, image, c.pool)
		}
		if promoted := len(site.Plan().Promote); promoted != c.promoted {
			t.Errorf("%s: %d promotions, want %d", name, promoted, c.promoted)
		}
		_, why, _ := strings.Cut(readyMessage(site), "None is promoted while ")
		if strings.TrimSuffix(why, ".") != c.why {
			t.Errorf("%s: the pool says %q, want %q", name, readyMessage(site), c.why)
		}
	}
}

func TestAPromotedPodIsLikeOneOfOpenKruises(t *testing.T) {
	for label, edit := range map[string]func(*state){
		"web-v1": nil,
		"v1":     func(s *state) { s.pods[0].Labels[appsv1.ControllerRevisionHashLabelKey] = "v1" },
	} {
		change := scene{pods: "v1 v1 v1", edit: edit}.readySite().Plan().Promote[0]
		want := map[string]string{
			"app": "web", "controller-revision-hash": label, "pod-template-hash": "v1",
			labelInstance: "abcd0", kruise.LabelState: stateNew,
		}
		if diff := gocmp.Diff(want, change.After.Labels); diff != "" {
			t.Error(diff)
		}
		if owner := metav1.GetControllerOf(change.After); owner.UID != "web" || owner.Kind != "CloneSet" {
			t.Errorf("its owner is %+v", owner)
		}
		if len(change.Before.Finalizers) > 0 || !slices.Equal(change.After.Finalizers, []string{"shop/drain"}) {
			t.Errorf("its finalizers were %v, and are %v", change.Before.Finalizers, change.After.Finalizers)
		}
	}
}

func TestAPodIsPromotedOnlyOnceItsGatesAreOpen(t *testing.T) {
	site := scene{pods: "v1 v1 v1"}.site()
	pod := site.Standby[0]
	site.Standby = site.Standby[:1]
	ready := corev1.PodCondition{Type: corev1.PodReady, Status: "False", Reason: "ReadinessGatesNotReady"}
	pod.Status.Conditions = append(pod.Status.Conditions, ready)
	step := site.Plan()
	if len(step.Promote) > 0 || len(step.Open) != 1 || len(step.Open[0].Conditions) != 2 {
		t.Fatalf("with closed gates the step is %+v", step)
	}
	pod.Status.Conditions = append(pod.Status.Conditions, step.Open[0].Conditions...)
	if step := site.Plan(); !step.Idle() {
		t.Errorf("before the kubelet has noticed, the step is %+v", step)
	}
	pod.Spec.ReadinessGates = append(pod.Spec.ReadinessGates, corev1.PodReadinessGate{ConditionType: "balancer"})
	if step := site.Plan(); len(step.Promote) != 1 {
		t.Errorf("behind a load balancer's gate, the step is %+v", step)
	}
}

func TestAPoolGivesWayOnlyWhileAQuotaKeepsItsCloneSetShort(t *testing.T) {
	for pods, deleted := range map[string]int{"v1 v1 v2": 3, "v1 v1 v2 v2": 0} {
		site := scene{update: "v2", pods: pods, edit: func(s *state) {
			s.set.Status.Replicas = int32(len(s.pods))
			s.set.Status.Conditions = []kruise.Condition{{Type: "FailedScale", Message: "exceeded quota: pods"}}
		}}.readySite()
		if step := site.Plan(); len(step.Delete) != deleted {
			t.Errorf("with %s: %d deletions, want %d", pods, len(step.Delete), deleted)
		}
	}
}

func TestACloneSetWithVolumesOfItsOwnHasNoPool(t *testing.T) {
	withClaims := func(s *state) { s.set.Spec.VolumeClaimTemplates = make([]corev1.PersistentVolumeClaim, 1) }
	site := scene{edit: withClaims}.site()
	if message := readyMessage(site); len(site.Standby) > 0 || !strings.Contains(message, "volumeClaimTemplates") {
		t.Errorf("%d pods stand by, and the pool says %q", len(site.Standby), message)
	}
}

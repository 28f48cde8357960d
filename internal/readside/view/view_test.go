package view

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"tidegate.dev/tidegate/internal/kruise"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/placement"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
	"tidegate.dev/tidegate/store"
)

type anyWorkload struct {
	metav1.ObjectMeta
	template corev1.PodTemplateSpec
}

func (w *anyWorkload) Template() *corev1.PodTemplateSpec { return &w.template }
func (w *anyWorkload) Replicas() (desired, ready int32)  { return 3, 2 }

func TestAWorkloadsPoolHasItsNamespaceKindAndName(t *testing.T) {
	pool := v1alpha1.StandbyPool{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "warm"}}
	pool.Spec.Target = v1alpha1.Target{Kind: v1alpha1.KindDeployment, Name: "web"}
	for _, c := range []struct {
		kind                  v1alpha1.TargetKind
		namespace, name, want string
	}{
		{v1alpha1.KindDeployment, "shop", "web", "warm"},
		{v1alpha1.KindStatefulSet, "shop", "web", ""},
		{v1alpha1.KindDeployment, "shop", "api", ""},
		{v1alpha1.KindDeployment, "other", "web", ""},
	} {
		object := &anyWorkload{ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace, Name: c.name}}
		if got := Workload(c.kind, object, []v1alpha1.StandbyPool{pool}, nil).StandbyPool; got != c.want {
			t.Errorf("%s %s/%s has the pool %q, want %q", c.kind, c.namespace, c.name, got, c.want)
		}
	}
}

func TestAWorkloadListsInitContainersLast(t *testing.T) {
	object := &anyWorkload{template: corev1.PodTemplateSpec{Spec: corev1.PodSpec{
		InitContainers: []corev1.Container{{Name: "migrate", Image: "db:1"}},
		Containers:     []corev1.Container{{Name: "app", Image: "web:1"}},
	}}}
	want := []store.Container{{Name: "app", Image: "web:1"}, {Name: "migrate", Image: "db:1", Init: true}}
	wantEqual(t, want, Workload(v1alpha1.KindDeployment, object, nil, nil).Containers)
}

func TestAHolderIsNamedOnlyWhileTheHoldsLabelIsThere(t *testing.T) {
	object := &metav1.ObjectMeta{Annotations: map[string]string{v1alpha1.AnnotationHeldBy: "web-1"}}
	wantEqual(t, "", heldBy(object))
	object.Labels = map[string]string{v1alpha1.LabelHold: "uid"}
	wantEqual(t, "web-1", heldBy(object))
}

func TestAClustersStatusCountsOnlyAtItsGeneration(t *testing.T) {
	for _, c := range []struct {
		generation int64
		reachable  store.ConditionStatus
		cause      string
	}{
		{0, store.ConditionFalse, "Timeout"},
		{1, store.ConditionUnknown, ""},
	} {
		cluster := &v1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Generation: c.generation}}
		cluster.Spec = v1alpha1.ClusterSpec{Namespaces: []string{"*"}, SecretName: secret}
		cluster.Status.Cause = "Timeout"
		cluster.Status.Conditions = []metav1.Condition{
			{Type: v1alpha1.ConditionReachable, Status: metav1.ConditionFalse},
		}
		got := Cluster(cluster)
		wantEqual(t, c.reachable, got.Reachable)
		wantEqual(t, c.cause, got.Cause)
		wantFitToShow(t, got)
	}
}

func TestAPlacementsStatusCountsOnlyForItsSpecAndRevision(t *testing.T) {
	const manifest = `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"web"},"data":{"key":"` + secret + `"}}`
	for _, c := range []struct {
		name       string
		edit       func(*v1alpha1.Placement)
		wantReason string
	}{
		{"current", func(*v1alpha1.Placement) {}, "Available"},
		{"of an earlier spec", func(p *v1alpha1.Placement) { p.Generation++ }, reasonPending},
		{"of another revision", func(p *v1alpha1.Placement) { p.Status.Revision = "earlier" }, reasonPending},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := &v1alpha1.Placement{}
			p.Spec.Manifests = []runtime.RawExtension{{Raw: []byte(manifest)}}
			p.Status.Revision = placement.NewFleet(p, now).Newest().Hash
			p.Status.Conditions = []metav1.Condition{{Type: v1alpha1.ConditionReady, Reason: "Available"}}
			c.edit(p)
			got := Placement(p)
			wantEqual(t, c.wantReason, got.Reason)
			wantEqual(t, []store.PlacedObject{{APIVersion: "v1", Kind: "ConfigMap", Name: "web"}}, got.Objects)
			wantFitToShow(t, got)
		})
	}
}

func TestABindingsStatusCountsOnlyAtItsGeneration(t *testing.T) {
	for generation, wantReason := range []string{v1alpha1.ConditionAvailable, reasonPending} {
		b := &v1alpha1.Binding{ObjectMeta: metav1.ObjectMeta{Generation: int64(generation)}}
		b.Status.Conditions = []metav1.Condition{{Type: v1alpha1.ConditionAvailable, Status: metav1.ConditionTrue}}
		got := Binding(b)
		wantEqual(t, wantReason, got.Reason)
		wantFitToShow(t, got)
	}
}

func TestASidecarSetShowsImagesAndNoEnv(t *testing.T) {
	container := func(name string) v1alpha1.SidecarContainer {
		env := []corev1.EnvVar{{Name: "TOKEN", Value: secret}}
		return v1alpha1.SidecarContainer{Container: corev1.Container{Name: name, Image: name + ":1", Env: env}}
	}
	native := container("proxy")
	native.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
	set := &v1alpha1.SidecarSet{}
	set.Spec.Containers = []v1alpha1.SidecarContainer{container("logs")}
	set.Spec.InitContainers = []v1alpha1.SidecarContainer{container("setup"), native}

	got := SidecarSet(&sidecar.Fleet{Set: sidecar.NewSet(set)}, "")
	wantEqual(t, []store.Sidecar{
		{Name: "setup", Image: "setup:1", Kind: store.SidecarInit},
		{Name: "proxy", Image: "proxy:1", Kind: store.SidecarNative},
		{Name: "logs", Image: "logs:1", Kind: store.SidecarPlain},
	}, got.Containers)
	wantFitToShow(t, got)
}

func TestAnOpenKruiseSidecarsStanding(t *testing.T) {
	for _, c := range []struct {
		state  sidecar.State
		newest kruise.Set
		reason string
	}{
		{sidecar.Normal, kruise.Set{Hash: "a", Shape: "s"}, ""},
		{sidecar.Normal, kruise.Set{Hash: "b", Shape: "s"}, sidecar.ReasonWaiting},
		{sidecar.Normal, kruise.Set{Hash: "b", Shape: "t"}, sidecar.ReasonNeedsRecreate},
		{sidecar.Normal, kruise.Set{}, reasonNoSet},
		{sidecar.Updating, kruise.Set{Hash: "a", Shape: "s"}, sidecar.ReasonRestarting},
	} {
		pod := &corev1.Pod{}
		pod.Annotations = map[string]string{kruise.AnnotationShape: `{"logs": {"hash": "s"}}`}
		got := KruiseSidecar(pod, "logs", sidecar.Record{Hash: "a", State: c.state}, c.newest)
		wantEqual(t, c.reason, got.Reason)
		wantEqual(t, c.reason == "", got.UpToDate)
	}
}

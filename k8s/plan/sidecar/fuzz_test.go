package sidecar

import (
	"encoding/json"
	"maps"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/internal/restarts"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// acceptedSet returns a set called s, whose one sidecar is a.
func acceptedSet(image string, drainSeconds int32) *v1alpha1.SidecarSet {
	set := &v1alpha1.SidecarSet{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "s"}}
	set.Spec.Selector.MatchLabels = map[string]string{"app": "web"}
	set.Spec.Containers = []v1alpha1.SidecarContainer{{Container: corev1.Container{Name: "a", Image: image}}}
	set.Spec.UpdateStrategy.DrainSeconds = drainSeconds
	Accept(set)
	return set
}

// servingPod returns a ready pod that the set has injected.
func servingPod(set *v1alpha1.SidecarSet, name string) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, Labels: map[string]string{"app": "web"}},
	}
	pod.Spec.NodeName = "node"
	pod.Spec.Containers = []corev1.Container{{Name: "app", Image: "web:v1"}}
	Inject(pod, NewSet(set), nil, after(-100).Time)
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	for _, gate := range pod.Spec.ReadinessGates {
		pod.Status.Conditions = append(pod.Status.Conditions, OpenGate(gate.ConditionType, after(-100).Time))
	}
	running := func(containers []corev1.Container) (statuses []corev1.ContainerStatus) {
		for _, container := range containers {
			statuses = append(statuses, corev1.ContainerStatus{
				Name: container.Name, Image: container.Image, ContainerID: "old", Ready: true,
				State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: after(-100)}},
			})
		}
		return statuses
	}
	pod.Status.InitContainerStatuses = running(pod.Spec.InitContainers)
	pod.Status.ContainerStatuses = running(pod.Spec.Containers)
	return pod
}

// Whoever makes a pod can write these annotations.
func FuzzPodAnnotations(f *testing.F) {
	before := acceptedSet("a:v1", 0)
	f.Add(
		servingPod(before, "p").Annotations[AnnotationSidecars],
		`{"t": "a clash"}`,
		`{"a": {"containerID": "x", "changes": 1}}`,
	)
	f.Add(
		`{"s": {"sidecarList": ["app"], "shape": "`+before.Status.Shape+`", "images": {"app": "x"}}}`,
		`{"s": ""}`,
		`null`,
	)
	f.Add(
		`{"s": {"sidecarList": ["a"], "state": "Updating", "replacing": {"gone": {}, "a": {"abandoned": [""]}}}}`,
		`[]`,
		`{"a": null}`,
	)
	f.Add(
		`{"s": null, "x/y": {"state": "Updating", "sidecarList": ["none"]}}`,
		`{`,
		`{"a": {"count": 2147483647, "changes": 2147483647}}`,
	)
	f.Add(`{"s": {"sidecarList": ["a"], "updateTimestamp": "9999-12-31T23:00:00-05:00"}}`, ``, ``)
	f.Add(`null`, `null`, `{"a": {"count": -5, "restartCount": -2147483648, "changes": -1}}`)
	f.Fuzz(func(t *testing.T, sidecars, skipped, accounts string) {
		annotations := map[string]string{
			AnnotationSidecars:  sidecars,
			AnnotationSkipped:   skipped,
			restarts.Annotation: accounts,
		}
		set := NewSet(acceptedSet("a:v2", 0))

		fresh := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "web:v1"}}}}
		fresh.Annotations = maps.Clone(annotations)
		Inject(fresh, set, nil, changedAt)
		containers := len(fresh.Spec.Containers)
		Inject(fresh, set, nil, changedAt)
		if m := set.Member(fresh, "", changedAt); m.Record == nil || len(fresh.Spec.Containers) != containers {
			t.Errorf("two injections gave %v and %v", fresh.Spec.Containers, fresh.Annotations)
		}

		pod := servingPod(before, "p")
		pod.Annotations = annotations
		pod.Status.ContainerStatuses[1].RestartCount = 3
		if crashes := restarts.Crashes(pod); crashes < 0 || crashes > 3 {
			t.Errorf("%d of 3 restarts are crashes", crashes)
		}
		for _, record := range Records(pod) {
			if _, err := record.UpdateTimestamp.UTC().MarshalJSON(); err != nil {
				t.Error("a view cannot hold the record's time:", err)
			}
		}
		UnreadyByUpgrade(pod)
		fleet := &Fleet{Set: set, Now: changedAt, Kubelets: map[string]string{"node": "v1.30.0"}}
		fleet.Add(pod)
		fleet.Members[0].Why(set)
		step := fleet.Plan()
		fleet.Report(&step)
		for _, move := range step.Upgrade {
			upgraded := fleet.Upgraded(move)
			if m := set.Member(upgraded, "", changedAt); !m.Updating() || !m.Runs(set.Stable) {
				t.Errorf("the upgrade recorded %v", upgraded.Annotations)
			}
			if image := upgraded.Spec.Containers[0].Image; image != "web:v1" {
				t.Errorf("the application got the image %s", image)
			}
		}
		for _, m := range step.Settle {
			if settled := set.Member(fleet.Settled(m), "", changedAt); settled.Record == nil || settled.Updating() {
				t.Errorf("the end of the upgrade recorded %v", settled.Annotations)
			}
		}
	})
}

func FuzzHold(f *testing.F) {
	object := acceptedSet("a:v1", 0)
	hold, _ := json.Marshal(Hold{
		Rollout: "r", Stable: object.Status.Revision, Images: map[string]string{"a": "a:v2"}, Replicas: 1, Size: 3,
	})
	f.Add(string(hold))
	for _, fields := range []string{
		`"images": {"a": "a:v2", "app": "x"}, "whole": true, "maxUnavailable": "100%"`,
		`"images": {"a": "a:v2"}, "replicas": 2147483647, "size": 2147483647, "maxUnavailable": "many"`,
		`"images": {"a": "a:v2"}, "replicas": -1, "size": -1, "maxUnavailable": -1`,
		`"images": {"a": "a:v2"}, "replicas": 3, "size": 3, "frozen": true`,
		`"images": {"a": ""}, "whole": true`,
		`"images": null, "reverted": true`,
	} {
		f.Add(`{"rollout": "r", "stable": "` + object.Status.Revision + `", ` + fields + `}`)
	}
	f.Add(`{"rollout": "another", "images": {"a": "a:v2"}, "whole": true}`)
	f.Add(`null`)
	f.Fuzz(func(t *testing.T, text string) {
		held := object.DeepCopy()
		held.Labels = map[string]string{v1alpha1.LabelHold: "r"}
		held.Annotations = map[string]string{v1alpha1.AnnotationHold: text}
		fleet := &Fleet{Set: NewSet(held), Now: changedAt}
		for _, name := range []string{"p", "q", "r"} {
			fleet.Add(servingPod(object, name))
		}
		if fleet.Stable.Hash != object.Status.Revision || fleet.Injected().Shape != object.Status.Shape {
			t.Errorf("the hold changed the stable revision, or more than images")
		}
		if err := v1alpha1.ValidateImage(nil, fleet.Injected().Images()["a"]); err != nil {
			t.Errorf("new pods would be invalid: %v", err)
		}
		moves, hold := int32(len(fleet.Plan().Upgrade)), fleet.Hold
		switch {
		case moves == 0:
		case hold == nil || hold.Frozen || hold.Reverted:
			t.Errorf("%d pods leave the stable revision under the hold %+v", moves, hold)
		case !hold.Whole && moves > hold.Replicas:
			t.Errorf("%d pods are upgraded, and %d may be", moves, hold.Replicas)
		}
	})
}

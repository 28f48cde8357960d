package standby

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/k8s/plan/sidecar"
)

// FuzzStandbyAnnotations plans for a standby pod whose annotations anybody may have edited.
func FuzzStandbyAnnotations(f *testing.F) {
	genuine := scaledOut().Standby[0]
	record := genuine.Annotations[AnnotationRecord]
	current := RecordOf(genuine)
	withheld := genuine.Annotations[v1alpha1.AnnotationWithheldLabels]
	updating := `,"update":{"state":"Updating","replacing":{"app":{"image":"web:v0","abandoned":["a"]},"gone":{}}}}`
	f.Add(record, withheld)
	f.Add(strings.Replace(record, current.Hash, "older", 1), `{"app":"other","tidegate.dev/standby-pool":"x"}`)
	f.Add(strings.Replace(strings.TrimSuffix(record, "}"), current.Hash, "older", 1)+updating, "null")
	f.Add(strings.TrimSuffix(record, "}")+updating, "[]")
	f.Add(`{"target":"web","hash":1,"update":[]}`, `{"app":1}`)
	f.Add("", "{")

	f.Fuzz(func(t *testing.T, record, withheld string) {
		s := scaledOut()
		pod := s.Standby[0]
		pod.Annotations[AnnotationRecord] = record
		pod.Annotations[v1alpha1.AnnotationWithheldLabels] = withheld
		original := pod.DeepCopy()

		sidecar.Labels(pod)
		step := s.Plan()
		if !equality.Semantic.DeepEqual(pod, original) {
			t.Fatal("planning changed the pod, which belongs to a cache")
		}
		if n := len(step.Promote) + len(step.Refresh) + len(step.Delete); n > 1 {
			t.Fatalf("one pod is written %d times", n)
		}
		for _, change := range step.Promote {
			if stored := RecordOf(pod); stored.Hash != current.Hash || stored.Shape != current.Shape {
				t.Errorf("a pod with the record %+v is promoted", stored)
			}
			if !equality.Semantic.DeepEqual(change.After.Labels, s.Stable.Labels) {
				t.Errorf("the promoted pod has the labels %v", change.After.Labels)
			}
		}
		for _, change := range step.Refresh {
			s.Standby = []*corev1.Pod{change.After}
			if again := s.Plan(); len(again.Refresh)+len(again.Delete) > 0 {
				t.Errorf(
					"a refreshed pod is written again; its record is %s",
					change.After.Annotations[AnnotationRecord],
				)
			}
			if !json.Valid([]byte(change.After.Annotations[v1alpha1.AnnotationWithheldLabels])) {
				t.Errorf("a refreshed pod has the annotations %v", change.After.Annotations)
			}
		}
	})
}

// FuzzPromotedAnnotation checks that only a well-formed mark of the pool itself raises its count.
func FuzzPromotedAnnotation(f *testing.F) {
	seeds := []string{"pool 7", "pool 2", "other 9", "pool -1", "pool 99999999999", "pool 7 8", "pool", ""}
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, mark string) {
		const counted = 3
		s := scaledOut()
		pool := &s.Pools[0]
		pool.Status.Promoted = counted
		marked := metav1.ObjectMeta{Annotations: map[string]string{AnnotationPromoted: mark}}
		s.Sets[0].Pods = []*corev1.Pod{{ObjectMeta: marked}}

		got := s.Report(pool, s.Plan(), "", func(*corev1.Pod) string { return "" }).Promoted
		if got == counted {
			return
		}
		owner, number, _ := strings.Cut(mark, " ")
		if got < counted || owner != string(pool.UID) || strings.TrimLeft(number, "+0") != strconv.Itoa(int(got)) {
			t.Errorf("the mark %q takes the count from %d to %d", mark, counted, got)
		}
	})
}

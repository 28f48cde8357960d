package packed

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

func TestAWatchOfRolloutsGivesObjectsErrorsAndItsEnd(t *testing.T) {
	events := newRolloutDecoder(io.NopCloser(strings.NewReader(`
		{"type": "MODIFIED", "object": {"apiVersion": "tidegate.dev/v1alpha1", "kind": "Rollout",
			"metadata": {"name": "web"}, "status": {"phase": "Paused"}}}
		{"object": {"kind": "Status", "status": "Failure", "reason": "Expired", "code": 410}, "type": "ERROR"}
		{"type": "ADDED", "object": {"metadata": {"na`)))

	eventType, object, err := events.Decode()
	must(t, err)
	want := &v1alpha1.Rollout{
		ObjectMeta: metav1.ObjectMeta{Name: "web"},
		Status:     v1alpha1.RolloutStatus{Phase: v1alpha1.PhasePaused},
	}
	if difference := cmp.Diff(want, object); eventType != watch.Modified || difference != "" {
		t.Errorf("the first event is %s: %s", eventType, difference)
	}
	eventType, object, err = events.Decode()
	must(t, err)
	if eventType != watch.Error || !apierrors.IsResourceExpired(apierrors.FromObject(object)) {
		t.Errorf("the second event is %s %v", eventType, object)
	}
	if _, _, err := events.Decode(); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("half an event gives %v", err)
	}
}

package sidecar

import (
	"encoding/json"
	"testing"

	"k8s.io/apimachinery/pkg/api/equality"

	"tidegate.dev/tidegate/internal/kruise"
)

// FuzzKruiseAnnotations reads annotations that another project writes, and that any pod's author may.
func FuzzKruiseAnnotations(f *testing.F) {
	const inPlace = `{"s": {"updateTimestamp": "2001-09-09T01:46:40Z", ` +
		`"lastContainerStatuses": {"a": {"imageID": "d1"}}}}`
	f.Add(`{"s": {"hash": "h", "updateTimestamp": "2001-09-09T01:46:40Z", "sidecarList": ["a"]}}`, inPlace, true)
	f.Add(`{"s": "h"}`, inPlace, false)
	f.Add(`{"s": {"state": "Odd"}, "broken": 7, "none": null}`, `{"s": {"lastContainerStatuses": {"gone": {}}}}`, true)
	f.Add(`{"s": {"updateTimestamp": "0000-01-01T00:00:00+01:00"}}`, "[]", false)
	f.Add(`{"s": "h"}`, `{"s": {"updateTimestamp": "9999-12-31T23:59:59-01:00"}}`, false)
	f.Add("null", "{", false)

	f.Fuzz(func(t *testing.T, hashes, updates string, hasRestarted bool) {
		pod := changed()
		if hasRestarted {
			pod = changed(restarted("v2", 0), unreadyAt(1))
		}
		pod.Annotations = map[string]string{KruiseHash: hashes, kruise.AnnotationInPlace: updates}
		original := pod.DeepCopy()

		records := KruiseRecords(pod)
		if !equality.Semantic.DeepEqual(pod, original) {
			t.Fatal("reading changed the pod")
		}
		var entries map[string]json.RawMessage
		if json.Unmarshal([]byte(hashes), &entries) != nil {
			entries = nil
		}
		for name, entry := range entries {
			var hash string
			if record, found := records[name]; json.Unmarshal(entry, &hash) == nil && (!found || record.Hash != hash) {
				t.Errorf("set %q has the hash %q, and the record %+v", name, hash, record)
			}
		}
		for name, record := range records {
			if entries[name] == nil {
				t.Errorf("set %q is not in the annotation", name)
			}
			if record.State != Normal && record.State != Updating {
				t.Errorf("set %q has the state %q", name, record.State)
			}
			if _, err := json.Marshal(record.UpdateTimestamp.UTC()); err != nil {
				t.Errorf("set %q has a time that no view can hold: %v", name, err)
			}
		}
	})
}

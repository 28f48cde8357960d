package service

import (
	"crypto/sha256"
	"encoding/hex"
	"testing"

	"tidegate.dev/tidegate/store"
)

// Stored rollouts have the hash, so with another one a repeat of their request would be a conflict.
func TestARequestHasTheHashThatTheReleaseGaveIt(t *testing.T) {
	const hashed = `["web-2",{"target":{"kind":"Deployment","name":"web"},"images":{"app":"web:2"},` +
		`"batches":[{"replicas":"100%"}],"progressDeadlineSeconds":600,"onFailure":"Pause"}]`
	input := &RolloutInput{
		Target: store.Target{Kind: store.KindDeployment, Name: "web"},
		Images: map[string]string{"app": "web:2"},
	}
	spec, err := new(Service).parseSpec(input, "")
	if err != nil {
		t.Fatal(err)
	}
	r, err := newRollout(t.Context(), Ref{Namespace: "shop", Name: "web-2"}, spec, "")
	if err != nil {
		t.Fatal(err)
	}
	sum := sha256.Sum256([]byte(hashed))
	if got, want := r.Annotations[annotationRequest], hex.EncodeToString(sum[:16]); got != want {
		t.Errorf("the hash is %s, not %s", got, want)
	}
}

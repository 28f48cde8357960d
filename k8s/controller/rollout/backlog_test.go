package rollout

import (
	"fmt"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/types"
)

func TestRolloutsStartInTurnOnceKubernetesHasCaughtUp(t *testing.T) {
	var woken []string
	b := newBacklog(func(key types.NamespacedName) { woken = append(woken, key.Name) })
	busy := func(name any) types.NamespacedName {
		return types.NamespacedName{Namespace: "busy", Name: fmt.Sprint(name)}
	}
	wantWoken := func(names ...string) {
		t.Helper()
		if !slices.Equal(woken, names) {
			t.Fatalf("%v have been woken, want %v", woken, names)
		}
	}
	for i := range maxBacklog {
		if !b.takePlace(busy(i)) {
			t.Fatalf("rollout %d has to wait", i)
		}
	}
	for _, name := range []string{"aborted", "first", "second", "first", "third"} {
		if b.takePlace(busy(name)) {
			t.Fatalf("%s may start", name)
		}
	}
	if !b.takePlace(types.NamespacedName{Namespace: "other", Name: "web"}) {
		t.Fatal("another namespace has to wait")
	}

	b.note(busy("aborted"), false)
	b.note(busy("hotfix"), true)
	b.note(busy(0), false)
	wantWoken()

	b.note(busy(1), false)
	wantWoken("first")
	if b.takePlace(busy("late")) || !b.takePlace(busy("first")) {
		t.Fatal("the place was not kept for the one that had waited longest")
	}

	b.note(busy(2), false)
	b.note(busy("second"), false) // It has been deleted meanwhile.
	wantWoken("first", "second", "third")
}

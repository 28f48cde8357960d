package placement

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var shop = SlotImages{
	"Deployment/front/app":    "front:v1",
	"Deployment/front/proxy":  "proxy:v1",
	"Deployment/front/log":    "log:v1",
	"Deployment/worker/app":   "worker:v1",
	"Deployment/worker/proxy": "docker.io/library/proxy:v0",
	"Deployment/worker/log":   "log:v1",
	"Deployment/mail/send":    "registry.example:5000/mail:v1",
	"CronJob/mail/send":       "registry.example:5000/digest:v1",
}

func TestImageKeysAreResolvedAndShown(t *testing.T) {
	type images = map[string]string
	for _, c := range []struct {
		key   string
		slots int
		// shown is the view's previousImages, and undone is its undo's images.
		shown, undone images
	}{
		{key: "worker/app", slots: 1, shown: images{"worker/app": "worker:v1"}},
		{key: "log", slots: 2, shown: images{"log": "log:v1"}},
		{key: "front/log", slots: 1, shown: images{"front/log": "log:v1"}},
		{key: "CronJob/mail/send", slots: 1, shown: images{"CronJob/mail/send": shop["CronJob/mail/send"]}},
		{key: "proxy", slots: 2,
			shown: images{"front/proxy": "proxy:v1", "worker/proxy": "docker.io/library/proxy:v0"}},
		{key: "Deployment/front/app", slots: 1,
			shown: images{"Deployment/front/app": "front:v1"}, undone: images{"front/app": "front:v1"}},
	} {
		given := images{c.key: "new:v2"}
		change, err := shop.Resolve(given)
		if err != nil || len(change) != c.slots {
			t.Fatalf("%s changes %v, with the error %v", c.key, change, err)
		}
		previous, _ := shop.Describe(change, given)
		if diff := cmp.Diff(c.shown, previous); diff != "" {
			t.Errorf("%s: %s", c.key, diff)
		}

		after, back := SlotImages{}, SlotImages{}
		for slot, image := range shop {
			after[slot] = image
			if change[slot] != "" {
				after[slot], back[slot] = change[slot], image
			}
		}
		if c.undone == nil {
			c.undone = c.shown
		}
		_, undone := after.Describe(back, nil)
		if diff := cmp.Diff(c.undone, undone); diff != "" {
			t.Errorf("the undo of %s: %s", c.key, diff)
		}
	}
}

func TestImageKeysAreRefusedWithTheKeysToUse(t *testing.T) {
	for keys, want := range map[string]string{
		"app":           "use front/app (now front:v1), worker/app (now worker:v1)",
		"mail/send":     "use CronJob/mail/send (now registry.example:5000/digest:v1), Deployment/mail/send (now",
		"wroker/app":    "worker/app (now worker:v1)",
		"front/":        `no container "front/"`,
		"log front/log": "images[log]: images[front/log] names the same container",
	} {
		images := map[string]string{}
		for key := range strings.FieldsSeq(keys) {
			images[key] = "new:v2"
		}
		if _, err := shop.Resolve(images); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", keys, err)
		}
	}
}

// The placement has one more container, of any name and image.
func FuzzImageKeys(f *testing.F) {
	f.Add("app", "log", "batch", "app", "batch:v1")
	f.Add("worker/app", "proxy", "front", "init", "init:v1")
	f.Add("log", "StatefulSet/front/app", "front", "app", "")
	f.Add("mail/send", "/", "Deployment", "front/app", "log@sha256:0")
	f.Add("proxy", "", "db", "proxy", "index.docker.io/proxy")
	f.Fuzz(func(t *testing.T, key, otherKey, workload, container, image string) {
		current := SlotImages{"StatefulSet/" + workload + "/" + container: image}
		for slot, image := range shop {
			current[slot] = image
		}
		given := map[string]string{key: "new:v2"}
		if otherKey != "" {
			given[otherKey] = "other:v2"
		}
		change, err := current.Resolve(given)
		if err != nil {
			if len(err.Error()) > 16<<10 {
				t.Errorf("the error has %d bytes", len(err.Error()))
			}
			return
		}
		repositories := map[string]string{}
		for slot, old := range current {
			i := slices.IndexFunc(ImageKeys(slot), func(key string) bool { return given[key] != "" })
			if i < 0 {
				if _, changed := change[slot]; changed {
					t.Fatalf("%s changes, and no key names it", slot)
				}
				continue
			}
			named := ImageKeys(slot)[i]
			if change[slot] != given[named] {
				t.Fatalf("%s gets %q, not the image of %s", slot, change[slot], named)
			}
			if first, seen := repositories[named]; seen && first != repositoryOf(old) {
				t.Fatalf("%s replaces both %s and %s", named, first, old)
			}
			repositories[named] = repositoryOf(old)
		}
		// No member takes a name with a slash, so the view need not tell such a container from others.
		if !strings.Contains(workload+container, "/") {
			wantATrueView(t, current, change, given)
		}
	})
}

// wantATrueView checks that the view, sent as a request, makes the same change, and names each earlier image.
func wantATrueView(t *testing.T, current, change SlotImages, given map[string]string) {
	previous, next := current.Describe(change, given)
	again, err := current.Resolve(next)
	if diff := cmp.Diff(change, again); err != nil || diff != "" {
		t.Fatalf("the view %v gives %v: %s", next, err, diff)
	}
	for slot := range current {
		for _, key := range ImageKeys(slot) {
			if shown, has := previous[key]; has && shown != current[slot] {
				t.Fatalf("%s is shown as %q, and %s runs %q", key, shown, slot, current[slot])
			}
		}
	}
}

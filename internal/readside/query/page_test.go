package query

import (
	"errors"
	"strings"
	"testing"

	"tidegate.dev/tidegate/internal/readside/entry"
	"tidegate.dev/tidegate/store"
)

func FuzzCursor(f *testing.F) {
	f.Add(cursor(store.RolloutPods, "shop/r/a"), "a")
	f.Add(cursor(store.RolloutPods, "other/r/a"), "")
	f.Add(cursor(store.Rollouts, "shop/r/a"), "\xff:/")
	f.Add("=\n", "b")
	const parent = "shop/r/"
	f.Fuzz(func(t *testing.T, after, key string) {
		made, err := Query{After: cursor(store.RolloutPods, parent+key)}.keyRange(store.RolloutPods, parent, "")
		if err != nil || made.After != parent+key {
			t.Fatalf("the cursor of %q gives %q, %v", parent+key, made.After, err)
		}

		// Any other text is refused, or is a place within the list. It never brings an entry of another.
		wanted, err := Query{Limit: 10, After: after}.keyRange(store.RolloutPods, parent, "")
		if err != nil {
			if !errors.Is(err, ErrBadCursor) {
				t.Fatal(err)
			}
			return
		}
		if after != "" && !strings.HasPrefix(wanted.After, parent) {
			t.Fatalf("%q leads to %q", after, wanted.After)
		}
		page, err := livePage[string](wanted, func(add entry.Sink) error {
			for _, key := range []string{"other/r/a", parent + "a", parent + "z", "zoo/r/a"} {
				add(entry.New(store.RolloutPods, key, 0, key))
			}
			return nil
		})
		if err != nil || page.Total != 2 {
			t.Fatalf("%q gives %+v, %v", after, page, err)
		}
		for _, item := range page.Items {
			if !strings.HasPrefix(item, parent) || item <= wanted.After {
				t.Fatalf("%q brings %s", after, item)
			}
		}
	})
}

package names

import "testing"

func TestFew(t *testing.T) {
	for want, all := range map[string][]string{
		"":                   nil,
		"a, b":               {"b", "a"},
		"a, b, c":            {"c", "a", "b"},
		"a, b, c and 2 more": {"e", "c", "d", "b", "a"},
	} {
		if got := Of(all...).String(); got != want {
			t.Errorf("%q reads %q, not %q", all, got, want)
		}
	}
}

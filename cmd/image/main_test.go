package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestParseTag(t *testing.T) {
	for _, c := range []struct {
		text    string
		push    bool
		refusal string
	}{
		{"tidegate:v1", false, ""},
		{"registry.example.com:5000/team/tidegate:4074c40-dirty", true, ""},
		{"tidegate:v1", true, "names no registry"},
		{"team/tidegate:v1", true, "names no registry"},
		{"tidegate:v1+build", false, "cannot name an image"},
		{"Tidegate:v1", false, "cannot name an image"},
	} {
		tag, err := parseTag(c.text, c.push)
		if (err == nil) != (c.refusal == "") || !strings.Contains(fmt.Sprint(err), c.refusal) {
			t.Errorf("%+v: got %v", c, err)
		}
		if err == nil && tag.String() != c.text {
			t.Errorf("%s has become %s", c.text, tag)
		}
	}
}

package kubelet

import (
	"strings"
	"testing"
	"time"
)

func TestStartupAndShutdownWords(t *testing.T) {
	for spec, want := range map[string][2]time.Duration{
		"web:v1":                   {0, 0},
		"web:slow":                 {3 * time.Second, 0},
		"shop/slow-web:v1":         {3 * time.Second, 0},
		"web:slowly":               {0, 0},
		"slow.example.com/web":     {0, 0},
		"web:v2-slow-start-1500ms": {1500 * time.Millisecond, 0},
		"web:slow-pull-2s":         {0, 0},
		"mirror.example:5000/docker.io/library/web:slow": {3 * time.Second, 0},
		"web:slow@sha256:" + strings.Repeat("a", 64):     {3 * time.Second, 0},
		"web:slow-stop-1m30s":                            {0, 90 * time.Second},
		"web-slow-stop-2s:slow-start-0.5s-blue":          {500 * time.Millisecond, 2 * time.Second},
	} {
		if img := parseImage(spec); [2]time.Duration{img.startup, img.shutdown} != want {
			t.Errorf("%s starts in %v and stops in %v, want %v", spec, img.startup, img.shutdown, want)
		}
	}
}

func TestImageIdentity(t *testing.T) {
	pinned := "example.com/web@sha256:" + strings.Repeat("a", 64)
	if got := parseImage(pinned).id; got != pinned {
		t.Errorf("a pinned image has the ID %s", got)
	}
	if parseImage("web").id != parseImage("docker.io/library/web:latest").id {
		t.Error("two spellings of one image differ")
	}
	if parseImage("web:v1").id == parseImage("web:v2").id ||
		parseImage("a:same-digest").id == parseImage("b:same-digest").id {
		t.Error("two images share an ID")
	}
}

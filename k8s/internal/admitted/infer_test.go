package admitted

import "testing"

func TestInferImage(t *testing.T) {
	const unknown = ""
	for name, c := range map[string]struct{ previous, running, wanted, want string }{
		"nothing rewritten":          {"agent:v1", "agent:v1", "other:v2", "other:v2"},
		"image unchanged":            {"agent:v1", "mirror/agent@sha256:1", "agent:v1", "mirror/agent@sha256:1"},
		"mirrored":                   {"agent:v1", "mirror:5000/agent:v1", "agent:v2", "mirror:5000/agent:v2"},
		"mirrored, without a tag":    {"agent", "mirror:5000/agent", "agent@sha256:2", "mirror:5000/agent@sha256:2"},
		"mirrored, other repository": {"agent:v1", "mirror/agent:v1", "other:v2", unknown},
		"pinned":                     {"agent:v1", "agent:v1@sha256:1", "agent:v2", unknown},
		"no history":                 {"", "agent:v1", "agent:v2", "agent:v2"},
		"no history, maybe mirrored": {"", "old/agent:v1", "agent:v2", unknown},
		"no history, maybe pinned":   {"", "agent:v1@sha256:1", "agent:v2", unknown},
	} {
		got, known := inferImage(c.previous, c.running, c.wanted)
		if got != c.want || known != (c.want != unknown) {
			t.Errorf("%s: got %q, %t; want %q", name, got, known, c.want)
		}
	}
}

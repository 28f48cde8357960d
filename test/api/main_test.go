// Package api tests REST and GraphQL through the built binary against the sandbox.
package api

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"tidegate.dev/tidegate/test/internal/rig"
)

var server *rig.Server

func TestMain(m *testing.M) { rig.Main(m, rig.Serving(&server)) }

const gated = `{"name": "r", "target": {"kind": "Deployment", "name": "web"}, "images": {"app": "web:v2"}, ` +
	`"batches": [{"replicas": 1, "pause": true}]}`

// site is one test's namespace, with a Deployment called web.
type site struct {
	*rig.Rig
	t               *testing.T
	namespace, path string
	admin           *rig.Client
	// rolloutID is the global ID of the rollout r, for the table of entry points.
	rolloutID string
}

func newSite(t *testing.T) *site {
	r := rig.Shared()
	s := &site{Rig: r, t: t, namespace: r.Namespace(t)}
	s.path, s.admin = rig.RolloutsPath(s.namespace), s.as("admin")
	r.CreateReady(t, rig.Deployment(s.namespace, "web", "web:v1", 3))
	return s
}

func (s *site) as(role string) *rig.Client { return server.As(s.Token(role, s.namespace+"="+role)) }

// stored names each of our objects with its generation, which every accepted write raises.
func (s *site) stored() []string {
	output, err := s.Kubectl("get", "tidegate", "--namespace", s.namespace,
		"-o", `jsonpath={range .items[*]}{.kind}/{.metadata.name}@{.metadata.generation} {end}`)
	rig.Must(s.t, err)
	return strings.Fields(output)
}

type answer struct {
	Data   json.RawMessage
	Errors []struct {
		Message    string
		Extensions struct{ Code string }
	}
}

// refusal returns the code and message of a REST problem or of the first GraphQL error.
func refusal(t *testing.T, reply rig.Reply) (code, message string) {
	t.Helper()
	var body struct {
		answer
		Code, Detail string
	}
	reply.Decode(t, &body)
	if len(body.Errors) > 0 {
		return body.Errors[0].Extensions.Code, body.Errors[0].Message
	}
	if body.Code != "" && reply.Header.Get("Content-Type") != "application/problem+json" {
		t.Errorf("a problem is sent as %s", reply.Header.Get("Content-Type"))
	}
	return body.Code, body.Detail
}

func wantRefusal(t *testing.T, reply rig.Reply, code string, words ...string) {
	t.Helper()
	got, message := refusal(t, reply)
	for _, word := range append(words, "") {
		if got != code || !strings.Contains(message, word) {
			t.Errorf("got %.400s, want %s with %q", reply, code, words)
			return
		}
	}
}

// query decodes the data of an operation that must succeed.
func query(t *testing.T, c *rig.Client, text string, variables map[string]any, data any) {
	t.Helper()
	var body answer
	reply := c.GraphQL(text, variables)
	reply.Decode(t, &body)
	if reply.Status != http.StatusOK || len(body.Errors) > 0 {
		t.Fatal(reply)
	}
	if err := json.Unmarshal(body.Data, data); err != nil {
		t.Fatal(err)
	}
}

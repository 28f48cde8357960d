package groups

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

// apiFirst waits for approval after one pod of api.
const apiFirst = `batches: [{members: {api: 1}, pause: true}]`

// uncachedServer is a replica of the API without Redis.
var uncachedServer = sync.OnceValues(func() (*rig.Server, error) {
	return rig.Shared().Serve("--roles=api", "--redis=")
})

// apiSite is a site whose groups are written through the API.
type apiSite struct {
	*site
	// root is the namespace's path.
	root            string
	admin, operator *rig.Client
}

func newAPISite(t *testing.T, deployments ...string) *apiSite {
	s := &apiSite{site: newSite(t)}
	s.root = "/api/v1/namespaces/" + s.namespace + "/"
	s.admin = shared.As(s.Token("ada", s.namespace+"=admin"))
	s.operator = shared.As(s.Token("otto", s.namespace+"=operator"))
	s.deploy(deployments...)
	return s
}

// readers returns a viewer's client of a replica with Redis, and of one without.
func (s *apiSite) readers() map[string]*rig.Client {
	uncached, err := uncachedServer()
	rig.Must(s.t, err)
	token := s.Token("vera-"+s.namespace, s.namespace+"=viewer")
	return map[string]*rig.Client{"cached": shared.As(token), "uncached": uncached.As(token)}
}

// send takes the fields of the body in YAML's flow style.
func (s *apiSite) send(c *rig.Client, method, path string, fields ...string) rig.Reply {
	return c.Do(method, s.root+path, "{"+strings.Join(fields, ", ")+"}", "Content-Type", "application/yaml")
}

func (s *apiSite) post(c *rig.Client, path string, fields ...string) rig.Reply {
	return s.send(c, http.MethodPost, path, fields...)
}

func (s *apiSite) viewIn(reply rig.Reply, status int) (view *store.RolloutGroup) {
	s.t.Helper()
	reply.Want(s.t, status)
	reply.Decode(s.t, &view)
	return view
}

// create starts the group "release".
func (s *apiSite) create(c *rig.Client, fields ...string) *store.RolloutGroup {
	s.t.Helper()
	return s.viewIn(s.post(c, "rolloutgroups", append(fields, "name: release")...), http.StatusCreated)
}

// waitFor returns a group once it is in the phase.
func (s *apiSite) waitFor(name string, phase store.Phase) *store.RolloutGroup {
	s.t.Helper()
	path := fmt.Sprintf("%srolloutgroups/%s?waitFor=%s&timeout=80s", s.root, name, phase)
	view := s.viewIn(s.admin.Do(http.MethodGet, path, nil), http.StatusOK)
	if view.Phase != phase {
		s.t.Fatalf("group %s is %s, want %s: %s", name, view.Phase, phase, view.Message)
	}
	return view
}

// awaitRead reads a path until what describe makes of the reply is as wanted.
func awaitRead[T any](s *apiSite, c *rig.Client, path, want string, describe func(T) string) {
	s.t.Helper()
	rig.Eventually(s.t, path, func() error {
		var body T
		reply := c.Do(http.MethodGet, s.root+path, nil)
		reply.Want(s.t, http.StatusOK)
		reply.Decode(s.t, &body)
		if got := describe(body); got != want {
			return fmt.Errorf("got %q, want %q", got, want)
		}
		return nil
	})
}

// standing describes a group and each of its members.
func standing(g *store.RolloutGroup) string {
	text := fmt.Sprintf("%s %d/%d", g.Reason, g.UpdatedReadyReplicas, g.Replicas)
	for _, m := range g.Members {
		text += fmt.Sprintf(", %s %s %d/%d", m.Name, m.Reason, m.UpdatedReadyReplicas, m.Replicas)
	}
	return text
}

// planOf describes each batch, with its pods.
func planOf(g *store.RolloutGroup) string {
	var batches []string
	for _, b := range g.Batches {
		batches = append(batches, fmt.Sprint(b.Members, b.TargetReplicas))
	}
	return strings.ReplaceAll(strings.Join(batches, ", "), "map", "")
}

func (s *apiSite) wantEqual(got, want any) {
	s.t.Helper()
	if got != want {
		s.t.Errorf("got %v, want %v", got, want)
	}
}

// wantFields checks that a request is invalid at just these paths.
func (s *apiSite) wantFields(reply rig.Reply, paths ...string) {
	s.t.Helper()
	var problem struct{ Fields []struct{ Path string } }
	reply.Decode(s.t, &problem)
	var got []string
	for _, field := range problem.Fields {
		got = append(got, field.Path)
	}
	if reply.Status != http.StatusUnprocessableEntity || !slices.Equal(got, paths) {
		s.t.Errorf("got %.600s, want the fields %q", reply, paths)
	}
}

func (s *apiSite) wantNothingStored() {
	s.t.Helper()
	stored, err := s.Kubectl("get", "rolloutgroups,rollouts.tidegate.dev", "--namespace", s.namespace, "--output=name")
	rig.Must(s.t, err)
	s.wantEqual(strings.TrimSpace(stored), "")
}

// graphQL returns the data of an operation that must succeed. NS stands for the namespace's argument.
func (s *apiSite) graphQL(operation string) string {
	s.t.Helper()
	var answer struct{ Data, Errors json.RawMessage }
	reply := s.admin.GraphQL(s.inNamespace(operation), nil)
	reply.Decode(s.t, &answer)
	if answer.Errors != nil {
		s.t.Fatal(reply)
	}
	return string(answer.Data)
}

func (s *apiSite) inNamespace(operation string) string {
	return strings.ReplaceAll(operation, "NS", fmt.Sprintf("namespace: %q", s.namespace))
}

// awaitAudit waits for a line of the audit log with the words.
func (s *apiSite) awaitAudit(words ...string) {
	s.t.Helper()
	rig.Eventually(s.t, "the audit log", func() error {
		for line := range strings.Lines(shared.Log()) {
			lacks := func(word string) bool { return !strings.Contains(line, word) }
			if !lacks("Audit") && !lacks(s.namespace) && !slices.ContainsFunc(words, lacks) {
				return nil
			}
		}
		return fmt.Errorf("no line has %q", words)
	})
}

package api

import (
	"bytes"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"tidegate.dev/tidegate/test/internal/rig"
)

func (s *site) call(c *rig.Client, name string, dryRun bool) rig.Reply {
	words, dry, query := strings.Fields(name), "", ""
	if dryRun && words[0] != http.MethodGet {
		dry, query = ", dryRun: true", "?dryRun=true"
	}
	placeholders := strings.NewReplacer("/{name}", "/r", "/{namespace}", "/"+s.namespace,
		`"{namespace}"`, `"`+s.namespace+`"`, "{dry}", dry, "{id}", s.rolloutID)
	fill := placeholders.Replace
	// The workload called r has neither pods nor rollouts.
	if strings.Contains(name, "/workloads/{name}/") && !strings.HasSuffix(name, "/revisions") {
		words[1] = strings.Replace(words[1], "{name}", "web", 1)
	}
	switch text := entries[name].text; {
	case words[0] == "subscription":
		return s.firstMessage(c, fmt.Sprintf("subscription {%s %s}", words[1], fill(text)))
	case words[0] == "query" || words[0] == "mutation":
		return c.GraphQL(fmt.Sprintf("%s {%s %s}", words[0], words[1], fill(text)), nil)
	case strings.HasSuffix(name, "/events"):
		return s.openingState(c, fill(words[1]))
	case words[0] == http.MethodGet:
		return c.Do(words[0], fill(words[1])+text, nil)
	default:
		return c.Do(words[0], fill(words[1])+query, text)
	}
}

// firstMessage shows a socket that was closed for its token as a POST would be refused.
func (s *site) firstMessage(c *rig.Client, operation string) rig.Reply {
	stream := c.Subscribe(s.t, operation)
	defer stream.Close()
	event := stream.Next()
	if event.Name == "closed" && strings.Contains(event.Data, "4403") {
		return rig.Reply{
			Status: http.StatusUnauthorized,
			Body:   []byte(`{"errors": [{"extensions": {"code": "UNAUTHENTICATED"}}]}`),
		}
	}
	return rig.Reply{Status: http.StatusOK, Body: []byte(event.Data)}
}

func (s *site) openingState(c *rig.Client, path string) rig.Reply {
	stream, reply := c.Events(s.t, path)
	if stream == nil {
		return reply
	}
	defer stream.Close()
	var views []string
	for event := stream.Next(); event.Name != "Synced" && event.Name != "closed"; event = stream.Next() {
		views = append(views, event.Data)
	}
	reply.Body = []byte(`{"items": [` + strings.Join(views, ",") + `]}`)
	return reply
}

func TestTheTableHasEveryRouteAndField(t *testing.T) {
	t.Parallel()
	var served []string
	var description struct{ Paths map[string]map[string]any }
	server.As("").Do(http.MethodGet, "/openapi.json", nil).Decode(t, &description)
	for path, methods := range description.Paths {
		for method := range methods {
			served = append(served, strings.ToUpper(method)+" "+path)
		}
	}
	var data struct {
		Schema map[string]struct{ Fields []struct{ Name string } }
	}
	anyone := server.As(rig.Shared().Token("anyone", "a=viewer"))
	query(t, anyone, `{schema: __schema {query: queryType {fields {name}} mutation: mutationType {fields {name}} `+
		`subscription: subscriptionType {fields {name}}}}`, nil, &data)
	for kind, root := range data.Schema {
		for _, field := range root.Fields {
			served = append(served, kind+" "+field.Name)
		}
	}
	listed := map[string]bool{}
	for name := range entries {
		listed[strings.Join(strings.Fields(name)[:2], " ")] = true
	}
	slices.Sort(served)
	if diff := cmp.Diff(served, slices.Sorted(maps.Keys(listed))); diff != "" {
		t.Errorf("-served +in the table:\n%s", diff)
	}
}

func (s *site) badTokens() map[string]string {
	secret, err := os.ReadFile(s.SecretFile)
	if err != nil {
		s.t.Fatal(err)
	}
	sign := func(method jwt.SigningMethod, key any, claim string, value any) string {
		claims := jwt.MapClaims{
			"sub":    "x",
			"aud":    "tidegate",
			"exp":    time.Now().Add(time.Hour).Unix(),
			"grants": map[string]string{"*": "admin"},
		}
		claims[claim] = value
		if value == nil {
			delete(claims, claim)
		}
		token, err := jwt.NewWithClaims(method, claims).SignedString(key)
		if err != nil {
			s.t.Fatal(err)
		}
		return token
	}
	reply := server.As(sign(jwt.SigningMethodHS256, secret, "", nil)).Do(http.MethodGet, s.path, nil)
	if reply.Status != http.StatusOK {
		s.t.Fatalf("the token that the bad ones vary is refused: %s", reply)
	}
	return map[string]string{
		"none":           "",
		"garbage":        "a.b.c",
		"unsigned":       sign(jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, "", nil),
		"wrong key":      sign(jwt.SigningMethodHS256, bytes.Repeat([]byte("k"), 32), "", nil),
		"expired":        sign(jwt.SigningMethodHS256, secret, "exp", time.Now().Add(-time.Minute).Unix()),
		"no expiry":      sign(jwt.SigningMethodHS256, secret, "exp", nil),
		"wrong audience": sign(jwt.SigningMethodHS256, secret, "aud", "other"),
	}
}

// addSidecars makes a set and a pod that are both called r.
func (s *site) addSidecars() {
	s.admin.Do(http.MethodPut, "/api/v1/namespaces/"+s.namespace+"/sidecarsets/r", agent).Want(s.t, http.StatusCreated)
	template := rig.Deployment(s.namespace, "bare", "web:v1", 1).Spec.Template
	template.Namespace, template.Name = s.namespace, "r"
	s.Create(s.t, &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec})
	s.awaitListed("query sidecarSetPods")
}

// addPlacement makes a placement called r. Its one cluster is the sandbox itself.
func (s *site) addPlacement(cluster string) {
	server.As(s.Token("platform", "*=admin")).Register(s.t, cluster, s.Sandbox.Kubeconfig(), s.namespace, nil)
	s.admin.Do(http.MethodPut, "/api/v1/namespaces/"+s.namespace+"/placements/r", placed).Want(s.t, http.StatusCreated)
	s.awaitListed("query bindings of one")
}

// addGroup makes a group called r, and returns once it waits at its gate.
func (s *site) addGroup() {
	s.CreateReady(s.t, rig.Deployment(s.namespace, "grouped", "web:v1", 2))
	path := "/api/v1/namespaces/" + s.namespace + "/rolloutgroups"
	s.admin.Do(http.MethodPost, path, fmt.Sprintf(groupOf, "r", "grouped")).Want(s.t, http.StatusCreated)
	rig.WantWords(s.t, s.admin.Do(http.MethodGet, path+"/r?waitFor=Paused", nil).String(), "AwaitingApproval")
}

func (s *site) awaitListed(entry string) {
	rig.Eventually(s.t, "a pod in "+entry, func() error {
		if reply := s.call(s.admin, entry, false); !bytes.Contains(reply.Body, []byte(s.namespace)) {
			return fmt.Errorf("got %s", reply)
		}
		return nil
	})
}

func (s *site) refusesTokens(t *testing.T, entry string, tokens map[string]string) {
	for kind, token := range tokens {
		reply := s.call(server.As(token), entry, false)
		wantRefusal(t, reply, "UNAUTHENTICATED")
		if reply.Status != http.StatusUnauthorized {
			t.Errorf("token %q: %s", kind, reply)
		}
	}
}

func TestEveryRouteAndFieldChecksItsCaller(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.CreateReady(t, rig.Deployment(s.namespace, "other", "web:v1", 1))
	s.Create(t, rig.Deployment(s.namespace, "r", "web-r:v1", 0))
	s.rolloutID = s.admin.Start(t, s.namespace, gated).AwaitGate(0).ID(t.Context())
	s.addSidecars()
	s.admin.Do(http.MethodPut, "/api/v1/namespaces/"+s.namespace+"/standbypools/r", pool).Want(t, http.StatusCreated)
	s.awaitListed("GET " + routePool + "/pods")
	s.addPlacement("r")
	s.addGroup()
	s.putPolicy("r", policyOfNone)
	t.Run("node", s.refetchesEveryType)
	before, badTokens := s.stored(), s.badTokens()
	stranger := server.As(s.Token("stranger", s.Namespace(t)+"=admin"))
	for name, entry := range entries {
		t.Run(name, func(t *testing.T) {
			s.refusesTokens(t, name, badTokens)
			toStranger := s.call(stranger, name, false)
			if entry.need != anyToken {
				wantRefusal(t, toStranger, "FORBIDDEN")
			} else {
				wantRefusal(t, toStranger, "")
				if bytes.Contains(toStranger.Body, []byte(s.namespace)) {
					t.Errorf("a stranger sees %s", toStranger)
				}
			}
			toViewer := s.call(s.as("viewer"), name, false)
			if entry.need >= operator {
				wantRefusal(t, toViewer, "FORBIDDEN")
			} else {
				wantRefusal(t, toViewer, "")
				body := string(toViewer.Body)
				if !strings.Contains(body, s.namespace) && !strings.Contains(body, "web-") {
					t.Errorf("a viewer sees only %s", toViewer)
				}
			}
			role := "operator"
			if entry.need > operator {
				wantRefusal(t, s.call(s.as(role), name, false), "FORBIDDEN")
				role = "admin"
			}
			allowed := s.as(role)
			if entry.need == platform {
				wantRefusal(t, s.call(allowed, name, false), "FORBIDDEN")
				wantRefusal(t, s.call(server.As(s.Token("auditor", "*=operator")), name, false), "FORBIDDEN")
				allowed = server.As(s.Token("platform", "*=admin"))
			}
			// The state refuses a retry and an undo. Every other request is good.
			if code, message := refusal(t, s.call(allowed, name, true)); code != "" && code != "CONFLICT" {
				t.Errorf("an %s gets %s: %s", role, code, message)
			}
		})
	}
	if after := s.stored(); !slices.Equal(before, after) {
		t.Errorf("refused requests and dry runs turned %q into %q", before, after)
	}
}

func TestEnvValuesAreForAdmins(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const body = `{"name": "r", "target": {"kind": "Deployment", "name": "web"},
		"batches": [{"replicas": 1, "pause": true}],
		"patch": {"spec": {"containers": [{"name": "app", "env": [{"name": "KEY", "value": "hunter2"}]}]}}}`
	wantRefusal(t, s.as("operator").Do(http.MethodPost, s.path, body), "FORBIDDEN", "admin")
	r := s.admin.Start(t, s.namespace, body)
	s.rolloutID = r.AwaitGate(0).ID(t.Context())
	s.addSidecars()
	s.addPlacement(s.namespace)
	wantRefusal(t, s.as("operator").Do(http.MethodPost, r.Path+"/resume", nil), "FORBIDDEN", "admin")
	for name, entry := range entries {
		reply := s.call(s.as("viewer"), name, false)
		if entry.need <= viewer && bytes.Contains(reply.Body, []byte("hunter2")) {
			t.Errorf("%s shows an env value: %s", name, reply)
		}
	}
}

func TestOnlyProbesAndTheDescriptionAreOpen(t *testing.T) {
	t.Parallel()
	statuses := map[string]int{
		"/healthz":        200,
		"/readyz":         200,
		"/openapi.json":   200,
		"/api/v1/nothing": 404,
		"/graphql":        405,
	}
	for path, status := range statuses {
		if reply := server.As("").Do(http.MethodGet, path, nil); reply.Status != status {
			t.Errorf("%s: %.200s", path, reply)
		}
	}
}

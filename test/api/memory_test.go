package api

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/yaml"

	"tidegate.dev/tidegate/test/internal/rig"
)

// mostOfAnError is the size that no refusal passes. GraphQL may list a hundred faults.
const mostOfAnError = 64 << 10

// chartLimits returns the chart's default memory limit for an API pod, and how many requests it lets come at once.
func chartLimits(t *testing.T) (mib float64, burst int) {
	text, err := os.ReadFile("../../deploy/values.yaml")
	rig.Must(t, err)
	var values struct {
		API struct {
			RateLimit int
			Resources struct {
				Limits struct{ Memory resource.Quantity }
			}
		}
	}
	rig.Must(t, yaml.Unmarshal(text, &values))
	return values.API.Resources.Limits.Memory.AsApproximateFloat64() / (1 << 20), 2 * values.API.RateLimit
}

func numbered(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// costly is a request that takes much memory for its size, and the words of its answer.
type costly struct{ method, path, contentType, body, want string }

// socketMethod stands for a message on a WebSocket.
const socketMethod = "SOCKET"

func (c costly) send(t *testing.T, own *rig.Server, token string) string {
	if c.method == socketMethod {
		return overSocket(t.Context(), own.URL, token, subscribeMessage(c.body))
	}
	return own.As(token).Do(c.method, c.path, c.body, "Content-Type", c.contentType).String()
}

func costlyRequests() map[string]costly {
	const base, jsonType = "/api/v1/namespaces/a/", "application/json"
	rollout := func(contentType, body, want string) costly {
		return costly{http.MethodPost, base + "rollouts", contentType, body, want}
	}
	put := func(path, body, want string) costly { return costly{http.MethodPut, base + path, jsonType, body, want} }
	graphQL := func(query, variables, want string) costly {
		quoted, _ := json.Marshal(query) // A string always can be.
		return costly{
			http.MethodPost,
			"/graphql",
			jsonType,
			fmt.Sprintf(`{"query": %s, "variables": %s}`, quoted, variables),
			want,
		}
	}
	list := func(count int, item string) string { return "[" + strings.Repeat(item+",", count-1) + item + "]" }
	const resize = `mutation($b: [BatchInput!]!) {resizeBatches(namespace: "a", name: "r", batches: $b) {name}}`
	const create = `mutation($b: [BatchInput!]) {createRollout(input: {namespace: "a", ` + otherTarget +
		`, batches: $b}) {name}}`
	overASocket := graphQL(create, `{"b": `+list(49_000, `{"replicas": 1}`)+`}`, "at most 100")
	overASocket.method = socketMethod
	long := strings.Repeat("k", 1_000_000)
	hugeSelector := `{"clusterSelector": {"matchLabels": {` + numbered(70_000, `"-%d":"-",`) + `"a":"b"}}}`
	conflicts := "{viewer {" + numbered(9, strings.Repeat("a%[1]d:subject a%[1]d:role ", 45)) + "}}"
	reusedFragment := numbered(200, "query q%d{...f}") + "fragment f on Query{a" + strings.Repeat("@x", 2000) + "}"
	wideSchema := "{__schema {types {fields {" + numbered(300, "a%d:name ") + "}}}}"
	return map[string]costly{
		"JSON, numbers":        rollout(jsonType, `{"batches": `+list(500_000, "1")+`}`, "100000 values"),
		"JSON, batches":        rollout(jsonType, `{"batches": `+list(99_000, "1")+`}`, "at most 100"),
		"JSON, checks":         rollout(jsonType, `{"batches": [{"checks": `+list(99_000, "1")+`}]}`, "at most 8"),
		"JSON, unknown fields": rollout(jsonType, "{"+numbered(80_000, `"k%d":1,`)+`"k":1}`, "more"),
		"JSON, a long name":    rollout(jsonType, `{"`+long+`": 1}`, "no such field"),
		"YAML, numbers":        rollout(yamlType, "batches: "+list(500_000, "1"), "too large"),
		"YAML, in brackets":    rollout(formType, "{"+strings.Repeat("a,", 500_000)+"}", "too large"),
		"YAML, empty keys":     rollout(yamlType, strings.Repeat("?\n", 500_000), "line 1"),
		"YAML, strings":        rollout(yamlType, strings.Repeat(`"" `, 340_000), "line 1"),
		"YAML, repeated keys":  rollout(yamlType, strings.Repeat("a: 1\n", 200_000), "line 2: duplicate"),
		"YAML, aliases":        rollout(yamlType, "a: &a "+list(300, "{}")+"\nb: "+list(300, "*a"), "no such field"),
		"sidecars":             put("sidecarsets/s", `{"containers": `+list(99_000, "{}")+`}`, "INVALID"),
		"sidecars, no turn":    put("sidecarsets/s", `{"containers": `+list(1300, "{}")+`}`, "INVALID"),
		"selector":             put("placements/p", hugeSelector, "more"),
		"GraphQL, numbers":     graphQL(resize, `{"b": `+list(500_000, "1")+`}`, "100000 values"),
		"GraphQL, batches":     graphQL(create, `{"b": `+list(49_000, `{"replicas": 1}`)+`}`, "at most 100"),
		"GraphQL, a long name": graphQL(resize, `{"b": [{"`+long+`": 1}]}`, "unknown field"),
		"GraphQL, conflicts":   graphQL(conflicts, "{}", "INVALID"),
		"GraphQL, a fragment":  graphQL(reusedFragment, "{}", "INVALID"),
		"GraphQL, the schema":  graphQL(wideSchema, "{}", `{"data"`),
		"GraphQL, a socket":    overASocket,
	}
}

func TestTheRoleIsCheckedBeforeTheBodyIsRead(t *testing.T) {
	t.Parallel()
	const base = "/api/v1/namespaces/a/"
	client := &http.Client{Transport: &http.Transport{ExpectContinueTimeout: time.Minute, DisableKeepAlives: true}}
	for route, grant := range map[string]string{
		"POST " + base + "rollouts":         "b=admin",
		"POST " + base + "rollouts/r/abort": "a=viewer",
		"PUT " + base + "sidecarsets/s":     "a=operator",
		"PUT " + base + "placements/p":      "a=operator",
		"PUT /api/v1/clusters/c":            "a=admin",
	} {
		method, path, _ := strings.Cut(route, " ")
		token := rig.Shared().Token("stranger", grant)
		wantRefusal(t, server.As(token).Do(method, path, strings.Repeat("[", 1<<20)), "FORBIDDEN")

		// This body fails the request if the server asks for it.
		request, err := http.NewRequest(method, server.URL+path, iotest.ErrReader(io.ErrUnexpectedEOF))
		rig.Must(t, err)
		request.ContentLength = 1 << 20
		request.Header = http.Header{"Authorization": {"Bearer " + token}, "Expect": {"100-continue"}}
		response, err := client.Do(request)
		rig.Must(t, err)
		rig.Must(t, response.Body.Close())
		if response.StatusCode != http.StatusForbidden {
			t.Errorf("%s: got %s", route, response.Status)
		}
	}
}

// It keeps both cores busy, so it does not run beside the others.
func TestMemoryStaysUnderTheChartsLimitAtTheRateLimitsBurst(t *testing.T) {
	limit, burst := chartLimits(t)
	own, requests := replica(t), costlyRequests()
	wantUnderLimit := func(after string) {
		t.Helper()
		peak := own.PeakMiB(t)
		t.Logf("the peak is %.0f MiB after %s", peak, after)
		if peak > limit {
			t.Fatalf("that is over the chart's limit of %.0f MiB", limit)
		}
	}
	var mixed []costly
	for name, request := range requests {
		answer := request.send(t, own, rig.Shared().Token("alone", "a=admin"))
		if !strings.Contains(answer, request.want) ||
			(len(answer) > mostOfAnError && !strings.HasPrefix(answer, `200 {"data":{`)) {
			t.Errorf("%s: want %q, got %d bytes: %.300s", name, request.want, len(answer), answer)
		}
		wantUnderLimit(name)
		mixed = append(mixed, request)
	}

	// Several subjects share the burst, which is the worse case: one subject's large requests go one at a time.
	var senders sync.WaitGroup
	for i := range burst {
		request, token := mixed[i%len(mixed)], rig.Shared().Token(fmt.Sprint("subject-", i%7), "a=admin")
		senders.Go(func() {
			answer := request.send(t, own, token)
			if !strings.Contains(answer, request.want) && !strings.Contains(answer, "RATE_LIMITED") {
				t.Errorf("want %q or a request to wait, got %.300s", request.want, answer)
			}
		})
	}
	// A small write takes no turn, so it is judged and not put off.
	busy := own.As(rig.Shared().Token("subject-0", "a=admin"))
	wantRefusal(t, busy.Do(http.MethodPost, rig.RolloutsPath("a")+"/r/abort", "{}"), "NOT_FOUND")
	senders.Wait()
	wantUnderLimit("the burst")
}

func TestLargeRequestsWaitForEachOtherAndSucceed(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	token, data := s.Token(s.namespace, s.namespace+"=admin"), strings.Repeat("1,", 120_000)
	asJSON := strings.Replace(placed, "hunter2", data, 1)
	asYAML := "manifests:\n- apiVersion: v1\n  kind: ConfigMap\n  metadata: {name: a}\n  data:\n    table.csv: |\n" +
		"      " + data
	path := "/api/v1/namespaces/" + s.namespace + "/placements/p?dryRun=true"
	var senders sync.WaitGroup
	for contentType, body := range map[string]string{"application/json": asJSON, yamlType: asYAML} {
		senders.Go(func() {
			reply := server.As(token).Do(http.MethodPut, path, body, "Content-Type", contentType)
			if reply.Status != http.StatusCreated {
				t.Errorf("%s: got %.300s", contentType, reply)
			}
		})
	}
	senders.Wait()

	// Each of these would wait in vain if the one before had kept its turn.
	const mutation = `mutation($ns: String!, $spec: Map!) {putPlacement(namespace: $ns, name: \"p\", spec: $spec, ` +
		`dryRun: true) {name}}`
	body := fmt.Sprintf(`{"query": "%s", "variables": {"ns": %q, "spec": %s}}`, mutation, s.namespace, asJSON)
	for range 2 {
		rig.WantWords(t, overSocket(t.Context(), server.URL, token, subscribeMessage(body)), `"name":"p"`)
		rig.WantWords(t, server.As(token).Do(http.MethodPost, "/graphql", body).String(), `"name":"p"`)
	}
}

package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/store"
	"tidegate.dev/tidegate/test/internal/rig"
)

type historyPage = store.Page[store.HistoryRecord]

func (s *site) historyPath() string { return "/api/v1/namespaces/" + s.namespace + "/history" }

func (s *site) person(name string) *rig.Client {
	return server.As(s.Token(name, s.namespace+"=operator"))
}

// withoutRedis starts an API replica that reads only from Kubernetes.
func (s *site) withoutRedis() *rig.Server {
	uncached, err := s.Run("api", "--redis=")
	rig.Must(s.t, err)
	s.t.Cleanup(uncached.Stop)
	return uncached
}

func readHistory(t *testing.T, c *rig.Client, path string) (page historyPage) {
	t.Helper()
	reply := c.Do(http.MethodGet, path, nil)
	reply.Want(t, http.StatusOK)
	reply.Decode(t, &page)
	return page
}

func summarize(records []store.HistoryRecord) string {
	var lines []string
	for _, r := range records {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %s %s %s", r.Actor, r.Action, r.Rollout, r.Reason)))
	}
	return strings.Join(lines, "; ")
}

// release runs the rollout r to its end: ada starts it, bo pauses and approves it, and cy approves it too.
func (s *site) release() {
	s.person("ada").Start(s.t, s.namespace, `{name: r, target: {kind: Deployment, name: web}, images: {app: "web:v2"},
		batches: [{replicas: 1, pause: true}, {replicas: 2, pause: true}], reason: sale, labels: {ticket: T-1}}`)
	r := s.admin.Rollout(s.t, s.namespace, "r")
	send := func(actor, action, body string) {
		s.person(actor).Do(http.MethodPost, s.path+"/r/"+action, body).Want(s.t, http.StatusOK)
	}
	r.AwaitGate(0)
	send("bo", "pause", `{"reason": "lunch"}`)
	send("bo", "resume", `{"batch": 0, "reason": "canary is fine"}`)
	r.AwaitGate(1)
	send("cy", "resume", `{"reason": "ship it"}`)
	r.Await(store.PhaseSucceeded, v1alpha1.ReasonCompleted)
}

func TestWhoApprovedWhatAndWhyIsOneRequest(t *testing.T) {
	t.Parallel()
	production, staging := newSite(t), newSite(t)
	production.release()
	staging.admin.Start(t, staging.namespace, gated).AwaitGate(0)
	auditor := production.Token("auditor", production.namespace+"=viewer")
	ofBoth := production.Token("auditor", production.namespace+"=viewer", staging.namespace+"=viewer")
	const approvals = "cy approve r ship it; bo approve r canary is fine"

	for _, replica := range []*rig.Server{server, production.withoutRedis()} {
		page := readHistory(t, replica.As(auditor), production.historyPath()+"?action=approve&since=7d")
		if got := summarize(page.Items); got != approvals || page.Total != 2 || page.Next != "" {
			t.Fatalf("got %q of %d", got, page.Total)
		}
		want := store.HistoryRecord{
			Namespace: production.namespace,
			Rollout:   "r",
			Target:    store.Target{Kind: store.KindDeployment, Name: "web"},
			Images:    map[string]string{"app": "web:v2"},
			Labels:    map[string]string{"ticket": "T-1"},
			HistoryEntry: store.HistoryEntry{
				At: page.Items[0].At, Message: page.Items[0].Message,
				Actor: "cy", Action: "approve", Batch: new(int32(1)), Reason: "ship it", Approval: true,
			},
		}
		if diff := cmp.Diff(want, page.Items[0]); diff != "" {
			t.Error(diff)
		}

		created := readHistory(t, replica.As(auditor), "/api/v1/history?action=create")
		if got := summarize(created.Items); got != "ada create r sale" || created.Total != 1 {
			t.Errorf("with one grant: %q of %d", got, created.Total)
		}
		if both := readHistory(t, replica.As(ofBoth), "/api/v1/history?action=create"); both.Total != 2 {
			t.Errorf("with two grants: %q", summarize(both.Items))
		}
		wantRefusal(t, replica.As(auditor).Do(http.MethodGet, staging.historyPath(), nil), "FORBIDDEN", "viewer")
		if got := approvalsOverGraphQL(t, replica.As(auditor)); got != approvals {
			t.Errorf("GraphQL gives %q", got)
		}
		ofStaging := fmt.Sprintf(`{history(namespace: %q) {totalCount}}`, staging.namespace)
		wantRefusal(t, replica.As(auditor).GraphQL(ofStaging, nil), "FORBIDDEN", "viewer")
	}
	production.checkHistoryFilters()
	production.checkHistoryCommand()
}

// approvalsOverGraphQL reads them in pages of one.
func approvalsOverGraphQL(t *testing.T, c *rig.Client) string {
	const text = `query($after: String) {history(action: ["approve"], since: "7d", first: 1, after: $after) {
		nodes {actor action rollout reason} pageInfo {hasNextPage endCursor}}}`
	var records []store.HistoryRecord
	for after := any(nil); ; {
		var data struct {
			History struct {
				Nodes    []store.HistoryRecord
				PageInfo struct {
					HasNextPage bool
					EndCursor   string
				}
			}
		}
		query(t, c, text, map[string]any{"after": after}, &data)
		records = append(records, data.History.Nodes...)
		if !data.History.PageInfo.HasNextPage {
			return summarize(records)
		}
		after = data.History.PageInfo.EndCursor
	}
}

func (s *site) checkHistoryFilters() {
	const created = "ada create r sale"
	at := readHistory(s.t, s.admin, s.historyPath()+"?action=create").Items[0].At
	inBerlin := at.In(time.FixedZone("", 3600)).Format(time.RFC3339)
	for filter, want := range map[string]string{
		"actor=bo":                        "bo approve r canary is fine; bo pause r lunch",
		"action=resume,pause,create":      "bo pause r lunch; " + created,
		"actor=ada&target=web":            created,
		"actor=ada&target=deployment/web": created,
		"actor=ada&label=ticket":          created,
		"actor=ada&label=ticket=T-1":      created,
		"actor=ada&since=2020-01-01":      created,
		"actor=ada&since=" + inBerlin:     created,
		"actor=ada&until=" + inBerlin:     "",
		"until=1h":                        "",
		"target=statefulset/web":          "",
		"target=api":                      "",
		"label=ticket=T-2":                "",
		"label=commit":                    "",
		"overridesOnly=true":              "",
	} {
		if got := summarize(readHistory(s.t, s.admin, s.historyPath()+"?"+filter).Items); got != want {
			s.t.Errorf("%s: got %q, want %q", filter, got, want)
		}
	}
	for filter, want := range map[string]string{
		"action=approved":   "action",
		"since=yesterday":   "since",
		"since=-1h":         "since",
		"since=1d&until=2d": "until",
		"target=pod/web":    "target",
		"label==x":          "label",
		"after=x":           "after",
	} {
		wantFields(s.t, filter, s.admin.Do(http.MethodGet, s.historyPath()+"?"+filter, nil), want)
	}
	// Every action that a record can have must be one that the filter takes.
	for _, record := range readHistory(s.t, s.admin, s.historyPath()).Items {
		readHistory(s.t, s.admin, s.historyPath()+"?action="+record.Action)
	}
}

func (s *site) checkHistoryCommand() {
	output := s.cli(0, "1 of 2", "history --action approve --since 7d --target deploy/web --label ticket=T-1 --limit 1")
	rig.WantWords(s.t, output, "cy", "approve", "deployment/web", "batch 1", "ship it")
	_, cursor, _ := strings.Cut(output, "--after ")
	older := s.cli(0, "canary is fine", "history --action approve --after "+strings.TrimSpace(cursor))
	if strings.Contains(output, "canary") || strings.Contains(older, "ship it") {
		s.t.Errorf("the pages overlap:\n%s\n%s", output, older)
	}
	var records []store.HistoryRecord
	rig.Must(s.t, json.Unmarshal([]byte(s.cli(0, "", "history --actor ada -o json")), &records))
	if got := summarize(records); got != "ada create r sale" {
		s.t.Errorf("got %q", got)
	}
	s.cli(1, "INVALID: since", "history --since soon")
}

// storeEnded stores a rollout of a missing target, which ends at once. Its commands become entries of one second.
func (s *site) storeEnded(name string, at metav1.Time) {
	s.Create(s.t, &v1alpha1.Rollout{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: name},
		Spec: v1alpha1.RolloutSpec{
			Target:  v1alpha1.Target{Kind: v1alpha1.KindDeployment, Name: "missing"},
			Restart: true,
			Batches: v1alpha1.DefaultBatches(nil),
			Commands: []v1alpha1.Command{
				{Action: v1alpha1.ActionPause, Actor: "ada", At: &at, Reason: "first"},
				{Action: v1alpha1.ActionResume, Actor: "ada", At: &at, Reason: "second"},
			},
		},
	})
}

func TestHistoryPagesNeitherSkipNorRepeat(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	// That is more rollouts than the server reads at once.
	const rollouts = 105
	anHourAgo := metav1.NewTime(time.Now().Add(-time.Hour))
	var want []string
	for i := range rollouts {
		name := fmt.Sprintf("r%03d", i)
		s.storeEnded(name, anHourAgo)
		want = append(want, "ada resume "+name+" second", "ada pause "+name+" first")
	}
	path := s.historyPath() + "?actor=ada&limit=31"
	rig.Eventually(t, "every command is in the history", func() error {
		if total := readHistory(t, s.admin, path).Total; total != 2*rollouts {
			return fmt.Errorf("it has %d", total)
		}
		return nil
	})

	token := s.Token("auditor", s.namespace+"=viewer")
	replicas := []*rig.Server{server, s.withoutRedis()}
	var records []store.HistoryRecord
	for i, after := 0, ""; i == 0 || after != ""; i++ {
		page := readHistory(t, replicas[i%2].As(token), path+"&after="+url.QueryEscape(after))
		records = slices.Concat(records, page.Items)
		after = page.Next
		s.storeEnded(fmt.Sprint("newer-", i), metav1.Now())
	}
	if diff := cmp.Diff(want, strings.Split(summarize(records), "; ")); diff != "" {
		t.Error(diff)
	}
}

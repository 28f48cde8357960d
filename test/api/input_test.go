package api

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	appsv1 "k8s.io/api/apps/v1"

	"tidegate.dev/tidegate/test/internal/rig"
)

func TestBadInputIsNamedAndNothingIsStored(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const web = `"target": {"kind": "Deployment", "name": "web"}`
	with := func(fields string) string { return `{` + web + `, "images": {"app": "web:v2"}, ` + fields + `}` }
	ofTarget := func(kind, name, more string) string {
		return fmt.Sprintf(`{"target": {"kind": %q, "name": %q}, "images": {"app": "w:2"}%s}`, kind, name, more)
	}
	for body, want := range map[string]string{
		``:                                                    "body is required",
		"{\n" + web + `, "images": {`:                         "not valid JSON: line 2",
		`[1, 2]`:                                              "expected object",
		"{\"name\": \"caf\xe9\"}":                             "UTF-8",
		with(`"batchs": []`):                                  "batchs: there is no such field",
		with(`"images": {"app": "w:v3"}`):                     `duplicate field "images"`,
		with(`"Name": "r"`):                                   "Name: there is no such field",
		with(`"commands": []`):                                "commands: there is no such field",
		with(`"name": "Web V2"`):                              "name:",
		with(`"onFailure": "Explode"`):                        "onFailure",
		with(`"maxSurge": "-1%"`):                             "maxSurge",
		with(`"progressDeadlineSeconds": 0`):                  "progressDeadlineSeconds",
		with(`"progressDeadlineSeconds": 99999999999`):        "progressDeadlineSeconds",
		with(`"maxSurge": 0, "maxUnavailable": 0`):            "maxUnavailable",
		with(`"batches": [{"replicas": 1, "paused": true}]`):  "batches[0].paused: there is no such field",
		with(`"batches": [{"replicas": 3}, {"replicas": 2}]`): "batches[1].replicas",

		with(`"batches": [{"replicas": "50%"}, {"replicas": "20%"}]`):                       "batches[1].replicas",
		with(`"batches": [{"replicas": "150%"}]`):                                           "batches[0].replicas",
		with(`"batches": [{"replicas": 0}]`):                                                "batches[0].replicas",
		with(`"batches": [{"replicas": 1.5}]`):                                              "batches[0].replicas",
		with(`"batches": [{"replicas": "half"}]`):                                           "batches[0].replicas",
		with(`"batches": [{"pause": true}]`):                                                "replicas",
		with(`"batches": [null]`):                                                           "batches[0]",
		with(`"batches": [{"replicas": 1, "bakeSeconds": -1}]`):                             "batches[0].bakeSeconds",
		with(`"batches": [` + strings.Repeat(`{"replicas": 1},`, 100) + `{"replicas": 2}]`): "at most 100",
		with(`"batches": [{"replicas": 1, ` +
			`"checks": [{"name": "c", "prometheus": {"query": "up", "min": 1}}]}]`): "--prometheus-url",

		with(`"patch": {"spec": {"template": {}}}`):                     `unknown field "spec.template"`,
		with(`"patch": {"spec": {"containers": [{"image": "x"}]}}`):     "patch:",
		with(`"patch": {"spec": {"containers": [{"name": {"a": 1}}]}}`): "patch:",
		with(`"patch": {"metadata": {"labels": {"app": "other"}}}`):     "selector",

		`{"images": {"app": "web:v2"}}`:              "target",
		`{` + web + `}`:                              "images",
		`{` + web + `, "images": {"ap": "web:v2"}}`:  `no container "ap"; it has app`,
		`{` + web + `, "images": {"app": "Web V2"}}`: "images[app]",

		ofTarget("Deployment", "wbe", ``):                 "target.name: there is no Deployment wbe",
		ofTarget("CronJob", "web", ``):                    "target.kind",
		ofTarget("StatefulSet", "web", `, "maxSurge": 2`): "one pod at a time",
	} {
		reply := s.admin.Do(http.MethodPost, s.path, body)
		wantRefusal(t, reply, "INVALID", want)
		if reply.Status != http.StatusBadRequest && reply.Status != http.StatusUnprocessableEntity {
			t.Errorf("%.80s: %s", body, reply)
		}
	}
	huge := with(`"name": "` + strings.Repeat("a", 1<<20) + `"`)
	wantRefusal(t, s.admin.Do(http.MethodPost, s.path, huge), "TOO_LARGE", "1 MiB")
	wantRefusal(t, s.admin.Do(http.MethodPost, "/graphql", huge), "TOO_LARGE", "1 MiB")
	wantRefusal(t, s.admin.Do(http.MethodPost, "/graphql", `{"query": `), "INVALID", "JSON")
	for _, query := range []string{"dryrun=true", "dryRun", "dryRun=yes"} {
		wantRefusal(t, s.admin.Do(http.MethodPost, s.path+"?"+query, gated), "INVALID", query[:6])
	}
	for query, want := range map[string]string{"limit=501": "limit", "after=x": "after", "phase=paused": "phase"} {
		wantRefusal(t, s.admin.Do(http.MethodGet, s.path+"?"+query, nil), "INVALID", want)
	}
	wantRefusal(t, s.admin.Do(http.MethodGet, s.path+"/a%2Fb", nil), "NOT_FOUND", "name")
	wantRefusal(t, s.admin.Do(http.MethodPost, s.path+"/r/pause", nil), "NOT_FOUND", "no rollout r")

	for fields, want := range map[string]string{
		`batchs: []`:                              "batchs",
		`batches: [{replicas: "150%"}]`:           "batches[0].replicas",
		`batches: [{replicas: "half"}]`:           "batches[0].replicas",
		`batches: [{replicas: 3}, {replicas: 2}]`: "batches[1].replicas",
	} {
		mutation := fmt.Sprintf(`mutation {createRollout(input: {namespace: %q, target: {kind: Deployment, name: "web"},
			images: [{container: "app", image: "web:v2"}], %s}) {name}}`, s.namespace, fields)
		wantRefusal(t, s.admin.GraphQL(mutation, nil), "INVALID", want)
	}
	if stored := s.stored(); len(stored) > 0 {
		t.Errorf("%q were stored", stored)
	}
}

func TestTargetsThatCannotGoInBatchesAreRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	recreate := rig.Deployment(s.namespace, "recreate", "web:v1", 1)
	paused := rig.Deployment(s.namespace, "paused", "web:v1", 1)
	manual := rig.StatefulSet(s.namespace, "manual", "web:v1", 1)
	recreate.Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType
	paused.Spec.Paused = true
	manual.Spec.UpdateStrategy.Type = appsv1.OnDeleteStatefulSetStrategyType
	s.Create(t, recreate)
	s.Create(t, paused)
	s.Create(t, manual)
	for target, want := range map[string]string{
		"Deployment recreate": "Recreate", "Deployment paused": "is paused", "StatefulSet manual": "OnDelete",
	} {
		kind, name, _ := strings.Cut(target, " ")
		body := fmt.Sprintf(`{"target": {"kind": %q, "name": %q}, "images": {"app": "web:v2"}}`, kind, name)
		rig.Eventually(t, "the refusal of "+target, func() error {
			code, message := refusal(t, s.admin.Do(http.MethodPost, s.path+"?dryRun=true", body))
			if code != "INVALID" || !strings.Contains(message, want) {
				return fmt.Errorf("got %q: %s", code, message)
			}
			return nil
		})
	}
}

func TestBodiesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const yaml = "# the release\n---\ntarget:\n  kind: Deployment\n  name: web\nimages:\n  app: web:v2\nbatches:\n" +
		"  - replicas: 1\n    pause: true\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(gated)
	bodies := []string{
		gated,
		"\ufeff" + gated,
		utf16,
		yaml,
		"\ufeff" + strings.ReplaceAll(yaml, "\n", "\r\n") + "---\r\n",
	}
	for _, body := range bodies {
		reply := s.admin.Do(http.MethodPost, s.path+"?dryRun=true", body,
			"Content-Type", "application/x-www-form-urlencoded")
		view := reply.View(t, http.StatusCreated)
		if len(view.Batches) != 2 || !view.Batches[0].Pause || view.Batches[1].TargetReplicas != 3 ||
			view.PreviousImages["app"] != "web:v1" {
			t.Errorf("%q gives %+v", body, view)
		}
	}
	const form = "application/x-www-form-urlencoded"
	for _, body := range []string{
		`{target: {kind: Deployment, name: web}, images: {app: "web:v2"}, maxSurge: "2", ` +
			`batches: [{replicas: "50 %", bakeSeconds: "10"}]}`,
		`{"target": {"kind": "Deployment", "name": "web"}, "images": {"app": "web:v2"}, "maxSurge": 2.0, ` +
			`"batches": [{"replicas": "50%", "bakeSeconds": 10.0}]}`,
	} {
		view := s.admin.Do(http.MethodPost, s.path+"?dryRun=true", body, "Content-Type", form).
			View(t, http.StatusCreated)
		if view.MaxSurge.String() != "2" || view.Batches[0].Replicas.String() != "50%" ||
			view.Batches[0].BakeSeconds != 10 {
			t.Errorf("%s gives %+v", body, view)
		}
	}
	for _, joined := range []string{"# only the canarybatch: 0", strings.ReplaceAll(yaml[18:], "\n", "")} {
		wantRefusal(t, s.admin.Do(http.MethodPost, s.path+"/r/resume", joined, "Content-Type", form), "INVALID",
			"--data-binary")
	}
	wantRefusal(t, s.admin.Do(http.MethodPost, s.path, yaml+"---\n"+yaml, "Content-Type", "application/yaml"),
		"INVALID", "several YAML documents")
	if stored := s.stored(); len(stored) > 0 {
		t.Errorf("%q were stored", stored)
	}
}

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

// need is what an entry point asks of a caller.
type need int

const (
	// anyToken is for lists that show each caller only their own.
	anyToken need = iota
	viewer
	operator
	admin
	// adminRead changes nothing, but shows env values.
	adminRead
	// platform needs admin on *.
	platform
)

// entry is a REST route with its body, or a GraphQL field with its arguments and selection.
type entry struct {
	need need
	text string
}

const (
	routeRollouts = "/api/v1/namespaces/{namespace}/rollouts"
	routeRollout  = routeRollouts + "/{name}"
	routeSets     = "/api/v1/namespaces/{namespace}/sidecarsets"
	routeSet      = routeSets + "/{name}"
	agent         = `{"selector": {"matchLabels": {"app": "bare"}}, ` +
		`"containers": [{"name": "agent", "image": "agent:v1", "env": [{"name": "KEY", "value": "hunter2"}]}]}`
	routePools     = "/api/v1/namespaces/{namespace}/standbypools"
	routePool      = routePools + "/{name}"
	pool           = `{"target": {"kind": "Deployment", "name": "other"}, "replicas": 1}`
	routePlacement = "/api/v1/namespaces/{namespace}/placements/{name}"
	placed         = `{"manifests": [{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, ` +
		`"data": {"KEY": "hunter2"}}]}`
	routePolicies = "/api/v1/namespaces/{namespace}/rolloutpolicies"
	routePolicy   = routePolicies + "/{name}"
	policyOfNone  = `{"selector": {"matchLabels": {"app": "none"}}}`
	named         = `namespace: "{namespace}", name: "r"`
	// otherTarget is free, so that only a caller's rights stand in a create's way.
	otherTarget = `target: {kind: Deployment, name: "other"}`

	routeGroups = "/api/v1/namespaces/{namespace}/rolloutgroups"
	routeGroup  = routeGroups + "/{name}"
	// groupOf takes the group's name and its one target's.
	groupOf = `{"name": %q, "batches": [{"members": {"a": 1}, "pause": true}],
		"members": [{"name": "a", "target": {"kind": "Deployment", "name": %q}, "images": {"app": "web:v2"}}]}`
)

var entries = map[string]entry{
	"GET /api/v1/rolloutpolicies":              {anyToken, ""},
	"GET " + routePolicies:                     {viewer, ""},
	"GET " + routePolicy:                       {viewer, ""},
	"GET " + routePolicy + "/spec":             {adminRead, ""},
	"PUT " + routePolicy:                       {admin, `{"selector": {}}`},
	"DELETE " + routePolicy:                    {admin, ""},
	"query rolloutPolicies":                    {anyToken, `{nodes {namespace}}`},
	"query rolloutPolicy":                      {viewer, `(` + named + `) {namespace}`},
	"query rolloutPolicySpec":                  {adminRead, `(` + named + `)`},
	"mutation putRolloutPolicy":                {admin, `(` + named + `, spec: {selector: {}}{dry}) {name}`},
	"mutation deleteRolloutPolicy":             {admin, `(` + named + `{dry}) {name}`},
	"subscription rolloutPolicyChanged":        {anyToken, `{namespace}`},
	"subscription rolloutPolicyChanged of one": {viewer, `(` + named + `) {namespace}`},

	"GET /api/v1/rolloutgroups":               {anyToken, ""},
	"GET " + routeGroups:                      {viewer, ""},
	"GET " + routeGroup:                       {viewer, ""},
	"GET " + routeGroup + " with a wait":      {viewer, "?waitFor=Paused"},
	"POST " + routeGroups:                     {operator, fmt.Sprintf(groupOf, "new", "other")},
	"POST " + routeGroup + "/pause":           {operator, ""},
	"POST " + routeGroup + "/resume":          {operator, ""},
	"POST " + routeGroup + "/promote":         {operator, ""},
	"POST " + routeGroup + "/retry":           {operator, ""},
	"POST " + routeGroup + "/abort":           {operator, ""},
	"POST " + routeGroup + "/undo":            {operator, ""},
	"PUT " + routeGroup + "/batches":          {operator, `{"batches": [{"members": {"a": 2}}]}`},
	"DELETE " + routeGroup:                    {operator, ""},
	"query rolloutGroups":                     {anyToken, `{nodes {namespace}}`},
	"query rolloutGroups of a namespace":      {viewer, `(namespace: "{namespace}") {nodes {namespace}}`},
	"query rolloutGroup":                      {viewer, `(` + named + `) {namespace}`},
	"query rolloutGroup with a wait":          {viewer, `(` + named + `, waitFor: [Paused]) {namespace}`},
	"subscription rolloutGroupChanged":        {anyToken, `{namespace}`},
	"subscription rolloutGroupChanged of one": {viewer, `(` + named + `) {namespace}`},
	"mutation pauseRolloutGroup":              {operator, `(` + named + `{dry}) {name}`},
	"mutation resumeRolloutGroup":             {operator, `(` + named + `{dry}) {name}`},
	"mutation promoteRolloutGroup":            {operator, `(` + named + `{dry}) {name}`},
	"mutation retryRolloutGroup":              {operator, `(` + named + `{dry}) {name}`},
	"mutation abortRolloutGroup":              {operator, `(` + named + `{dry}) {name}`},
	"mutation undoRolloutGroup":               {operator, `(` + named + `{dry}) {name}`},
	"mutation deleteRolloutGroup":             {operator, `(` + named + `{dry}) {name}`},
	"mutation resizeGroupBatches": {
		operator,
		`(` + named + `, batches: [{members: [{member: "a", replicas: 2}]}]{dry}) {name}`,
	},
	"mutation createRolloutGroup": {
		operator,
		`(input: {namespace: "{namespace}", members: [{name: "a", ` + otherTarget + `, restart: true}]}{dry}) {name}`,
	},

	"GET /api/v1/clusters":           {platform, ""},
	"GET /api/v1/clusters/{name}":    {platform, ""},
	"PUT /api/v1/clusters/{name}":    {platform, `{"namespaces": ["*"]}`},
	"DELETE /api/v1/clusters/{name}": {platform, ""},
	"query cluster":                  {platform, `(name: "r") {name}`},
	"query clusters":                 {platform, `{nodes {name}}`},
	"mutation putCluster": {
		platform,
		`(name: "r", spec: {namespaces: ["*"]}{dry}) {name}`,
	},
	"mutation deleteCluster":                        {platform, `(name: "r"{dry}) {leftBehind {name}}`},
	"subscription clusterChanged":                   {platform, `{name}`},
	"GET /api/v1/placements":                        {anyToken, ""},
	"GET /api/v1/bindings":                          {anyToken, ""},
	"GET /api/v1/namespaces/{namespace}/placements": {viewer, ""},
	"GET /api/v1/namespaces/{namespace}/bindings":   {viewer, ""},
	"GET " + routePlacement:                         {viewer, ""},
	"GET " + routePlacement + "/bindings":           {viewer, ""},
	"GET " + routePlacement + "/spec":               {adminRead, ""},
	"PUT " + routePlacement:                         {admin, strings.Replace(placed, "KEY", "OTHER", 1)},
	"DELETE " + routePlacement:                      {admin, ""},
	"query placements": {
		anyToken,
		`{nodes {namespace bindings {nodes {namespace}}}}`,
	},
	"query placement": {
		viewer,
		`(` + named + `) {namespace bindings {nodes {cluster}}}`,
	},
	"query placementSpec": {adminRead, `(` + named + `)`},
	"query bindings":      {anyToken, `{nodes {namespace}}`},
	"query bindings of one": {
		viewer,
		`(namespace: "{namespace}", placement: "r") {nodes {namespace}}`,
	},
	"mutation putPlacement": {
		admin,
		`(` + named + `, spec: {manifests: [{apiVersion: "v1", kind: "ConfigMap", metadata: {name: "b"}}]}{dry}) ` +
			`{name bindings {totalCount}}`,
	},
	"mutation deletePlacement":      {admin, `(` + named + `{dry}) {name}`},
	"subscription placementChanged": {anyToken, `{namespace}`},
	"subscription bindingChanged":   {anyToken, `{namespace}`},
	"subscription bindingChanged of one": {
		viewer,
		`(namespace: "{namespace}", placement: "r") {namespace}`,
	},
	"GET /api/v1/namespaces/{namespace}/workloads/{name}":           {viewer, ""},
	"GET /api/v1/namespaces/{namespace}/workloads/{name}/revisions": {viewer, ""},
	"query workload with its revisions": {
		viewer,
		`(` + named + `) {namespace revisions {nodes {hash}}}`,
	},
	"query workload":                               {viewer, `(` + named + `) {namespace}`},
	"GET /api/v1/viewer":                           {anyToken, ""},
	"GET /api/v1/namespaces":                       {anyToken, ""},
	"GET /api/v1/workloads":                        {anyToken, ""},
	"GET /api/v1/namespaces/{namespace}/workloads": {viewer, ""},
	"GET /api/v1/events":                           {anyToken, ""},
	"GET /api/v1/namespaces/{namespace}/events":    {viewer, ""},
	"GET " + routeRollout + " with a wait":         {viewer, "?waitFor=Paused"},
	"query viewer":                                 {anyToken, `{grants {namespace}}`},
	"query namespaces":                             {anyToken, `{nodes {name}}`},
	"query workloads":                              {anyToken, `{nodes {namespace}}`},
	"query workloads of a namespace": {
		viewer,
		`(namespace: "{namespace}") {nodes {namespace}}`,
	},
	"query rollout with a wait": {
		viewer,
		`(` + named + `, waitFor: [Paused]) {namespace}`,
	},
	"subscription rolloutChanged":                    {anyToken, `{namespace pods {nodes {name}}}`},
	"subscription rolloutChanged of one":             {viewer, `(` + named + `) {namespace}`},
	"subscription sidecarSetChanged":                 {anyToken, `{namespace}`},
	"subscription sidecarSetChanged of one":          {viewer, `(` + named + `) {namespace}`},
	"subscription standbyPoolChanged":                {anyToken, `{namespace}`},
	"subscription standbyPoolChanged of a namespace": {viewer, `(namespace: "{namespace}") {namespace}`},
	"GET /api/v1/rollouts":                           {anyToken, ""},
	"GET " + routeRollouts:                           {viewer, ""},
	"GET " + routeRollout:                            {viewer, ""},
	"GET " + routeRollout + "/pods":                  {viewer, ""},
	"POST " + routeRollouts: {
		operator,
		`{"target": {"kind": "Deployment", "name": "other"}, "images": {"app": "web:v2"}}`,
	},
	"POST " + routeRollout + "/pause":   {operator, ""},
	"POST " + routeRollout + "/resume":  {operator, ""},
	"POST " + routeRollout + "/promote": {operator, ""},
	"POST " + routeRollout + "/retry":   {operator, ""},
	"POST " + routeRollout + "/abort":   {operator, ""},
	"POST " + routeRollout + "/undo":    {operator, ""},
	"PUT " + routeRollout + "/batches": {
		operator,
		`{"batches": [{"replicas": 1, "pause": true}, {"replicas": 2}]}`,
	},
	"DELETE " + routeRollout:    {operator, ""},
	"GET /api/v1/sidecarsets":   {anyToken, ""},
	"GET " + routeSets:          {viewer, ""},
	"GET " + routeSet:           {viewer, ""},
	"GET " + routeSet + "/pods": {viewer, ""},
	"GET " + routeSet + "/spec": {adminRead, ""},
	"PUT " + routeSet:           {admin, strings.Replace(agent, "v1", "v2", 1)},
	"DELETE " + routeSet:        {admin, ""},
	"GET /api/v1/namespaces/{namespace}/pods/{name}/sidecars": {viewer, ""},
	"query sidecarSets": {
		anyToken,
		`{nodes {namespace pods {nodes {namespace}}}}`,
	},
	"query sidecarSet": {
		viewer,
		`(` + named + `) {namespace pods {nodes {pod}}}`,
	},
	"query sidecarSetPods": {viewer, `(` + named + `) {nodes {namespace}}`},
	"query sidecarSetSpec": {adminRead, `(` + named + `)`},
	"query podSidecars":    {viewer, `(` + named + `) {namespace}`},
	"mutation putSidecarSet": {
		admin,
		`(` + named +
			`, spec: {selector: {matchLabels: {a: "b"}}, containers: [{name: "a", image: "a:v1"}]}{dry}) {name}`,
	},
	"mutation deleteSidecarSet":   {admin, `(` + named + `{dry}) {name}`},
	"GET /api/v1/standbypools":    {anyToken, ""},
	"GET " + routePools:           {viewer, ""},
	"GET " + routePool:            {viewer, ""},
	"GET " + routePool + "/pods":  {viewer, ""},
	"PUT " + routePool:            {operator, strings.Replace(pool, "1", "2", 1)},
	"PUT " + routePool + "/scale": {operator, `{"replicas": 2}`},
	"DELETE " + routePool:         {operator, ""},
	"query standbyPools": {
		anyToken,
		`{nodes {namespace pods {nodes {namespace}}}}`,
	},
	"query standbyPool": {
		viewer,
		`(` + named + `) {namespace pods {nodes {name}}}`,
	},
	"mutation putStandbyPool": {
		operator,
		`(` + named + `, spec: {` + otherTarget + `, replicas: 2}{dry}) {name}`,
	},
	"mutation resizeStandbyPool":                 {operator, `(` + named + `, replicas: 2{dry}) {name}`},
	"mutation deleteStandbyPool":                 {operator, `(` + named + `{dry}) {name}`},
	"query rollouts":                             {anyToken, `{nodes {namespace pods {nodes {name}}}}`},
	"query history":                              {anyToken, `{nodes {namespace}}`},
	"query history of a namespace":               {viewer, `(namespace: "{namespace}") {nodes {namespace}}`},
	"GET /api/v1/history":                        {anyToken, ""},
	"GET /api/v1/namespaces/{namespace}/history": {viewer, ""},
	"query rollouts of a namespace": {
		viewer,
		`(namespace: "{namespace}") {nodes {namespace}}`,
	},
	"query rollout": {
		viewer,
		`(` + named + `) {namespace pods {nodes {name}}}`,
	},
	"mutation createRollout": {
		operator,
		`(input: {namespace: "{namespace}", ` + otherTarget +
			`, images: [{container: "app", image: "web:v2"}]}{dry}) {name}`,
	},
	"mutation pauseRollout":   {operator, `(` + named + `{dry}) {name}`},
	"mutation resumeRollout":  {operator, `(` + named + `{dry}) {name}`},
	"mutation promoteRollout": {operator, `(` + named + `{dry}) {name}`},
	"mutation retryRollout":   {operator, `(` + named + `{dry}) {name}`},
	"mutation abortRollout":   {operator, `(` + named + `{dry}) {name}`},
	"mutation undoRollout":    {operator, `(` + named + `{dry}) {name}`},
	"mutation deleteRollout":  {operator, `(` + named + `{dry}) {name}`},
	"mutation resizeBatches": {
		operator,
		`(` + named + `, batches: [{replicas: 1, pause: true}, {replicas: 2}]{dry}) {name}`,
	},
}

func (s *site) call(c *rig.Client, name string, dryRun bool) rig.Reply {
	words, dry, query := strings.Fields(name), "", ""
	if dryRun && words[0] != http.MethodGet {
		dry, query = ", dryRun: true", "?dryRun=true"
	}
	placeholders := strings.NewReplacer("/{name}", "/r", "/{namespace}", "/"+s.namespace,
		`"{namespace}"`, `"`+s.namespace+`"`, "{dry}", dry)
	fill := placeholders.Replace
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
	s.admin.Start(t, s.namespace, gated).AwaitGate(0)
	s.addSidecars()
	s.admin.Do(http.MethodPut, "/api/v1/namespaces/"+s.namespace+"/standbypools/r", pool).Want(t, http.StatusCreated)
	s.awaitListed("GET " + routePool + "/pods")
	s.addPlacement("r")
	s.addGroup()
	s.putPolicy("r", policyOfNone)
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
	r.AwaitGate(0)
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

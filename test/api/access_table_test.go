package api

import (
	"fmt"
	"strings"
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
	"GET /api/v1/namespaces/{namespace}/workloads/{name}/pods":      {viewer, ""},
	"GET /api/v1/namespaces/{namespace}/workloads/{name}/rollouts":  {viewer, ""},
	"query node": {viewer, `(id: "{id}") {... on Rollout {namespace}}`},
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

package store

import "time"

// Rollout is a rollout as every viewer may see it. It never holds a patch or an env value.
type Rollout struct {
	Namespace       string `json:"namespace" doc:"The namespace of the rollout and its target."`
	Name            string `json:"name" doc:"The rollout's name."`
	UID             string `json:"uid" doc:"Tells this rollout from an earlier one of the same name."`
	ResourceVersion string `json:"resourceVersion" doc:"The version of the Rollout object in Kubernetes."`
	Generation      int64  `json:"generation" doc:"Grows with every command and resize."`
	// Deleted is set only on the last view that a subscription sends.
	Deleted bool `json:"-"`
	Staleness
	Repeated bool `json:"repeated" doc:"True only in the reply to a create, an undo or a retry that started nothing, because the same request had made this rollout before."`
	// Changes is the one list that may be nil.
	Changes []FieldChange `json:"changes,omitzero" required:"false" nullable:"false" doc:"Only in the reply to a dry run that would make a rollout: every field of the stable template that it would change."`

	Supersedes []string `json:"supersedes,omitempty" doc:"Only in the reply to its create, or to a dry run of that: the live rollouts that it takes over from."`

	Source          Source `json:"source" enum:"API,TemplateChange" doc:"What started it: a request or a Rollout object, or a change of the pod template under a policy."`
	Policy          string `json:"policy,omitempty" doc:"The policy whose plan it has copied."`
	PolicyNamespace string `json:"policyNamespace,omitempty" doc:"That policy's namespace, which for a platform-wide one is Tidegate's own."`
	Group           string `json:"group,omitempty" doc:"The rollout group that it is a member of, and is steered through."`

	CreationReason string            `json:"creationReason" doc:"The reason that its creator gave. It may be empty."`
	Labels         map[string]string `json:"labels" doc:"What ties it to things elsewhere, such as a commit or a ticket."`
	Rules          []AppliedRules    `json:"rules" nullable:"false" doc:"The rules of each policy that has selected its target while it was live. A policy that was edited meanwhile is in it more than once."`
	Freeze         *ActiveFreeze     `json:"freeze,omitempty" doc:"Present while its next batch waits for the end of a freeze."`

	Target                  Target            `json:"target" doc:"What the rollout changes."`
	Images                  map[string]string `json:"images" doc:"The images that the rollout moves to, by container name."`
	PreviousImages          map[string]string `json:"previousImages" doc:"The images that those containers had before, by container name."`
	HasPatch                bool              `json:"hasPatch" doc:"Whether the rollout patches the pod template. The patch itself is never shown."`
	BeyondImages            bool              `json:"beyondImages" doc:"Whether it changes more than a workload's images. Then only an admin may steer it, except to stop a workload's."`
	UndoOf                  string            `json:"undoOf,omitempty" doc:"The rollout that this one undoes."`
	ToRevision              *int64            `json:"toRevision,omitempty" doc:"The number that the revision that it moves to had when the rollout was created."`
	ImagesOnly              bool              `json:"imagesOnly" doc:"Whether it takes only the images of the template that undoOf or toRevision names."`
	Restart                 bool              `json:"restart" doc:"Whether it replaces every pod with the same images."`
	RetryOf                 string            `json:"retryOf,omitempty" doc:"The rollout whose rejected template this one tries again."`
	Supersede               bool              `json:"supersede" doc:"Whether it was asked to take over from the target's live rollout."`
	MaxSurge                *IntOrPercent     `json:"maxSurge,omitempty" doc:"How many pods may exist above the target's size. If absent, the target's own setting holds."`
	MaxUnavailable          *IntOrPercent     `json:"maxUnavailable,omitempty" doc:"How far ready pods may fall below the target's size. If absent, the target's own setting holds."`
	ProgressDeadlineSeconds int32             `json:"progressDeadlineSeconds" doc:"How long a batch or a rollback may go without progress."`
	OnFailure               FailurePolicy     `json:"onFailure" enum:"Pause,Rollback" doc:"What follows a missed deadline or a failed check."`
	Prewarm                 bool              `json:"prewarm" doc:"Whether the next batch's pods start as standby pods while a batch waits."`
	KeepWarm                int32             `json:"keepWarm" doc:"How many standby pods of the previous template wait for an abort."`

	Traffic  *Traffic `json:"traffic,omitempty" doc:"The route whose requests it shifts: its own, or that of the rollout which it has superseded. It is absent if it shifts none."`
	Weight   *int32   `json:"weight,omitempty" doc:"The percentage of requests for the new revision, as the route's status has confirmed it. It is absent without traffic."`
	Matching bool     `json:"matching" doc:"Whether the route's status has confirmed a batch's match, which is then in force."`

	Phase                Phase  `json:"phase" enum:"Pending,Rolling,Paused,Succeeded,RollingBack,RolledBack,Failed" doc:"Where the rollout stands."`
	Reason               string `json:"reason" doc:"Why it is in that phase, as one word for programs."`
	Message              string `json:"message" doc:"Why it is in that phase, for people."`
	Cause                string `json:"cause" doc:"The most telling of these that the message names: ImagePullBackOff, CrashLoopBackOff, OOMKilled, Unschedulable, QuotaExceeded, CreateContainerConfigError or NotReady. It is empty if it names none."`
	Remarks              string `json:"remarks" doc:"The end of a live rollout's message, which says what is in the way and which pods are left out. It may be empty."`
	CurrentBatch         int32  `json:"currentBatch" doc:"The index of the last batch that started."`
	Replicas             int32  `json:"replicas" doc:"The target's size. For a placement, this and the other counts are of clusters."`
	UpdatedReplicas      int32  `json:"updatedReplicas" doc:"How many pods run the new template."`
	UpdatedReadyReplicas int32  `json:"updatedReadyReplicas" doc:"How many of those are ready."`
	ObservedSpecHash     string `json:"observedSpecHash" doc:"Identifies the plan that batches describes."`
	Promoted             bool   `json:"promoted" doc:"Whether the remaining gates are skipped."`
	SupersededBy         string `json:"supersededBy,omitempty" doc:"The rollout that took the target over from this one."`
	StableRevision       string `json:"stableRevision,omitempty" doc:"The hash of the workload's revision that an abort returns to. It is absent until the rollout holds a workload."`

	ReadyReplicas   *int32       `json:"readyReplicas,omitempty" doc:"How many of the target's pods are ready, on any template; once the rollout has ended, as of its end. It is absent where that is not known."`
	FailingReplicas int32        `json:"failingReplicas" doc:"How many of the target's pods are failing now. A pod that is only starting is not one."`
	Failing         []FailingPod `json:"failing" nullable:"false" doc:"The first 10 of those, new pods first."`
	Blocked         string       `json:"blocked" doc:"Why pods cannot be created or the target cannot be written, such as a quota or an admission policy. It is empty if nothing is in the way."`
	LeftOut         *LeftOut     `json:"leftOut,omitempty" doc:"The pods that a sidecar rollout cannot upgrade in place, or the nodes that a DaemonSet's passes over. It is absent if there are none."`

	Batches    []Batch        `json:"batches" nullable:"false" doc:"The plan, with each batch's progress."`
	History    []HistoryEntry `json:"history" nullable:"false" doc:"Who did what, oldest first."`
	Conditions []Condition    `json:"conditions" nullable:"false" doc:"The rollout's Kubernetes conditions."`

	CreatedAt  time.Time  `json:"createdAt" doc:"When the rollout was created."`
	StartedAt  *time.Time `json:"startedAt,omitempty" doc:"When it took hold of its target."`
	FinishedAt *time.Time `json:"finishedAt,omitempty" doc:"When it ended."`
}

// Target names what a rollout drives.
type Target struct {
	Kind TargetKind `json:"kind" enum:"Deployment,StatefulSet,DaemonSet,CloneSet,SidecarSet,Placement" doc:"The object's kind."`
	Name string     `json:"name" doc:"The object's name."`
}

// FailingPod is a pod that cannot start, has crashed, or is no longer ready.
type FailingPod struct {
	Name    string `json:"name" doc:"The pod's name, or for a placement the cluster's."`
	Updated bool   `json:"updated" doc:"Whether it runs the new template."`
	Cause   string `json:"cause" doc:"What is wrong, as one word for programs, such as ImagePullBackOff, CrashLoopBackOff, Unschedulable or NotReady."`
	Message string `json:"message" doc:"More about it, for people. It may be empty."`
}

// LeftOut counts the pods that keep their previous sidecars until they are recreated, or a DaemonSet's nodes whose
// pods are not replaced.
type LeftOut struct {
	Replicas int32         `json:"replicas" doc:"How many pods are left out. They are not in the rollout's other counts."`
	Causes   []string      `json:"causes" nullable:"false" doc:"What needs the recreation, such as a field that cannot change in a running pod."`
	Nodes    []LeftOutNode `json:"nodes,omitempty" doc:"The first 100 of those nodes, by name."`
}

// LeftOutNode is a node whose pod a rollout of a DaemonSet passes over.
type LeftOutNode struct {
	Name   string `json:"name" doc:"The node's name."`
	Reason string `json:"reason" enum:"Down,Cordoned,Tainted" doc:"Why it is left out."`
}

// Batch is one step of a rollout: what was asked for, and how far it is.
type Batch struct {
	Index            int32             `json:"index" doc:"The batch's place in the plan, from 0."`
	Replicas         IntOrPercent      `json:"replicas" doc:"How many pods run the new template once this batch is done: a count or a percentage."`
	NodeSelector     map[string]string `json:"nodeSelector,omitempty" doc:"The labels of the nodes that go first. It is only for a DaemonSet."`
	Weight           *int32            `json:"weight,omitempty" doc:"The percentage of requests for the new revision. If absent, it follows the share of pods."`
	Match            []RequestMatch    `json:"match,omitempty" doc:"The requests that go to the new revision during this batch, whatever the weight."`
	TargetReplicas   int32             `json:"targetReplicas" doc:"That number in pods, at the target's present size."`
	State            BatchState        `json:"state" enum:"Pending,Running,Waiting,Succeeded,Failed" doc:"Where the batch stands."`
	Gate             Gate              `json:"gate,omitempty" enum:"Bake,Approval" doc:"What a waiting batch waits for."`
	Pause            bool              `json:"pause" doc:"Whether the rollout waits for approval after this batch."`
	BakeSeconds      int32             `json:"bakeSeconds" doc:"How long the batch must stay healthy."`
	Checks           []Check           `json:"checks" nullable:"false" doc:"The checks that run while the batch bakes."`
	Approvals        []Approval        `json:"approvals" nullable:"false" doc:"The resumes that have counted towards opening its gate, oldest first."`
	ApprovalsNeeded  int32             `json:"approvalsNeeded" doc:"While it waits for approval, how many more it needs at least. Otherwise 0."`
	AwaitedApprovers []Approvers       `json:"awaitedApprovers,omitempty" doc:"While it waits for approval, the rules approvers that are not met yet."`
	StartedAt        *time.Time        `json:"startedAt,omitempty" doc:"When the batch started."`
	FinishedAt       *time.Time        `json:"finishedAt,omitempty" doc:"When it succeeded or failed."`
	BakeEndsAt       *time.Time        `json:"bakeEndsAt,omitempty" doc:"When its bake ends. It is absent until the bake begins."`
}

// Check is one of a batch's checks, with its latest run.
type Check struct {
	Name             string           `json:"name" doc:"The check's name within its batch."`
	HTTP             *HTTPCheck       `json:"http,omitempty" doc:"Set if the check calls a URL."`
	Prometheus       *PrometheusCheck `json:"prometheus,omitempty" doc:"Set if the check queries Prometheus."`
	IntervalSeconds  int32            `json:"intervalSeconds" doc:"The time between two runs."`
	TimeoutSeconds   int32            `json:"timeoutSeconds" doc:"How long one run may take."`
	FailureThreshold int32            `json:"failureThreshold" doc:"How many failed runs in one bake fail the batch."`

	Verdict  Verdict    `json:"verdict,omitempty" enum:"Passed,Failed,Inconclusive" doc:"The result of the latest run. It is absent before the first."`
	Message  string     `json:"message,omitempty" doc:"What the latest run found."`
	At       *time.Time `json:"at,omitempty" doc:"When the latest run began."`
	Failures int32      `json:"failures" doc:"How many runs have failed in this bake."`
	// Results is a pointer so that a Check stays comparable.
	Results *[]CheckResult `json:"results,omitempty" doc:"Its runs, oldest first, also those before a retry. Of more than 40 some are left out, and those that failed last."`
}

// ResultList returns the results, if there are any.
func (c Check) ResultList() []CheckResult {
	if c.Results == nil {
		return nil
	}
	return *c.Results
}

// CheckResult is one run of a check.
type CheckResult struct {
	At      time.Time `json:"at" doc:"When the run began."`
	Verdict Verdict   `json:"verdict" enum:"Passed,Failed,Inconclusive" doc:"What it found."`
	Value   *float64  `json:"value,omitempty" doc:"The query's value that was nearest to a bound, or furthest beyond one. It is absent without a finite one, and for an HTTP check."`
}

// HTTPCheck posts a signed description of the batch to a URL.
type HTTPCheck struct {
	URL string `json:"url" doc:"Where the check posts. Every viewer of the namespace sees the whole URL, so put no credential in it."`
}

// PrometheusCheck passes when every sample of an instant query lies within its bounds.
type PrometheusCheck struct {
	Query string   `json:"query" doc:"An instant query in PromQL."`
	Min   *float64 `json:"min,omitempty" doc:"The lowest value that passes."`
	Max   *float64 `json:"max,omitempty" doc:"The highest value that passes."`
}

// Condition is a Kubernetes condition.
type Condition struct {
	Type               string          `json:"type" doc:"What the condition is about, such as Ready."`
	Status             ConditionStatus `json:"status" enum:"True,False,Unknown" doc:"Whether it holds."`
	Reason             string          `json:"reason" doc:"Why, as one word for programs."`
	Message            string          `json:"message" doc:"Why, for people."`
	LastTransitionTime time.Time       `json:"lastTransitionTime" doc:"When the status last changed."`
}

// Version returns what a write may name as its precondition.
func (r *Rollout) Version() string { return r.ResourceVersion }

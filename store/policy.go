package store

import "time"

// TemplateChangePolicy is what a policy does when someone else changes a workload's pod template.
type TemplateChangePolicy string

// The things that a policy can do about a change of a pod template.
const (
	TemplateChangeAllow   TemplateChangePolicy = "Allow"
	TemplateChangeRefuse  TemplateChangePolicy = "Refuse"
	TemplateChangeRollout TemplateChangePolicy = "Rollout"
)

// RolloutPolicy says how the workloads that it selects are released.
type RolloutPolicy struct {
	Namespace       string `json:"namespace" doc:"The policy's own namespace."`
	Name            string `json:"name" doc:"The policy's name."`
	UID             string `json:"uid" doc:"Tells this policy from an earlier one of the same name."`
	ResourceVersion string `json:"resourceVersion" doc:"The version of the RolloutPolicy object in Kubernetes."`
	Generation      int64  `json:"generation" doc:"Grows with every change of the spec."`
	// Deleted is set only on the last view that a subscription sends.
	Deleted bool `json:"-"`
	Staleness

	Selector          string               `json:"selector" doc:"The selector of its workloads, as kubectl writes one. It is empty for all."`
	PlatformWide      bool                 `json:"platformWide" doc:"Whether the policy covers namespaces other than its own."`
	NamespaceSelector string               `json:"namespaceSelector" doc:"The selector of those namespaces. It is empty for all, and for a policy that is not platform-wide."`
	Plan              RolloutPlan          `json:"plan" doc:"What a rollout without batches of its own copies."`
	OnTemplateChange  TemplateChangePolicy `json:"onTemplateChange" enum:"Allow,Refuse,Rollout" doc:"What happens when anyone but Tidegate changes a selected workload's pod template."`
	Rules             *Rules               `json:"rules,omitempty" doc:"The rules for every workload that it selects. It is absent if there are none."`
	Notify            []Notification       `json:"notify" nullable:"false" doc:"Whom it tells about their rollouts."`

	Workloads         int32              `json:"workloads" doc:"How many workloads have this policy's plan."`
	UnservedWorkloads int32              `json:"unservedWorkloads" doc:"How many of those cannot go in batches."`
	Unserved          []UnservedWorkload `json:"unserved" nullable:"false" doc:"The first 20 of those."`
	Conditions        []Condition        `json:"conditions" nullable:"false" doc:"Its Kubernetes conditions at the present generation. While there are none, the counts are of an earlier spec."`
	CreatedAt         time.Time          `json:"createdAt" doc:"When the policy was created."`
}

// RolloutPlan says how a change goes out. It has the defaults that a rollout would get.
type RolloutPlan struct {
	Batches                 []PlannedBatch `json:"batches" nullable:"false" doc:"The cumulative steps. The last is 100%."`
	Traffic                 *Traffic       `json:"traffic,omitempty" doc:"The route whose requests a Deployment's rollout shifts. In a name, {{target}} stands for the Deployment's."`
	MaxSurge                *IntOrPercent  `json:"maxSurge,omitempty" doc:"How many pods may exist above a workload's size. If absent, the workload's own setting holds."`
	MaxUnavailable          *IntOrPercent  `json:"maxUnavailable,omitempty" doc:"How far ready pods may fall below a workload's size. If absent, the workload's own setting holds."`
	ProgressDeadlineSeconds int32          `json:"progressDeadlineSeconds" doc:"How long a batch or a rollback may go without progress."`
	OnFailure               FailurePolicy  `json:"onFailure" enum:"Pause,Rollback" doc:"What follows a missed deadline or a failed check."`
	Prewarm                 bool           `json:"prewarm" doc:"Whether the next batch's pods start as standby pods while a batch waits."`
	KeepWarm                int32          `json:"keepWarm" doc:"How many standby pods of the previous template wait for an abort."`
}

// PlannedBatch is one step of a policy's plan.
type PlannedBatch struct {
	Replicas     IntOrPercent      `json:"replicas" doc:"How many pods run the new template once this batch is done: a count or a percentage."`
	NodeSelector map[string]string `json:"nodeSelector,omitempty" doc:"The labels of the nodes that go first. It is only for a DaemonSet."`
	Weight       *int32            `json:"weight,omitempty" doc:"The percentage of requests for the new revision. If absent, it follows the share of pods."`
	Match        []RequestMatch    `json:"match,omitempty" doc:"The requests that go to the new revision during this batch, whatever the weight."`
	Pause        bool              `json:"pause" doc:"Whether a rollout waits for approval after this batch."`
	BakeSeconds  int32             `json:"bakeSeconds" doc:"How long the batch must stay healthy."`
	Checks       []PlannedCheck    `json:"checks" nullable:"false" doc:"The checks that run while the batch bakes."`
}

// PlannedCheck is one of a planned batch's checks.
type PlannedCheck struct {
	Name             string           `json:"name" doc:"The check's name within its batch."`
	HTTP             *HTTPCheck       `json:"http,omitempty" doc:"Set if the check calls a URL."`
	Prometheus       *PrometheusCheck `json:"prometheus,omitempty" doc:"Set if the check queries Prometheus."`
	IntervalSeconds  int32            `json:"intervalSeconds" doc:"The time between two runs."`
	TimeoutSeconds   int32            `json:"timeoutSeconds" doc:"How long one run may take."`
	FailureThreshold int32            `json:"failureThreshold" doc:"How many failed runs in one bake fail the batch."`
}

// UnservedWorkload is a workload that cannot go in batches.
type UnservedWorkload struct {
	Namespace string     `json:"namespace" doc:"The workload's namespace."`
	Kind      TargetKind `json:"kind" enum:"Deployment,StatefulSet,DaemonSet,CloneSet" doc:"Its kind."`
	Name      string     `json:"name" doc:"Its name."`
	Message   string     `json:"message" doc:"Why it cannot, and what to change."`
}

// Version returns what a write may name as its precondition.
func (p *RolloutPolicy) Version() string { return p.ResourceVersion }

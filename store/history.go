package store

import "time"

// HistoryEntry is one step in a rollout's life.
type HistoryEntry struct {
	At      time.Time `json:"at" doc:"When it happened."`
	Actor   string    `json:"actor" doc:"Who did it: a token's subject, tidegate, or kubernetes for a write with kubectl."`
	Action  string    `json:"action" doc:"What was done, such as create, resize or abort."`
	Batch   *int32    `json:"batch,omitempty" doc:"The batch that it concerns."`
	Message string    `json:"message,omitempty" doc:"More about it, for people."`

	Reason   string        `json:"reason" doc:"The reason that the actor gave. It may be empty."`
	Approval bool          `json:"approval" doc:"Whether it approved the gate of the batch, and did not just lift a pause."`
	Override *RuleOverride `json:"override,omitempty" doc:"Present if the actor went past a rule."`
	Resize   *PlanChange   `json:"resize,omitempty" doc:"For a resize, the batches before and after. Only a rollout's latest resizes keep it."`
}

// PlanChange is a rollout's batches before and after a resize.
type PlanChange struct {
	Before []BatchSummary `json:"before" nullable:"false" doc:"The batches that it replaced."`
	After  []BatchSummary `json:"after" nullable:"false" doc:"The new batches."`
}

// BatchSummary is one step of a plan, with only the names of its checks and of its headers.
type BatchSummary struct {
	Replicas     IntOrPercent      `json:"replicas" doc:"How many pods run the new template once this batch is done: a count or a percentage."`
	NodeSelector map[string]string `json:"nodeSelector,omitempty" doc:"The labels of the nodes that go first. It is only for a DaemonSet."`
	Weight       *int32            `json:"weight,omitempty" doc:"The percentage of requests for the new revision. If absent, it follows the share of pods."`
	MatchHeaders []string          `json:"matchHeaders,omitempty" doc:"The names of the headers that its match looks at."`
	Pause        bool              `json:"pause" doc:"Whether the rollout waits for approval after this batch."`
	BakeSeconds  int32             `json:"bakeSeconds" doc:"How long the batch must stay healthy."`
	Checks       []string          `json:"checks" nullable:"false" doc:"The names of its checks."`

	Members map[string]IntOrPercent `json:"members,omitempty" doc:"For a group's batch, the count or percentage of each member that it moves. Replicas is then 0."`
}

// HistoryRecord is a history entry with the rollout that it is from. Its action is approve if it is an approval.
type HistoryRecord struct {
	Namespace string            `json:"namespace" doc:"The namespace of the rollout and its target."`
	Group     string            `json:"group,omitempty" doc:"Present if it was done to a rollout group. Rollout, target and images are then those of the first member that meets the filters."`
	Rollout   string            `json:"rollout" doc:"The rollout's name. It is empty for a member that never had one."`
	Target    Target            `json:"target" doc:"What the rollout changes."`
	Images    map[string]string `json:"images" doc:"The images that the rollout moves to, by container name."`
	Labels    map[string]string `json:"labels" doc:"The rollout's labels."`
	HistoryEntry
}

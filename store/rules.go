package store

import "time"

// Rules limit how the workloads of a policy are released.
type Rules struct {
	RequirePlan  bool       `json:"requirePlan" doc:"Whether a rollout or a resize that is looser than the policy's plan is refused."`
	AllowPromote bool       `json:"allowPromote" doc:"Whether the remaining gates may be skipped."`
	Approvers    *Approvers `json:"approvers,omitempty" doc:"Who opens a gate. If absent, one resume by any operator does."`
	Freezes      []Freeze   `json:"freezes" nullable:"false" doc:"The times in which no batch starts."`
}

// AppliedRules is the rules of one policy, as a rollout has copied them.
type AppliedRules struct {
	Policy string `json:"policy" doc:"The policy, as namespace/name."`
	Rules
}

// Approvers says who must resume a gate for it to open.
type Approvers struct {
	Groups     []string `json:"groups" nullable:"false" doc:"An approver must be in one of these. Without any, whoever may resume counts."`
	Count      int32    `json:"count" doc:"How many different subjects must approve."`
	NotCreator bool     `json:"notCreator" doc:"Whether a rollout's creator is kept from approving it."`
}

// Freeze is a time in which no batch starts. It has a schedule and a duration, or else from and until.
type Freeze struct {
	Name     string  `json:"name" doc:"The freeze's name within its policy."`
	Schedule *string `json:"schedule,omitempty" doc:"When it begins, in the five fields of cron. Set this and duration, or else from and until."`
	Duration *string `json:"duration,omitempty" doc:"How long it lasts, such as 62h."`
	TimeZone *string `json:"timeZone,omitempty" doc:"The schedule's time zone, such as Europe/Berlin. It defaults to UTC."`
	From     *string `json:"from,omitempty" doc:"When it begins, in RFC 3339."`
	Until    *string `json:"until,omitempty" doc:"When it ends, in RFC 3339."`
}

// ActiveFreeze is a freeze that keeps a rollout's next batch from starting.
type ActiveFreeze struct {
	Policy string    `json:"policy" doc:"The policy that has it, as namespace/name."`
	Name   string    `json:"name" doc:"The freeze's name."`
	Until  time.Time `json:"until" doc:"When it ends."`
}

// Approval is one subject's resume of a gate.
type Approval struct {
	Actor    string        `json:"actor" doc:"Who approved."`
	At       time.Time     `json:"at" doc:"When they did."`
	Reason   string        `json:"reason" doc:"The reason that they gave. It may be empty."`
	Override *RuleOverride `json:"override,omitempty" doc:"Present if they went past a rule."`
}

// RuleOverride is the rules that an admin of their policies has gone past.
type RuleOverride struct {
	Rules []OverriddenRule `json:"rules" nullable:"false" doc:"The rules that would have refused the write."`
}

// OverriddenRule is one rule of one policy.
type OverriddenRule struct {
	Policy string     `json:"policy" doc:"The policy, as namespace/name."`
	Rule   string     `json:"rule" doc:"The rule: requirePlan, allowPromote, approvers, freezes or keepRecords."`
	Freeze *string    `json:"freeze,omitempty" doc:"The name of the freeze, if that is the rule."`
	Until  *time.Time `json:"until,omitempty" doc:"When that freeze was to end. The override does not reach beyond it."`
}

// Notification says whom to tell about the rollouts of a policy's workloads.
type Notification struct {
	SecretRef SecretRef `json:"secretRef" doc:"The Secret, in the policy's namespace, that has the address."`
	Format    string    `json:"format" doc:"The form of the message: json or slack."`
	Events    []string  `json:"events" nullable:"false" doc:"What to tell of, such as AwaitingApproval or Failed. Without any, everything."`
}

// SecretRef names a Secret.
type SecretRef struct {
	Name string `json:"name" doc:"The Secret's name."`
}

package store

// Phase is where a rollout stands.
type Phase string

// The phases.
const (
	PhasePending     Phase = "Pending"
	PhaseRolling     Phase = "Rolling"
	PhasePaused      Phase = "Paused"
	PhaseSucceeded   Phase = "Succeeded"
	PhaseRollingBack Phase = "RollingBack"
	PhaseRolledBack  Phase = "RolledBack"
	PhaseFailed      Phase = "Failed"
)

// Ended reports whether the rollout is over and its target is free.
func (p Phase) Ended() bool { return p == PhaseSucceeded || p == PhaseRolledBack || p == PhaseFailed }

// Source is what started a rollout.
type Source string

// The sources.
const (
	SourceAPI            Source = "API"
	SourceTemplateChange Source = "TemplateChange"
)

// BatchState is where one batch stands.
type BatchState string

// The states of a batch.
const (
	BatchPending   BatchState = "Pending"
	BatchRunning   BatchState = "Running"
	BatchWaiting   BatchState = "Waiting"
	BatchSucceeded BatchState = "Succeeded"
	BatchFailed    BatchState = "Failed"
)

// Gate is what a waiting batch waits for.
type Gate string

// The gates.
const (
	GateBake     Gate = "Bake"
	GateApproval Gate = "Approval"
)

// Verdict is the result of one run of a check.
type Verdict string

// The verdicts.
const (
	VerdictPassed       Verdict = "Passed"
	VerdictFailed       Verdict = "Failed"
	VerdictInconclusive Verdict = "Inconclusive"
)

// TargetKind is a kind of object that a rollout can drive.
type TargetKind string

// The kinds of target.
const (
	KindDeployment  TargetKind = "Deployment"
	KindStatefulSet TargetKind = "StatefulSet"
	KindSidecarSet  TargetKind = "SidecarSet"
	KindPlacement   TargetKind = "Placement"
	KindDaemonSet   TargetKind = "DaemonSet"
	KindCloneSet    TargetKind = "CloneSet"
)

// FailurePolicy is what a rollout does when a batch fails.
type FailurePolicy string

// The failure policies.
const (
	OnFailurePause    FailurePolicy = "Pause"
	OnFailureRollback FailurePolicy = "Rollback"
)

// ConditionStatus says whether a condition holds.
type ConditionStatus string

// The statuses of a condition.
const (
	ConditionTrue    ConditionStatus = "True"
	ConditionFalse   ConditionStatus = "False"
	ConditionUnknown ConditionStatus = "Unknown"
)

package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Phase is where a rollout stands.
//
// +kubebuilder:validation:Enum=Pending;Rolling;Paused;Succeeded;RollingBack;RolledBack;Failed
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
func (p Phase) Ended() bool {
	return p == PhaseSucceeded || p == PhaseRolledBack || p == PhaseFailed
}

// BatchState is where one batch stands.
//
// +kubebuilder:validation:Enum=Pending;Running;Waiting;Succeeded;Failed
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
//
// +kubebuilder:validation:Enum=Bake;Approval
type Gate string

// The gates, in the order that a batch meets them.
const (
	GateBake     Gate = "Bake"
	GateApproval Gate = "Approval"
)

// Verdict is the result of one run of a check.
//
// +kubebuilder:validation:Enum=Passed;Failed;Inconclusive
type Verdict string

// The verdicts. An inconclusive run is repeated and counts neither way.
const (
	VerdictPassed       Verdict = "Passed"
	VerdictFailed       Verdict = "Failed"
	VerdictInconclusive Verdict = "Inconclusive"
)

// The condition types of a Rollout. Ready, Reconciling and Stalled mean what kstatus expects.
const (
	ConditionReady            = "Ready"
	ConditionReconciling      = "Reconciling"
	ConditionStalled          = "Stalled"
	ConditionPaused           = "Paused"
	ConditionUnapprovedSpread = "UnapprovedSpread"
)

// The reasons in a Rollout's status.
const (
	ReasonStarting         = "Starting"
	ReasonReplacingPods    = "ReplacingPods"
	ReasonBaking           = "Baking"
	ReasonAwaitingApproval = "AwaitingApproval"
	ReasonPausedByUser     = "PausedByUser"
	ReasonHandingBack      = "HandingBack"
	ReasonFrozen           = "Frozen"
	ReasonForbidden        = "Forbidden"

	ReasonCompleted       = "Completed"
	ReasonPartlyCompleted = "PartlyCompleted"
	ReasonNoChange        = "NoChange"
	ReasonScaledToZero    = "ScaledToZero"

	ReasonAborted          = "Aborted"
	ReasonTemplateReverted = "TemplateReverted"
	ReasonDeadlineExceeded = "ProgressDeadlineExceeded"
	ReasonCheckFailed      = "CheckFailed"
	ReasonPodsUnhealthy    = "PodsUnhealthy"
	ReasonRollbackStuck    = "RollbackStuck"
	// ReasonNewTemplateKept is for a group's member whose hold was lifted with the new template in place.
	ReasonNewTemplateKept = "NewTemplateKept"

	ReasonSuperseded        = "Superseded"
	ReasonTargetNotFound    = "TargetNotFound"
	ReasonTargetDeleted     = "TargetDeleted"
	ReasonTargetChanged     = "TargetChanged"
	ReasonTargetBusy        = "TargetBusy"
	ReasonTargetUnsupported = "TargetUnsupported"
	ReasonInvalidChange     = "InvalidChange"
)

// RolloutStatus changes at milestones, not with every pod. It holds every timer and every
// decision, so a controller that restarts loses none.
type RolloutStatus struct {
	// +optional
	ObservedGeneration int64 `json:"observedGeneration"`
	// ObservedSpecHash identifies the spec.batches that the records in batches describe.
	// +optional
	ObservedSpecHash string `json:"observedSpecHash,omitempty"`
	// ObservedCommands is how many of spec.commands have been applied.
	// +kubebuilder:validation:Minimum=0
	// +optional
	ObservedCommands int32 `json:"observedCommands,omitempty"`

	// +optional
	Phase Phase `json:"phase,omitempty"`
	// +optional
	Reason string `json:"reason,omitempty"`
	// +optional
	Message string `json:"message,omitempty"`
	// Blocked says why pods cannot be created or the target cannot be written, such as a quota or a policy.
	// +optional
	Blocked string `json:"blocked,omitempty"`

	// CurrentBatch is the index of the last batch that started.
	// +kubebuilder:validation:Minimum=0
	// +optional
	CurrentBatch int32 `json:"currentBatch"`
	// Replicas is the target's size.
	// +optional
	Replicas int32 `json:"replicas"`
	// UpdatedReplicas counts pods on the new template, as of the last milestone.
	// +optional
	UpdatedReplicas int32 `json:"updatedReplicas"`
	// +optional
	UpdatedReadyReplicas int32 `json:"updatedReadyReplicas"`
	// ReadyReplicas counts the target's ready pods, on any template, as the rollout ended.
	// +optional
	ReadyReplicas *int32 `json:"readyReplicas,omitempty"`
	// LeftOut is set if a sidecar rollout cannot upgrade some of its set's pods in place, or if a DaemonSet's
	// passes nodes over.
	// +optional
	LeftOut *LeftOut `json:"leftOut,omitempty"`
	// Traffic is set once a rollout that shifts requests holds its target.
	// +optional
	Traffic *TrafficStatus `json:"traffic,omitempty"`

	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	Batches []BatchStatus `json:"batches,omitempty"`

	// +optional
	StartedAt *metav1.Time `json:"startedAt,omitempty"`
	// +optional
	FinishedAt *metav1.Time `json:"finishedAt,omitempty"`

	// PausedAt is set while a person holds the rollout.
	// +optional
	PausedAt *metav1.MicroTime `json:"pausedAt,omitempty"`
	// Promoted is set once the remaining gates are to be skipped.
	// +optional
	Promoted bool `json:"promoted,omitempty"`
	// Failure is set while a failed batch waits for retry or abort.
	// +optional
	Failure *Cause `json:"failure,omitempty"`
	// Rollback is set once the previous template is to be restored. It is never cleared.
	// +optional
	Rollback *Cause `json:"rollback,omitempty"`
	// Outcome is the end that has been decided. Phase takes it once the target is handed back.
	// +optional
	Outcome *Outcome `json:"outcome,omitempty"`
	// SupersededBy names the rollout that took the target over from this one.
	// +optional
	SupersededBy string `json:"supersededBy,omitempty"`
	// Progress is the clock of the deadline. It is absent while the deadline does not run.
	// +optional
	Progress *Progress `json:"progress,omitempty"`
	// Claim is set once the rollout holds its target.
	// +optional
	Claim *Claim `json:"claim,omitempty"`

	// Rules has those of every policy that has selected the target while the rollout was live. None is ever removed.
	// +listType=atomic
	// +optional
	Rules []AppliedRules `json:"rules,omitempty"`
	// AcceptedPlan is the latest plan that the rules have allowed. It is set only under rules.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	AcceptedPlan *RolloutPlan `json:"acceptedPlan,omitempty"`
	// Forbidden says which rule the plan in the spec breaks. The rollout stands still until that is mended.
	// +optional
	Forbidden string `json:"forbidden,omitempty"`
	// Freeze is set while the next batch waits for the end of one.
	// +optional
	Freeze *ActiveFreeze `json:"freeze,omitempty"`
	// ObservedBatches is the plan that the next resize is compared with.
	// +listType=atomic
	// +optional
	ObservedBatches []BatchSummary `json:"observedBatches,omitempty"`

	// History lists who did what: the creation, then the newest steps.
	// +kubebuilder:validation:MaxItems=200
	// +listType=atomic
	// +optional
	History []HistoryEntry `json:"history,omitempty"`

	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// LeftOut counts the pods that keep their previous sidecars until they are recreated, or a DaemonSet's nodes whose
// pods are not replaced.
type LeftOut struct {
	Replicas int32 `json:"replicas"`
	// Causes says what needs the recreation, such as a field that cannot change in a running pod.
	// +listType=atomic
	// +optional
	Causes []string `json:"causes,omitempty"`
	// Nodes names the first 100 of those nodes.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	Nodes []LeftOutNode `json:"nodes,omitempty"`
}

// BatchStatus is the record of one batch.
type BatchStatus struct {
	// +kubebuilder:validation:Minimum=0
	Index int32 `json:"index"`
	// +kubebuilder:validation:XIntOrString
	Replicas intstr.IntOrString `json:"replicas"`
	// TargetReplicas is replicas as a number of pods, at the target's present size.
	TargetReplicas int32      `json:"targetReplicas"`
	State          BatchState `json:"state"`
	// +optional
	Gate Gate `json:"gate,omitempty"`

	// SizeAtStart lets a batch that is a count keep its proportion when the target is scaled.
	// +optional
	SizeAtStart int32 `json:"sizeAtStart,omitempty"`
	// +optional
	StartedAt *metav1.Time `json:"startedAt,omitempty"`
	// +optional
	FinishedAt *metav1.Time `json:"finishedAt,omitempty"`

	// +optional
	BakeStartedAt *metav1.MicroTime `json:"bakeStartedAt,omitempty"`
	// RestartsAtBake is the new pods' total of container restarts when the bake began.
	// +optional
	RestartsAtBake int32 `json:"restartsAtBake,omitempty"`
	// Baked is set once the bake and its checks have passed.
	// +optional
	Baked bool `json:"baked,omitempty"`
	// WaitingSince is when the batch began to wait for approval. It is cleared once its pods have been judged.
	// +optional
	WaitingSince *metav1.Time `json:"waitingSince,omitempty"`
	// +optional
	Approved bool `json:"approved,omitempty"`
	// Approvals has each resume that has counted towards opening the gate.
	// +listType=atomic
	// +optional
	Approvals []Approval `json:"approvals,omitempty"`
	// +kubebuilder:validation:MaxItems=8
	// +listType=atomic
	// +optional
	Checks []CheckStatus `json:"checks,omitempty"`
	// CheckResults has the runs of the batch's checks, oldest first. Of many, some are left out. No decision reads it.
	// +listType=atomic
	// +optional
	CheckResults []CheckResult `json:"checkResults,omitempty"`
}

// CheckResult is one run of a check.
type CheckResult struct {
	Check   string      `json:"check"`
	At      metav1.Time `json:"at"`
	Verdict Verdict     `json:"verdict"`
	// +optional
	Value *float64 `json:"value,omitempty"`
}

// CheckStatus is the latest run of a check.
type CheckStatus struct {
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	// +optional
	Message string `json:"message,omitempty"`
	// Value is the query's value that was nearest to a bound, or furthest beyond one.
	// +optional
	Value *float64 `json:"value,omitempty"`
	// At is when the run began.
	At metav1.MicroTime `json:"at"`
	// Failures counts the failed runs of this bake.
	// +optional
	Failures int32 `json:"failures,omitempty"`
}

// Cause says why something happened, for programs and for people.
type Cause struct {
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// Outcome is how a rollout ends.
type Outcome struct {
	Phase Phase `json:"phase"`
	Cause `json:",inline"`
}

// Progress is the last progress that the deadline counts from.
type Progress struct {
	At metav1.MicroTime `json:"at"`
	// Mark is the best score so far. Only a better one is progress, so a flapping pod buys no time.
	Mark int32 `json:"mark"`
}

// Claim is the rollout's own record of its target. It does not depend on the target's revision history.
//
// +structType=atomic
type Claim struct {
	TargetUID string `json:"targetUID"`
	// Previous is the template that the rollout replaces.
	// +kubebuilder:pruning:PreserveUnknownFields
	Previous runtime.RawExtension `json:"previous"`
	// Next is the new template, as kube-apiserver stored it.
	// +kubebuilder:pruning:PreserveUnknownFields
	Next runtime.RawExtension `json:"next"`
	// Borrowed holds the original values of the fields that the rollout steers.
	// +kubebuilder:pruning:PreserveUnknownFields
	Borrowed runtime.RawExtension `json:"borrowed"`
	// StableRevision is the value of the revision label on the pods of Previous, if the target is a workload.
	// +optional
	StableRevision string `json:"stableRevision,omitempty"`
	// Unready is how many pods were not ready before the rollout. A rollback need not do better.
	// +optional
	Unready int32 `json:"unready,omitempty"`
}

// HistoryEntry is one step in a rollout's life.
type HistoryEntry struct {
	At     metav1.Time `json:"at"`
	Actor  string      `json:"actor"`
	Action string      `json:"action"`
	// +optional
	Batch *int32 `json:"batch,omitempty"`
	// +optional
	Message string `json:"message,omitempty"`
	// Reason is the one that the actor gave.
	// +optional
	Reason string `json:"reason,omitempty"`
	// Approval is true for a resume that has approved the gate of the batch, and not just lifted a pause.
	// +optional
	Approval bool `json:"approval,omitempty"`
	// +optional
	Override *RuleOverride `json:"override,omitempty"`
	// Resize is set for a resize, unless later ones have needed its room.
	// +optional
	Resize *PlanChange `json:"resize,omitempty"`
}

package v1alpha1

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Limits that the CRD's schema also enforces.
const (
	MaxBatches = 100
	// MaxCommands bounds spec.commands. The last place is kept for an abort.
	MaxCommands = 256
)

// RolloutFinalizer keeps a live Rollout until its target is restored and handed back.
const RolloutFinalizer = "tidegate.dev/hand-back"

// Annotations of a Rollout that say who wrote it, for its history.
const (
	AnnotationCreatedBy = "tidegate.dev/created-by"
	AnnotationResizes   = "tidegate.dev/resizes"
)

// LabelTarget has the Digest of the target of a Rollout that Tidegate made.
const LabelTarget = "tidegate.dev/target"

// AnnotationPolicy names the policy whose plan a Rollout has copied, as namespace/name.
const AnnotationPolicy = "tidegate.dev/policy"

// AnnotationSupersedes lists, with commas between them, the HoldID of each rollout that was live when a Rollout with
// spec.supersede was created. It covers one that has yet to take the target.
const AnnotationSupersedes = "tidegate.dev/supersedes"

// The marks on a held target, which deploy/guard.yaml protects. The label has the Rollout's HoldID, and
// decides who holds it: Kubernetes copies a Deployment's annotations to its ReplicaSets, and
// `kubectl rollout undo` brings old ones back.
const (
	LabelHold        = "tidegate.dev/hold"
	AnnotationHeldBy = "tidegate.dev/held-by"
	AnnotationHold   = "tidegate.dev/hold"
)

// The further marks on a held workload whose template belongs to whoever applies it. The label makes kube-apiserver
// call the webhook for it. The annotation has the true status.observedGeneration while the webhook holds that back.
const (
	LabelIntercept               = "tidegate.dev/intercept"
	AnnotationObservedGeneration = "tidegate.dev/observed-generation"
)

// The values of LabelIntercept.
const (
	InterceptLive     = "live"
	InterceptRejected = "rejected"
)

// Rollout moves one workload, sidecar set or placement to a new revision in batches.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=tro,categories=tidegate
// +kubebuilder:printcolumn:name="Kind",type=string,JSONPath=".spec.target.kind"
// +kubebuilder:printcolumn:name="Target",type=string,JSONPath=".spec.target.name"
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=".status.phase"
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=".status.reason"
// +kubebuilder:printcolumn:name="Batch",type=integer,JSONPath=".status.currentBatch"
// +kubebuilder:printcolumn:name="Updated",type=integer,JSONPath=".status.updatedReplicas"
// +kubebuilder:printcolumn:name="Size",type=integer,JSONPath=".status.replicas"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=".status.message",priority=1
// +kubebuilder:validation:XValidation:rule="self.spec.batches == oldSelf.spec.batches || !has(oldSelf.status) || !has(oldSelf.status.batches) || oldSelf.status.batches.all(r, r.state == 'Pending' || r.index >= size(oldSelf.spec.batches) || (r.index < size(self.spec.batches) && self.spec.batches[r.index] == oldSelf.spec.batches[r.index]))",messageExpression="'spec.batches[0] to spec.batches[%d] have started and cannot be changed or removed; edit only the batches after them'.format([size(oldSelf.status.batches.filter(r, r.state != 'Pending')) - 1])",fieldPath=".spec.batches"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.status) || !has(oldSelf.status.outcome) || ((has(self.spec.commands) ? size(self.spec.commands) : 0) == (has(oldSelf.spec.commands) ? size(oldSelf.spec.commands) : 0) && self.spec.batches == oldSelf.spec.batches)",message="the rollout has ended and takes no more commands or batches; start a new one"
type Rollout struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec RolloutSpec `json:"spec"`
	// The default keeps kstatus from reading a rollout that no controller has seen as finished.
	// +kubebuilder:default={observedGeneration: 0, phase: "Pending"}
	// +structType=atomic
	// +optional
	Status RolloutStatus `json:"status,omitzero"`
}

// HoldID is what a target's label says while this rollout holds it. That is the UID, except for a template change,
// whose hold is older than its Rollout. It is empty for a rollout that is not stored.
func (r *Rollout) HoldID() types.UID {
	if r.Spec.TemplateChange != "" {
		return types.UID(r.Spec.TemplateChange)
	}
	return r.UID
}

// RolloutList is a list of Rollouts.
//
// +kubebuilder:object:root=true
type RolloutList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Rollout `json:"items"`
}

// RolloutSpec says what changes and in which batches.
//
// +kubebuilder:validation:XValidation:rule="has(self.images) || has(self.patch) || has(self.undoOf) || has(self.toRevision) || has(self.retryOf) || has(self.templateChange) || (has(self.restart) && self.restart)",message="set images, patch or both, or else restart or toRevision"
// +kubebuilder:validation:XValidation:rule="[has(self.images) || has(self.patch) || has(self.undoOf), has(self.toRevision), has(self.retryOf), has(self.templateChange), has(self.restart) && self.restart].filter(given, given).size() <= 1",message="restart, toRevision, retryOf and templateChange each stand alone, without images, patch or undoOf"
// +kubebuilder:validation:XValidation:rule="!(has(self.imagesOnly) && self.imagesOnly) || has(self.undoOf) || has(self.toRevision)",message="imagesOnly needs undoOf or toRevision"
// +kubebuilder:validation:XValidation:rule="!(self.target.kind in ['SidecarSet', 'Placement']) || !(has(self.toRevision) || has(self.retryOf) || has(self.templateChange) || (has(self.restart) && self.restart) || (has(self.supersede) && self.supersede))",message="restart, toRevision, retryOf and supersede are only for a workload"
// +kubebuilder:validation:XValidation:rule="has(self.toRevision) == has(oldSelf.toRevision) && has(self.retryOf) == has(oldSelf.retryOf) && has(self.templateChange) == has(oldSelf.templateChange) && (has(self.restart) && self.restart) == (has(oldSelf.restart) && oldSelf.restart) && (has(self.imagesOnly) && self.imagesOnly) == (has(oldSelf.imagesOnly) && oldSelf.imagesOnly) && (has(self.supersede) && self.supersede) == (has(oldSelf.supersede) && oldSelf.supersede)",message="restart, toRevision, retryOf, templateChange, imagesOnly and supersede are immutable"
// +kubebuilder:validation:XValidation:rule="!has(self.undoOf) || !(has(self.images) || has(self.patch))",message="undoOf cannot stand beside images or patch"
// +kubebuilder:validation:XValidation:rule="has(self.images) == has(oldSelf.images) && has(self.patch) == has(oldSelf.patch) && has(self.undoOf) == has(oldSelf.undoOf)",message="images, patch and undoOf are immutable; abort this rollout and start another"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.commands) || has(self.commands)",message="commands can only be appended to"
// +kubebuilder:validation:XValidation:rule="!has(self.maxSurge) || !has(self.maxUnavailable) || !(string(self.maxSurge) in ['0', '0%'] && string(self.maxUnavailable) in ['0', '0%'])",message="maxSurge and maxUnavailable cannot both be 0: no pod could be replaced"
// +kubebuilder:validation:XValidation:rule="self.target.kind != 'StatefulSet' || ((!has(self.maxSurge) || string(self.maxSurge) in ['0', '0%']) && (!has(self.maxUnavailable) || string(self.maxUnavailable) == '1'))",message="a StatefulSet goes one pod at a time; leave out maxSurge and maxUnavailable"
// +kubebuilder:validation:XValidation:rule="self.target.kind != 'DaemonSet' || ((!has(self.maxSurge) || string(self.maxSurge) in ['0', '0%']) && (!has(self.maxUnavailable) || !(string(self.maxUnavailable) in ['0', '0%'])))",message="a DaemonSet's pod goes before its replacement starts; leave out maxSurge, and let maxUnavailable be at least 1"
// +kubebuilder:validation:XValidation:rule="self.target.kind == 'DaemonSet' || self.batches.all(b, !has(b.nodeSelector))",message="a batch's nodeSelector is only for a DaemonSet"
// +kubebuilder:validation:XValidation:rule="self.target.kind != 'SidecarSet' || (!has(self.patch) && (!has(self.maxSurge) || string(self.maxSurge) in ['0', '0%']) && (!has(self.maxUnavailable) || !(string(self.maxUnavailable) in ['0', '0%'])))",message="sidecars are upgraded in place, and only their images; leave out patch and maxSurge, and let maxUnavailable be at least 1"
// +kubebuilder:validation:XValidation:rule="self.target.kind == 'Deployment' || !((has(self.prewarm) && self.prewarm) || (has(self.keepWarm) && self.keepWarm > 0))",message="prewarm and keepWarm are only for a Deployment"
// +kubebuilder:validation:XValidation:rule="self.target.kind != 'Placement' || (!has(self.patch) && (!has(self.maxUnavailable) || !(string(self.maxUnavailable) in ['0', '0%'])))",message="a placement's rollout changes only images, in one or more clusters at a time; leave out patch, and let maxUnavailable be at least 1"
// +kubebuilder:validation:XValidation:rule="has(self.group) ? has(oldSelf.group) && (!has(self.commands) || self.commands.all(c, c.action == 'abort')) : !has(oldSelf.group)",message="a member of a group is steered through its RolloutGroup, and takes only an abort; group is immutable"
// +kubebuilder:validation:XValidation:rule="has(self.traffic) ? has(oldSelf.traffic) && self.traffic == oldSelf.traffic : !has(oldSelf.traffic)",message="traffic is immutable"
// +kubebuilder:validation:XValidation:rule="has(self.traffic) ? self.target.kind == 'Deployment' && !has(self.group) : self.batches.all(b, !has(b.weight) && !has(b.match))",message="weight and match need traffic, which is only for a Deployment that is in no group"
type RolloutSpec struct {
	// Target is the object to change, in the Rollout's namespace.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="target is immutable"
	Target Target `json:"target"`

	// Images maps container names to their new images.
	// +kubebuilder:validation:MinProperties=1
	// +kubebuilder:validation:MaxProperties=64
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="images is immutable; abort this rollout and start another"
	// +optional
	Images map[string]string `json:"images,omitempty"`

	// Patch is a strategic merge into the pod template, applied before images.
	// +kubebuilder:pruning:PreserveUnknownFields
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="patch is immutable; abort this rollout and start another"
	// +optional
	Patch *runtime.RawExtension `json:"patch,omitempty"`

	// UndoOf names a finished Rollout of the same target. The new template is the one that it replaced.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="undoOf is immutable"
	// +optional
	UndoOf string `json:"undoOf,omitempty"`

	// ToRevision is the number of one of a workload's revisions, whose template is the new one.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="toRevision is immutable"
	// +optional
	ToRevision int64 `json:"toRevision,omitempty"`

	// ImagesOnly takes only the images from the template that undoOf or toRevision names.
	// +optional
	ImagesOnly bool `json:"imagesOnly,omitempty"`

	// Restart replaces every pod of a workload, with the same images.
	// +optional
	Restart bool `json:"restart,omitempty"`

	// RetryOf names the Rollout that left a rejected template in the workload. That template is tried again.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="retryOf is immutable"
	// +optional
	RetryOf string `json:"retryOf,omitempty"`

	// TemplateChange identifies the intercepted change that this rollout carries out. Only Tidegate sets it.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]+$`
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="templateChange is immutable"
	// +optional
	TemplateChange string `json:"templateChange,omitempty"`

	// Group names the RolloutGroup that this rollout is a member of, and is steered through. Only Tidegate sets it.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="group is immutable"
	// +optional
	Group string `json:"group,omitempty"`

	// Supersede takes a workload over from its live rollout, if it has one.
	// +optional
	Supersede bool `json:"supersede,omitempty"`

	// Reason says why the rollout was created. The history keeps the one that it was created with.
	// +kubebuilder:validation:MaxLength=500
	// +optional
	Reason string `json:"reason,omitempty"`

	// Labels tie the rollout to things elsewhere, such as a commit or a ticket.
	// +kubebuilder:validation:MaxProperties=16
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="labels is immutable"
	// +optional
	Labels map[string]LabelValue `json:"labels,omitempty"`

	// Override lets an admin of a policy's namespace create the rollout against its rules. It needs a reason.
	// +optional
	Override bool `json:"override,omitempty"`

	// Verified is set by Tidegate.
	// +optional
	Verified *Verified `json:"verified,omitempty"`

	// Before 1.34, kube-apiserver ignores the maxLength of an int-or-string when it estimates a rule's cost.
	// For one in a list, it refuses a CRD that uses matches(), replace() or even `type(self) == int`. So these
	// rules order percentages by their length and then as text, and the rule of Batch.Replicas lists them all.

	// Batches are cumulative and end at "100%". Those that have not started can be changed.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:XValidation:rule="size(self) == 0 || string(self[size(self) - 1].replicas) == '100%'",message="the last batch must be \"100%\""
	// +kubebuilder:validation:XValidation:rule="self.map(b, type(b.replicas) == int, int(b.replicas)).isSorted()",message="batches are cumulative: a count cannot be lower than an earlier one"
	// +kubebuilder:validation:XValidation:rule="self.map(b, type(b.replicas) == string, size(b.replicas)).isSorted() && [2, 3].all(n, self.map(b, type(b.replicas) == string && size(b.replicas) == n, b.replicas).isSorted())",message="batches are cumulative: a percentage cannot be lower than an earlier one"
	// +kubebuilder:validation:XValidation:rule="self.map(b, has(b.weight), b.weight).isSorted()",message="a weight cannot be lower than an earlier one"
	// +kubebuilder:validation:XValidation:rule="size(self) == 0 || !has(self[size(self) - 1].weight) || self[size(self) - 1].weight == 100",message="the last batch's weight must be 100, or left out"
	// +listType=atomic
	Batches []Batch `json:"batches"`

	// Traffic has the batches shift requests too, through a Gateway API route.
	// +optional
	Traffic *Traffic `json:"traffic,omitempty"`

	// MaxSurge is how many pods may exist above the target's size. It defaults to the target's own.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:MaxLength=4
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 0 && self <= 1000000 : self.matches('^(100|[1-9]?[0-9])%$')",message="must be a count from 0 to 1000000, or a percentage from 0% to 100%"
	// +optional
	MaxSurge *intstr.IntOrString `json:"maxSurge,omitempty"`

	// MaxUnavailable is how far ready pods may fall below the target's size. It defaults to the target's own.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:MaxLength=4
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 0 && self <= 1000000 : self.matches('^(100|[1-9]?[0-9])%$')",message="must be a count from 0 to 1000000, or a percentage from 0% to 100%"
	// +optional
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`

	// ProgressDeadlineSeconds is how long a batch or a rollback may go without progress.
	// +kubebuilder:default=600
	// +kubebuilder:validation:Minimum=1
	// +optional
	ProgressDeadlineSeconds int32 `json:"progressDeadlineSeconds,omitempty"`

	// OnFailure is what follows a missed deadline or a failed check.
	// +kubebuilder:default=Pause
	// +optional
	OnFailure FailurePolicy `json:"onFailure,omitempty"`

	// Prewarm starts the next batch's pods as standby pods while a batch bakes or waits for approval.
	// +optional
	Prewarm bool `json:"prewarm,omitempty"`

	// KeepWarm is how many standby pods of the previous template wait for an abort.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000
	// +optional
	KeepWarm int32 `json:"keepWarm,omitempty"`

	// Commands steer the rollout, in order. The list can only be appended to.
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:XValidation:rule="size(self) >= size(oldSelf) && [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15].all(a, a * 16 >= size(oldSelf) || [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15].all(b, a * 16 + b >= size(oldSelf) || self[a * 16 + b] == oldSelf[a * 16 + b]))",message="commands can only be appended to"
	// +kubebuilder:validation:XValidation:rule="size(self) < 256 || self[255].action == 'abort'",message="commands is full; only an abort still fits"
	// +listType=atomic
	// +optional
	Commands []Command `json:"commands,omitempty"`
}

// LabelValue is the value of one of a rollout's labels.
//
// +kubebuilder:validation:MaxLength=256
type LabelValue string

// TargetKind is a kind of object that a Rollout can drive.
//
// +kubebuilder:validation:Enum=Deployment;StatefulSet;SidecarSet;Placement;DaemonSet;CloneSet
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

// Target names what a Rollout drives.
type Target struct {
	Kind TargetKind `json:"kind"`
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Name string `json:"name"`
}

// String returns the target as people write it, such as "Deployment web".
func (t Target) String() string { return string(t.Kind) + " " + t.Name }

// Digest identifies the target in a form that fits a label.
func (t Target) Digest() string {
	text, _ := json.Marshal(t) // Strings always marshal.
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:16])
}

// FailurePolicy is what a rollout does when a batch fails.
//
// +kubebuilder:validation:Enum=Pause;Rollback
type FailurePolicy string

// The failure policies.
const (
	OnFailurePause    FailurePolicy = "Pause"
	OnFailureRollback FailurePolicy = "Rollback"
)

// Batch is one step of a rollout and the gates that follow it: the bake with its checks, then approval.
type Batch struct {
	// Replicas is how many pods run the new template once this batch is done: a count or a percentage.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:MaxLength=4
	// +kubebuilder:validation:XValidation:rule="type(self) in [int] ? self >= 1 && self <= 1000000 : self in ['1%', '2%', '3%', '4%', '5%', '6%', '7%', '8%', '9%', '10%', '11%', '12%', '13%', '14%', '15%', '16%', '17%', '18%', '19%', '20%', '21%', '22%', '23%', '24%', '25%', '26%', '27%', '28%', '29%', '30%', '31%', '32%', '33%', '34%', '35%', '36%', '37%', '38%', '39%', '40%', '41%', '42%', '43%', '44%', '45%', '46%', '47%', '48%', '49%', '50%', '51%', '52%', '53%', '54%', '55%', '56%', '57%', '58%', '59%', '60%', '61%', '62%', '63%', '64%', '65%', '66%', '67%', '68%', '69%', '70%', '71%', '72%', '73%', '74%', '75%', '76%', '77%', '78%', '79%', '80%', '81%', '82%', '83%', '84%', '85%', '86%', '87%', '88%', '89%', '90%', '91%', '92%', '93%', '94%', '95%', '96%', '97%', '98%', '99%', '100%']",message="must be a count from 1 to 1000000, or a percentage from 1% to 100%"
	Replicas intstr.IntOrString `json:"replicas"`

	// NodeSelector picks the nodes that go first, by their labels. It is only for a DaemonSet.
	// +kubebuilder:validation:MinProperties=1
	// +kubebuilder:validation:MaxProperties=16
	// +optional
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`

	// Weight is the percentage of requests for the new revision. Left out, it follows the share of pods.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	// +optional
	Weight *int32 `json:"weight,omitempty"`

	// Match sends the requests that any item picks to the new revision during this batch, whatever the weight.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=4
	// +listType=atomic
	// +optional
	Match []RequestMatch `json:"match,omitempty"`

	// Pause waits for a resume after this batch.
	// +kubebuilder:default=false
	// +optional
	Pause bool `json:"pause,omitempty"`

	// BakeSeconds is how long the batch must stay healthy.
	// +kubebuilder:default=0
	// +kubebuilder:validation:Minimum=0
	// +optional
	BakeSeconds int32 `json:"bakeSeconds,omitempty"`

	// Checks run while the batch bakes, and each must pass when the bake is over.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=8
	// +listType=map
	// +listMapKey=name
	// +optional
	Checks []Check `json:"checks,omitempty"`
}

// Check asks something outside the cluster whether a batch is healthy.
//
// +kubebuilder:validation:XValidation:rule="has(self.http) != has(self.prometheus)",message="set exactly one of http and prometheus"
type Check struct {
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`

	// +optional
	HTTP *HTTPCheck `json:"http,omitempty"`
	// +optional
	Prometheus *PrometheusCheck `json:"prometheus,omitempty"`

	// IntervalSeconds is the time between two runs.
	// +kubebuilder:default=10
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=3600
	// +optional
	IntervalSeconds int32 `json:"intervalSeconds,omitempty"`

	// TimeoutSeconds bounds one run. A run that times out has failed.
	// +kubebuilder:default=10
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=300
	// +optional
	TimeoutSeconds int32 `json:"timeoutSeconds,omitempty"`

	// FailureThreshold is how many failed runs in one bake fail the batch.
	// +kubebuilder:default=3
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000
	// +optional
	FailureThreshold int32 `json:"failureThreshold,omitempty"`
}

// HTTPCheck posts a signed description of the batch to a URL that the server's operator allows.
type HTTPCheck struct {
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:Pattern=`^https?://`
	URL string `json:"url"`
}

// PrometheusCheck passes when every sample of an instant query lies within its bounds.
//
// +kubebuilder:validation:XValidation:rule="has(self.min) || has(self.max)",message="set min, max or both"
type PrometheusCheck struct {
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=4096
	Query string `json:"query"`
	// +optional
	Min *float64 `json:"min,omitempty"`
	// +optional
	Max *float64 `json:"max,omitempty"`
}

// Action is what a command asks for.
//
// +kubebuilder:validation:Enum=pause;resume;promote;retry;abort
type Action string

// The actions.
const (
	ActionPause   Action = "pause"
	ActionResume  Action = "resume"
	ActionPromote Action = "promote"
	ActionRetry   Action = "retry"
	ActionAbort   Action = "abort"
)

// Command is one instruction to a live rollout.
//
// +kubebuilder:validation:XValidation:rule="!has(self.batch) || self.action == 'resume'",message="only resume takes a batch"
type Command struct {
	Action Action `json:"action"`
	// Actor is who gave the command. Under rules, the webhook sets it to the Kubernetes user.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Actor string `json:"actor,omitempty"`
	// +optional
	At *metav1.Time `json:"at,omitempty"`
	// Batch makes a resume approve this batch's gate and no other.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Batch *int32 `json:"batch,omitempty"`
	// +kubebuilder:validation:MaxLength=500
	// +optional
	Reason string `json:"reason,omitempty"`
	// Override lets an admin of a policy's namespace give the command against its rules. It needs a reason.
	// +optional
	Override bool `json:"override,omitempty"`
	// Verified is set by Tidegate.
	// +optional
	Verified *Verified `json:"verified,omitempty"`
}

package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Limits of a group.
const (
	MaxMembers = 50
	// MaxMemberNameLength keeps a status with 100 batches of 50 members within what Kubernetes stores.
	MaxMemberNameLength = 40
)

// KindRolloutGroup stands in a Target where a message, a check or a notification is about a whole group. No rollout
// can have it as its target.
const KindRolloutGroup TargetKind = "RolloutGroup"

// LabelGroup has the UID of a member's RolloutGroup.
const LabelGroup = "tidegate.dev/group"

// The reasons that only a group or its members have.
const (
	// ReasonWaitingForGroup is that of a member with nothing to do until other members have moved.
	ReasonWaitingForGroup = "WaitingForGroup"
	// ReasonGroupNotFound is that of a member whose group is gone, or does not list it.
	ReasonGroupNotFound = "GroupNotFound"
)

// RolloutGroup moves several targets to new revisions in one release: all of them, or none.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=trg,categories=tidegate
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=".status.phase"
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=".status.reason"
// +kubebuilder:printcolumn:name="Batch",type=integer,JSONPath=".status.currentBatch"
// +kubebuilder:printcolumn:name="Updated",type=integer,JSONPath=".status.updatedReplicas"
// +kubebuilder:printcolumn:name="Size",type=integer,JSONPath=".status.replicas"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=".status.message",priority=1
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.status) || !has(oldSelf.status.batches) || oldSelf.status.batches.all(r, r.state == 'Pending' || r.index >= size(oldSelf.spec.batches) || (r.index < size(self.spec.batches) && self.spec.batches[r.index] == oldSelf.spec.batches[r.index]))",messageExpression="'spec.batches[0] to spec.batches[%d] have started and cannot be changed or removed; edit only the batches after them'.format([size(oldSelf.status.batches.filter(r, r.state != 'Pending')) - 1])",fieldPath=".spec.batches"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.status) || !has(oldSelf.status.outcome) || ((has(self.spec.commands) ? size(self.spec.commands) : 0) == (has(oldSelf.spec.commands) ? size(oldSelf.spec.commands) : 0) && self.spec.batches == oldSelf.spec.batches)",message="the group has ended and takes no more commands or batches; start a new one"
type RolloutGroup struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec RolloutGroupSpec `json:"spec"`
	// The default keeps kstatus from reading a group that no controller has seen as finished.
	// +kubebuilder:default={observedGeneration: 0, phase: "Pending"}
	// +structType=atomic
	// +optional
	Status RolloutGroupStatus `json:"status,omitzero"`
}

// RolloutGroupList is a list of RolloutGroups.
//
// +kubebuilder:object:root=true
type RolloutGroupList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []RolloutGroup `json:"items"`
}

// RolloutGroupSpec says what changes in each member, and in which batches.
//
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.commands) || has(self.commands)",message="commands can only be appended to"
// +kubebuilder:validation:XValidation:rule="has(self.undoOf) == has(oldSelf.undoOf)",message="undoOf is immutable"
// +kubebuilder:validation:XValidation:rule="self.batches.all(b, size(self.members.filter(m, m.name in b.members)) == size(b.members))",message="a batch names something that is no member",fieldPath=".batches"
// +kubebuilder:validation:XValidation:rule="self.members.all(m, self.batches.exists(b, m.name in b.members && b.members[m.name] in ['100%']))",message="the batches must bring every member to \"100%\"",fieldPath=".batches"
type RolloutGroupSpec struct {
	// Members are the targets, each with its change. They are all in the group's namespace.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=50
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="members is immutable; abort this group and start another"
	// +kubebuilder:validation:XValidation:rule="self.all(a, self.exists_one(b, b.name == a.name))",message="two members have the same name"
	// +kubebuilder:validation:XValidation:rule="self.all(a, self.exists_one(b, b.target == a.target))",message="two members have the same target"
	// +listType=atomic
	Members []GroupMember `json:"members"`

	// Batches are cumulative, and bring every member to "100%". Those that have not started can be changed.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	Batches []GroupBatch `json:"batches"`

	// UndoOf names the finished group that this one takes back. Each member says what that means for it.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="undoOf is immutable"
	// +optional
	UndoOf string `json:"undoOf,omitempty"`

	// Reason says why the group was created. The history keeps the one that it was created with.
	// +kubebuilder:validation:MaxLength=500
	// +optional
	Reason string `json:"reason,omitempty"`

	// Labels tie the group to things elsewhere, such as a commit or a ticket.
	// +kubebuilder:validation:MaxProperties=16
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="labels is immutable"
	// +optional
	Labels map[string]LabelValue `json:"labels,omitempty"`

	// Override lets an admin of a policy's namespace create the group against its rules. It needs a reason.
	// +optional
	Override bool `json:"override,omitempty"`

	// Verified is set by Tidegate.
	// +optional
	Verified *Verified `json:"verified,omitempty"`

	// ProgressDeadlineSeconds is how long a batch, or a member's rollback, may go without progress.
	// +kubebuilder:default=600
	// +kubebuilder:validation:Minimum=1
	// +optional
	ProgressDeadlineSeconds int32 `json:"progressDeadlineSeconds,omitempty"`

	// OnFailure is what follows a missed deadline or a failed check.
	// +kubebuilder:default=Pause
	// +optional
	OnFailure FailurePolicy `json:"onFailure,omitempty"`

	// Commands steer the group, in order. The list can only be appended to.
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:XValidation:rule="size(self) >= size(oldSelf) && [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15].all(a, a * 16 >= size(oldSelf) || [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15].all(b, a * 16 + b >= size(oldSelf) || self[a * 16 + b] == oldSelf[a * 16 + b]))",message="commands can only be appended to"
	// +kubebuilder:validation:XValidation:rule="size(self) < 256 || self[255].action == 'abort'",message="commands is full; only an abort still fits"
	// +listType=atomic
	// +optional
	Commands []Command `json:"commands,omitempty"`
}

// GroupMember is one target of a group, and its change. The fields mean what they do in a Rollout.
//
// +kubebuilder:validation:XValidation:rule="[has(self.images) || has(self.patch), has(self.undoOf), has(self.toRevision), has(self.restart) && self.restart].filter(given, given).size() == 1",message="set images, patch or both, or else one of restart, toRevision and undoOf"
type GroupMember struct {
	// Name is what the batches call the member.
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`

	Target Target `json:"target"`

	// +kubebuilder:validation:MinProperties=1
	// +kubebuilder:validation:MaxProperties=64
	// +optional
	Images map[string]string `json:"images,omitempty"`

	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	Patch *runtime.RawExtension `json:"patch,omitempty"`

	// +optional
	Restart bool `json:"restart,omitempty"`

	// +kubebuilder:validation:Minimum=1
	// +optional
	ToRevision int64 `json:"toRevision,omitempty"`

	// UndoOf names a finished Rollout of the same target.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +optional
	UndoOf string `json:"undoOf,omitempty"`

	// +optional
	ImagesOnly bool `json:"imagesOnly,omitempty"`

	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:MaxLength=4
	// +optional
	MaxSurge *intstr.IntOrString `json:"maxSurge,omitempty"`

	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:MaxLength=4
	// +optional
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
}

// GroupBatch is one step of a group and the gates that follow it: the bake with its checks, then approval.
type GroupBatch struct {
	// Members says, by name, how many of a member's pods run the new template once this batch is done: a count or a
	// percentage. A member that it leaves out stays where it is.
	// +kubebuilder:validation:MinProperties=1
	// +kubebuilder:validation:MaxProperties=50
	// +kubebuilder:validation:XValidation:rule="self.all(name, type(self[name]) in [int] ? self[name] >= 1 && self[name] <= 1000000 : self[name] in ['1%', '2%', '3%', '4%', '5%', '6%', '7%', '8%', '9%', '10%', '11%', '12%', '13%', '14%', '15%', '16%', '17%', '18%', '19%', '20%', '21%', '22%', '23%', '24%', '25%', '26%', '27%', '28%', '29%', '30%', '31%', '32%', '33%', '34%', '35%', '36%', '37%', '38%', '39%', '40%', '41%', '42%', '43%', '44%', '45%', '46%', '47%', '48%', '49%', '50%', '51%', '52%', '53%', '54%', '55%', '56%', '57%', '58%', '59%', '60%', '61%', '62%', '63%', '64%', '65%', '66%', '67%', '68%', '69%', '70%', '71%', '72%', '73%', '74%', '75%', '76%', '77%', '78%', '79%', '80%', '81%', '82%', '83%', '84%', '85%', '86%', '87%', '88%', '89%', '90%', '91%', '92%', '93%', '94%', '95%', '96%', '97%', '98%', '99%', '100%'])",message="each must be a count from 1 to 1000000, or a percentage from 1% to 100%"
	Members map[string]intstr.IntOrString `json:"members"`

	// NodeSelector picks the nodes that go first, for each DaemonSet that this batch moves.
	// +kubebuilder:validation:MinProperties=1
	// +kubebuilder:validation:MaxProperties=16
	// +optional
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`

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

// RolloutGroupStatus is that of a Rollout, with the members' counts added up. Where that has a batch's replicas, this
// has its members, written as in api=1,worker=50%. It has no claim: each member's Rollout has its own.
type RolloutGroupStatus struct {
	RolloutStatus `json:",inline"`

	// Members are in the order of the spec.
	// +kubebuilder:validation:MaxItems=50
	// +listType=atomic
	// +optional
	Members []MemberStatus `json:"members,omitempty"`

	// ReturnFrom is set in a rollback. The members that started in this batch or a later one return now, or have.
	// +optional
	ReturnFrom *int32 `json:"returnFrom,omitempty"`
}

// MemberStatus is a group's record of one member. The member's Rollout has the rest.
type MemberStatus struct {
	Name string `json:"name"`

	// Rollout is the name of the member's Rollout. That is made once every target has been found fit.
	Rollout string `json:"rollout"`

	// SizesAtStart has the target's size at the start of each of the member's batches that has started.
	// +listType=atomic
	// +optional
	SizesAtStart []int32 `json:"sizesAtStart,omitempty"`

	// AtFault is true for a member that the group's failure, or its rollback, is due to.
	// +optional
	AtFault bool `json:"atFault,omitempty"`
}

package store

import "time"

// RolloutGroup is a release of several targets as every viewer may see it. It never holds a patch or an env value.
type RolloutGroup struct {
	Namespace       string `json:"namespace" doc:"The namespace of the group and its targets."`
	Name            string `json:"name" doc:"The group's name."`
	UID             string `json:"uid" doc:"Tells this group from an earlier one of the same name."`
	ResourceVersion string `json:"resourceVersion" doc:"The version of the RolloutGroup object in Kubernetes."`
	Generation      int64  `json:"generation" doc:"Grows with every command and resize."`
	// Deleted is set only on the last view that a subscription sends.
	Deleted bool `json:"-"`
	Staleness
	Repeated bool `json:"repeated" doc:"True only in the reply to a create or an undo that started nothing, because the same request had made this group before."`

	CreationReason string            `json:"creationReason" doc:"The reason that its creator gave. It may be empty."`
	Labels         map[string]string `json:"labels" doc:"What ties it to things elsewhere, such as a commit or a ticket."`
	Rules          []AppliedRules    `json:"rules" nullable:"false" doc:"The rules of each policy that has selected one of its targets while it was live."`
	Freeze         *ActiveFreeze     `json:"freeze,omitempty" doc:"Present while its next batch waits for the end of a freeze."`

	Members                 []GroupMember `json:"members" nullable:"false" doc:"The targets, each with its change and its progress."`
	BeyondImages            bool          `json:"beyondImages" doc:"Whether it changes more than a workload's images. Then only an admin may steer it, except to stop a workload's."`
	UndoOf                  string        `json:"undoOf,omitempty" doc:"The group that this one undoes."`
	ProgressDeadlineSeconds int32         `json:"progressDeadlineSeconds" doc:"How long a batch, or a member's rollback, may go without progress."`
	OnFailure               FailurePolicy `json:"onFailure" enum:"Pause,Rollback" doc:"What follows a missed deadline or a failed check."`

	Phase                Phase  `json:"phase" enum:"Pending,Rolling,Paused,Succeeded,RollingBack,RolledBack,Failed" doc:"Where the group stands."`
	Reason               string `json:"reason" doc:"Why it is in that phase, as one word for programs."`
	Message              string `json:"message" doc:"Why it is in that phase, for people."`
	Cause                string `json:"cause" doc:"The most telling cause that the message names, as for a rollout. It is empty if it names none."`
	Remarks              string `json:"remarks" doc:"The end of a live group's message, which says what is in the way. It may be empty."`
	CurrentBatch         int32  `json:"currentBatch" doc:"The index of the last batch that started."`
	Replicas             int32  `json:"replicas" doc:"The sum of the members' sizes."`
	UpdatedReplicas      int32  `json:"updatedReplicas" doc:"How many of their pods run a new template."`
	UpdatedReadyReplicas int32  `json:"updatedReadyReplicas" doc:"How many of those are ready."`
	ObservedSpecHash     string `json:"observedSpecHash" doc:"Identifies the plan that batches describes."`
	Promoted             bool   `json:"promoted" doc:"Whether the remaining gates are skipped."`

	ReadyReplicas   *int32       `json:"readyReplicas,omitempty" doc:"How many of the members' pods are ready, on any template. It is absent unless that is known of every member."`
	FailingReplicas int32        `json:"failingReplicas" doc:"How many of the members' pods are failing now."`
	Failing         []FailingPod `json:"failing" nullable:"false" doc:"The first 10 of those."`
	Blocked         string       `json:"blocked" doc:"Why pods cannot be created or a target cannot be written. It is empty if nothing is in the way."`

	Batches    []GroupBatch   `json:"batches" nullable:"false" doc:"The plan, with each batch's progress."`
	History    []HistoryEntry `json:"history" nullable:"false" doc:"Who did what, oldest first."`
	Conditions []Condition    `json:"conditions" nullable:"false" doc:"The group's Kubernetes conditions."`

	CreatedAt  time.Time  `json:"createdAt" doc:"When the group was created."`
	StartedAt  *time.Time `json:"startedAt,omitempty" doc:"When it had taken hold of all its targets."`
	FinishedAt *time.Time `json:"finishedAt,omitempty" doc:"When it ended."`
}

// GroupMember is one target of a group. The view of its rollout has more.
type GroupMember struct {
	Name    string `json:"name" doc:"What the group's batches call it."`
	Rollout string `json:"rollout,omitempty" doc:"The name of its rollout. It is absent until every target has been found fit."`
	// Changes is the one list that may be nil.
	Changes []FieldChange `json:"changes,omitzero" required:"false" nullable:"false" doc:"Only in the reply to a dry run that would make a group: every field of the stable template that it would change."`

	Target         Target            `json:"target" doc:"What it changes."`
	Images         map[string]string `json:"images" doc:"The images that it moves to, by container name."`
	PreviousImages map[string]string `json:"previousImages" doc:"The images that those containers had before, by container name."`
	HasPatch       bool              `json:"hasPatch" doc:"Whether it patches the pod template. The patch itself is never shown."`
	UndoOf         string            `json:"undoOf,omitempty" doc:"The rollout that it undoes."`
	ToRevision     *int64            `json:"toRevision,omitempty" doc:"The number that the revision that it moves to had when the group was created."`
	ImagesOnly     bool              `json:"imagesOnly" doc:"Whether it takes only the images of the template that undoOf or toRevision names."`
	Restart        bool              `json:"restart" doc:"Whether it replaces every pod with the same images."`
	MaxSurge       *IntOrPercent     `json:"maxSurge,omitempty" doc:"How many pods may exist above the target's size. If absent, the target's own setting holds."`
	MaxUnavailable *IntOrPercent     `json:"maxUnavailable,omitempty" doc:"How far ready pods may fall below the target's size. If absent, the target's own setting holds."`

	Phase                Phase  `json:"phase" enum:"Pending,Rolling,Paused,Succeeded,RollingBack,RolledBack,Failed" doc:"Where its rollout stands. Without one, it is Pending until the group has ended, and then the group's."`
	Reason               string `json:"reason" doc:"Why it is in that phase, as one word for programs."`
	AtFault              bool   `json:"atFault" doc:"Whether the group's failure, or its rollback, is due to this member."`
	Replicas             int32  `json:"replicas" doc:"The target's size. For a placement, this and the other counts are of clusters."`
	UpdatedReplicas      int32  `json:"updatedReplicas" doc:"How many pods run the new template."`
	UpdatedReadyReplicas int32  `json:"updatedReadyReplicas" doc:"How many of those are ready."`
	ReadyReplicas        *int32 `json:"readyReplicas,omitempty" doc:"How many of the target's pods are ready, on any template. It is absent where that is not known."`
	FailingReplicas      int32  `json:"failingReplicas" doc:"How many of the target's pods are failing now."`
}

// GroupBatch is one step of a group: what was asked for, and how far it is.
type GroupBatch struct {
	Index            int32                   `json:"index" doc:"The batch's place in the plan, from 0."`
	Members          map[string]IntOrPercent `json:"members" doc:"By member, how many pods run the new template once this batch is done. One that is left out stays where it is."`
	NodeSelector     map[string]string       `json:"nodeSelector,omitempty" doc:"The labels of the nodes that go first, for each DaemonSet that this batch moves."`
	TargetReplicas   int32                   `json:"targetReplicas" doc:"How many pods of all members then run a new template."`
	State            BatchState              `json:"state" enum:"Pending,Running,Waiting,Succeeded,Failed" doc:"Where the batch stands."`
	Gate             Gate                    `json:"gate,omitempty" enum:"Bake,Approval" doc:"What a waiting batch waits for."`
	Pause            bool                    `json:"pause" doc:"Whether the group waits for approval after this batch."`
	BakeSeconds      int32                   `json:"bakeSeconds" doc:"How long the batch must stay healthy."`
	Checks           []Check                 `json:"checks" nullable:"false" doc:"The checks that run while the batch bakes."`
	Approvals        []Approval              `json:"approvals" nullable:"false" doc:"The resumes that have counted towards opening its gate, oldest first."`
	ApprovalsNeeded  int32                   `json:"approvalsNeeded" doc:"While it waits for approval, how many more it needs at least. Otherwise 0."`
	AwaitedApprovers []Approvers             `json:"awaitedApprovers,omitempty" doc:"While it waits for approval, the rules approvers that are not met yet."`
	StartedAt        *time.Time              `json:"startedAt,omitempty" doc:"When the batch started."`
	FinishedAt       *time.Time              `json:"finishedAt,omitempty" doc:"When it succeeded or failed."`
	BakeEndsAt       *time.Time              `json:"bakeEndsAt,omitempty" doc:"When its bake ends. It is absent until the bake begins."`
}

// Version returns what a write may name as its precondition.
func (g *RolloutGroup) Version() string { return g.ResourceVersion }

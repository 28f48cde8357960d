package store

import "time"

// Revision is one of the pod templates that Kubernetes keeps for a workload.
type Revision struct {
	Revision      int64             `json:"revision" doc:"Its number, which toRevision takes. Kubernetes gives a template a new one when the workload returns to it."`
	Hash          string            `json:"hash" doc:"The value of its pods' revision label, which a pod's revision and a rollout's stableRevision have too."`
	Images        map[string]string `json:"images" doc:"Its images, by container name."`
	Replicas      int32             `json:"replicas" doc:"How many pods run it, apart from those that are being deleted."`
	ReadyReplicas int32             `json:"readyReplicas" doc:"How many of those are ready."`
	Stable        bool              `json:"stable" doc:"Whether it is the last revision that was complete, to which an abort returns."`
	Rejected      bool              `json:"rejected" doc:"Whether it is the rejected template that the workload's spec still has."`
	Rollout       string            `json:"rollout,omitempty" doc:"The latest rollout that moved the workload to it, for as long as that is kept."`
	CreatedAt     time.Time         `json:"createdAt" doc:"When the workload first had it."`
}

// FieldAction is what happens to a field.
type FieldAction string

// The things that can happen to a field.
const (
	FieldAdded   FieldAction = "Added"
	FieldChanged FieldAction = "Changed"
	FieldRemoved FieldAction = "Removed"
)

// FieldChange is one field that a rollout would change.
type FieldChange struct {
	Path   string      `json:"path" doc:"Where the field is in the workload, such as spec.template.spec.containers[app].image. For another kind of target it is images[KEY]."`
	Action FieldAction `json:"action" enum:"Added,Changed,Removed" doc:"What happens to it."`
	From   *string     `json:"from,omitempty" doc:"Its stable value, as text. It is absent for a field that is added, and unless you are an admin."`
	To     *string     `json:"to,omitempty" doc:"Its new value, as text. It is absent for a field that is removed, and unless you are an admin."`
}

package store

import "time"

// Role is a set of rights in a namespace.
type Role string

// Viewer is the caller, as the server sees them.
type Viewer struct {
	Subject   string    `json:"subject" doc:"Your name in histories and in the audit log."`
	Grants    []Grant   `json:"grants" nullable:"false" doc:"Your roles, in order of namespace."`
	ExpiresAt time.Time `json:"expiresAt" doc:"When your token expires."`
	Groups    []string  `json:"groups" nullable:"false" doc:"Your groups, which a policy's approvers are matched against."`
	TokenID   string    `json:"tokenId" doc:"The ID by which your token can be withdrawn."`
}

// Grant is a role in one namespace.
type Grant struct {
	Namespace string `json:"namespace" doc:"The namespace, or * for all."`
	Role      Role   `json:"role" enum:"viewer,operator,admin" doc:"What you may do there."`
}

// Namespace is one that the caller may see.
type Namespace struct {
	Name string `json:"name" doc:"The namespace's name."`
	Role Role   `json:"role" enum:"viewer,operator,admin" doc:"What you may do there."`
}

// Workload is an object with a pod template, such as a Deployment, with what a form needs to start its rollout.
type Workload struct {
	Namespace     string      `json:"namespace" doc:"The workload's namespace."`
	Kind          TargetKind  `json:"kind" enum:"Deployment,StatefulSet,DaemonSet,CloneSet" doc:"Its kind."`
	Name          string      `json:"name" doc:"Its name."`
	Replicas      int32       `json:"replicas" doc:"Its size."`
	ReadyReplicas int32       `json:"readyReplicas" doc:"How many of its pods are ready."`
	Containers    []Container `json:"containers" nullable:"false" doc:"The containers of its template, init containers last. While that is rejected, those of the stable one, which its pods run."`
	Rollout       string      `json:"rollout,omitempty" doc:"The live rollout that holds it."`
	StandbyPool   string      `json:"standbyPool,omitempty" doc:"The pool that serves it."`

	Policy          string `json:"policy,omitempty" doc:"The rollout policy whose plan applies to it."`
	PolicyNamespace string `json:"policyNamespace,omitempty" doc:"That policy's namespace, which for a platform-wide one is Tidegate's own."`

	RejectedRevision   *int64      `json:"rejectedRevision,omitempty" doc:"Present while its spec has a template that was rolled back, and that starts no pod: that revision's number, or 0 if Kubernetes never gave it one."`
	RejectedBy         string      `json:"rejectedBy,omitempty" doc:"The ended rollout that left that template. A retry of it tries the template again."`
	RejectedContainers []Container `json:"rejectedContainers,omitempty" nullable:"false" doc:"The containers of that template."`
}

// Container is one of a workload's.
type Container struct {
	Name  string `json:"name" doc:"The container's name."`
	Image string `json:"image" doc:"Its image in the template."`
	Init  bool   `json:"init" doc:"Whether it is an init container."`
}

// RolloutObstacle is what keeps the caller from starting a rollout of a workload.
type RolloutObstacle struct {
	Reason  ObstacleReason
	Message string
	// Freeze is set for the reason Frozen.
	Freeze *ActiveFreeze
}

// ObstacleReason says why a rollout cannot start.
type ObstacleReason string

// The reasons, in the order in which they are looked for.
const (
	ObstacleForbidden   ObstacleReason = "Forbidden"
	ObstacleBusy        ObstacleReason = "Busy"
	ObstacleUnsupported ObstacleReason = "Unsupported"
	ObstacleFrozen      ObstacleReason = "Frozen"
)

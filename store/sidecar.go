package store

import "time"

// SidecarState says whether a pod's sidecars are being replaced.
type SidecarState string

// The states of a pod's sidecars.
const (
	SidecarNormal   SidecarState = "Normal"
	SidecarUpdating SidecarState = "Updating"
)

// SidecarManager is the controller that injected a sidecar.
type SidecarManager string

// The managers.
const (
	ManagerTidegate   SidecarManager = "Tidegate"
	ManagerOpenKruise SidecarManager = "OpenKruise"
)

// SidecarKind is how a set's container runs.
type SidecarKind string

// The kinds of container in a set.
const (
	SidecarPlain  SidecarKind = "Container"
	SidecarNative SidecarKind = "Native"
	SidecarInit   SidecarKind = "Init"
)

// SidecarSet is a set as every viewer may see it. It never holds an env value.
type SidecarSet struct {
	Namespace       string `json:"namespace" doc:"The set's own namespace."`
	Name            string `json:"name" doc:"The set's name."`
	UID             string `json:"uid" doc:"Tells this set from an earlier one of the same name."`
	ResourceVersion string `json:"resourceVersion" doc:"The version of the SidecarSet object in Kubernetes."`
	Generation      int64  `json:"generation" doc:"Grows with every change of the spec."`
	// Deleted is set only on the last view that a subscription sends.
	Deleted bool `json:"-"`
	Staleness

	PlatformWide   bool           `json:"platformWide" doc:"Whether the set applies to namespaces other than its own."`
	Scope          string         `json:"scope,omitempty" doc:"For a platform-wide set that is read through a tenant's namespace, that namespace. The counts then cover only its pods."`
	Selector       string         `json:"selector" doc:"The selector of its pods, as kubectl writes one."`
	Containers     []Sidecar      `json:"containers" nullable:"false" doc:"The containers of the newest revision, init containers first."`
	UpdateStrategy UpdateStrategy `json:"updateStrategy" doc:"How fast pods are upgraded."`
	Revision       string         `json:"revision" doc:"The hash of the newest revision."`
	Rollout        string         `json:"rollout,omitempty" doc:"The live rollout that holds the set."`

	MatchedPods       int32 `json:"matchedPods" doc:"How many running or starting pods the set selects."`
	UpdatedPods       int32 `json:"updatedPods" doc:"How many of them are Normal on the newest revision."`
	UpdatingPods      int32 `json:"updatingPods" doc:"How many are Updating."`
	NotInjectedPods   int32 `json:"notInjectedPods" doc:"How many never got the sidecars."`
	NeedsRecreatePods int32 `json:"needsRecreatePods" doc:"How many cannot get the newest revision in place."`
	UnhealthyPods     int32 `json:"unhealthyPods" doc:"How many have a sidecar that is not ready, on any revision."`

	Reason    string    `json:"reason" doc:"How the set stands, as one word for programs."`
	Message   string    `json:"message" doc:"How it stands, for people."`
	CreatedAt time.Time `json:"createdAt" doc:"When the set was created."`
}

// Sidecar is one container of a set.
type Sidecar struct {
	Name  string      `json:"name" doc:"The container's name."`
	Image string      `json:"image" doc:"Its image."`
	Kind  SidecarKind `json:"kind" enum:"Container,Native,Init" doc:"How it runs."`
}

// UpdateStrategy paces a set's upgrades.
type UpdateStrategy struct {
	MaxUnavailable IntOrPercent `json:"maxUnavailable" doc:"How many of the set's pods, and of each workload's, may be unavailable."`
	Paused         bool         `json:"paused" doc:"Whether upgrades are stopped."`
	DrainSeconds   int32        `json:"drainSeconds" doc:"How long a pod is out of service before its sidecars are replaced. With 0 it is not taken out."`
}

// PodSidecar is one pod's standing in one set.
type PodSidecar struct {
	Namespace    string            `json:"namespace" doc:"The pod's namespace."`
	Pod          string            `json:"pod" doc:"The pod's name."`
	SidecarSet   string            `json:"sidecarSet" doc:"The set's name."`
	PlatformWide bool              `json:"platformWide" doc:"Whether the set is not one of the pod's own namespace."`
	Manager      SidecarManager    `json:"manager" enum:"Tidegate,OpenKruise" doc:"The controller that the set belongs to."`
	State        SidecarState      `json:"state" enum:"Updating,Normal" doc:"Updating from the write that changes an image until the new container is ready."`
	UpToDate     bool              `json:"upToDate" doc:"Whether the pod is Normal on the set's newest revision."`
	Healthy      bool              `json:"healthy" doc:"False while one of the set's sidecars in the pod is not ready, whatever the state."`
	Cause        string            `json:"cause" doc:"Why it is not healthy, as one word for programs, such as ImagePullBackOff, CrashLoopBackOff, NotReady or NotStarted. It is empty if it is."`
	Injected     bool              `json:"injected" doc:"Whether the pod has the set's sidecars at all."`
	Revision     string            `json:"revision" doc:"The hash of the pod's revision. It is empty if the pod was not injected."`
	Images       map[string]string `json:"images" doc:"The sidecars' images in the pod's spec, by container name."`
	Reason       string            `json:"reason" doc:"What is in the way, as one word for programs, such as NeedsRecreate. It may be empty."`
	Message      string            `json:"message" doc:"More about it, for people. It may be empty."`
	Since        time.Time         `json:"since" doc:"When the state last changed."`
}

// Version returns what a write may name as its precondition.
func (s *SidecarSet) Version() string { return s.ResourceVersion }

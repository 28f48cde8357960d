package store

import "time"

// BindingState says whether a cluster is chosen, and whether it has had its turn.
type BindingState string

// The states of a binding.
const (
	BindingScheduled   BindingState = "Scheduled"
	BindingBound       BindingState = "Bound"
	BindingUnscheduled BindingState = "Unscheduled"
)

// Cluster is a member. It never holds a credential.
type Cluster struct {
	Name            string `json:"name" doc:"The cluster's name."`
	UID             string `json:"uid" doc:"Tells this registration from an earlier one of the same name."`
	ResourceVersion string `json:"resourceVersion" doc:"The version of the Cluster object in Kubernetes."`
	Generation      int64  `json:"generation" doc:"Grows with every change of the spec."`
	// Deleted is set only on the last view that a subscription sends.
	Deleted bool `json:"-"`
	Staleness

	Labels            map[string]string `json:"labels" doc:"What placements and overrides select on."`
	Namespaces        []string          `json:"namespaces" nullable:"false" doc:"The namespaces whose placements may use the cluster; * is all."`
	Reachable         ConditionStatus   `json:"reachable" enum:"True,False,Unknown" doc:"Whether it answers. It is Unknown until the present spec has been tried."`
	Message           string            `json:"message" doc:"Why it is not reachable, for people. It may be empty."`
	Cause             string            `json:"cause" doc:"Why it is not reachable, as one word for programs. It may be empty."`
	Server            string            `json:"server" doc:"The address in its kubeconfig. It is empty until that has been tried."`
	KubernetesVersion string            `json:"kubernetesVersion" doc:"The version that it last reported. It may be empty."`
	Conditions        []Condition       `json:"conditions" nullable:"false" doc:"The cluster's Kubernetes conditions."`
	CreatedAt         time.Time         `json:"createdAt" doc:"When it was registered."`
}

// UnregisteredCluster is a cluster's last view.
type UnregisteredCluster struct {
	Cluster
	LeftBehind []LeftObject `json:"leftBehind" nullable:"false" doc:"The objects that placements had put there. They stay, and nothing keeps them up to date."`
}

// LeftObject is an object that stays in an unregistered cluster.
type LeftObject struct {
	Namespace string `json:"namespace" doc:"The namespace of the object and its placement."`
	Placement string `json:"placement" doc:"The placement's name."`
	PlacedObject
}

// PlacedObject names one of a placement's objects.
type PlacedObject struct {
	APIVersion string `json:"apiVersion" doc:"The object's API group and version."`
	Kind       string `json:"kind" doc:"Its kind."`
	Name       string `json:"name" doc:"Its name."`
}

// Placement is a placement as every viewer may see it. Of its manifests it has only names and images.
type Placement struct {
	Namespace       string `json:"namespace" doc:"The namespace, here and in the members."`
	Name            string `json:"name" doc:"The placement's name."`
	UID             string `json:"uid" doc:"Tells this placement from an earlier one of the same name."`
	ResourceVersion string `json:"resourceVersion" doc:"The version of the Placement object in Kubernetes."`
	Generation      int64  `json:"generation" doc:"Grows with every change of the spec."`
	// Deleted is set only on the last view that a subscription sends.
	Deleted bool `json:"-"`
	Staleness

	Objects          []PlacedObject    `json:"objects" nullable:"false" doc:"The objects in its manifests."`
	Containers       []Container       `json:"containers" nullable:"false" doc:"The containers of their workloads, with the newest revision's images, before overrides."`
	WorkloadImages   []WorkloadImage   `json:"workloadImages" nullable:"false" doc:"The same images, with an entry for each container of each workload."`
	ClusterSelector  string            `json:"clusterSelector" doc:"The selector of its clusters, as kubectl writes one. It is empty for all."`
	NumberOfClusters *int32            `json:"numberOfClusters,omitempty" doc:"How many of those it asks for. If absent, all."`
	ApplyStrategy    ApplyStrategy     `json:"applyStrategy" doc:"How objects are written to a member."`
	Strategy         PlacementStrategy `json:"strategy" doc:"How fast a change moves."`
	Revision         string            `json:"revision" doc:"The hash of the newest manifests and overrides."`
	Rollout          string            `json:"rollout,omitempty" doc:"The live rollout that holds it."`

	Choice *ClusterChoice `json:"choice,omitempty" doc:"Only in the reply to a dry run of a PUT: the clusters that it would choose."`

	Clusters            int32 `json:"clusters" doc:"How many clusters are chosen."`
	UpdatedClusters     int32 `json:"updatedClusters" doc:"How many of them are available on the newest revision."`
	AvailableClusters   int32 `json:"availableClusters" doc:"How many are available on any."`
	FailedClusters      int32 `json:"failedClusters" doc:"In how many an override or an apply has failed."`
	UnreachableClusters int32 `json:"unreachableClusters" doc:"How many do not answer."`

	Reason     string      `json:"reason" doc:"How it stands, as one word for programs. Available means that the present spec is everywhere."`
	Message    string      `json:"message" doc:"How it stands, for people."`
	Conditions []Condition `json:"conditions" nullable:"false" doc:"Its Kubernetes conditions at the present generation."`
	CreatedAt  time.Time   `json:"createdAt" doc:"When it was created."`
}

// ClusterChoice is what a placement's spec makes of the clusters that are registered.
type ClusterChoice struct {
	Chosen  []string `json:"chosen" nullable:"false" doc:"The clusters that it chooses, in the order in which they take a change."`
	Dropped []string `json:"dropped" nullable:"false" doc:"Those that are chosen now, and would no longer be."`
}

// WorkloadImage is one container of one of a placement's workloads.
type WorkloadImage struct {
	Key       string `json:"key" doc:"The shortest key of a rollout's images that names this container alone."`
	Kind      string `json:"kind" doc:"The workload's kind."`
	Workload  string `json:"workload" doc:"The workload's name."`
	Container string `json:"container" doc:"The container's name."`
	Image     string `json:"image" doc:"Its image."`
}

// ApplyStrategy says how objects are written to a member.
type ApplyStrategy struct {
	Force bool `json:"force" doc:"Whether an object that someone else has made is taken over."`
}

// PlacementStrategy paces a change.
type PlacementStrategy struct {
	MaxUnavailable IntOrPercent `json:"maxUnavailable" doc:"How many clusters may be changing or broken at once."`
	MaxSurge       IntOrPercent `json:"maxSurge" doc:"How many more clusters may be in use while the placement moves to others."`
	OrderBy        string       `json:"orderBy" doc:"The label whose values put the clusters in order."`
}

// Binding is one placement in one cluster.
type Binding struct {
	Namespace       string `json:"namespace" doc:"The placement's namespace."`
	Placement       string `json:"placement" doc:"The placement's name."`
	Cluster         string `json:"cluster" doc:"The cluster's name."`
	ResourceVersion string `json:"resourceVersion" doc:"The version of the Binding object in Kubernetes."`
	Generation      int64  `json:"generation" doc:"Grows with every change of what the cluster should have."`
	// Deleted is set only on the last view that a subscription sends.
	Deleted bool `json:"-"`
	Staleness

	State           BindingState       `json:"state" enum:"Scheduled,Bound,Unscheduled" doc:"Whether the cluster is chosen, and has had its turn."`
	Revision        string             `json:"revision" doc:"The revision that the cluster should have now. It is empty before its turn, and while its objects are removed."`
	Overrides       []int32            `json:"overrides" nullable:"false" doc:"The indexes of that revision's overrides that apply to it."`
	Failed          bool               `json:"failed" doc:"Whether an override or an apply has failed."`
	Retriable       bool               `json:"retriable" doc:"Whether what is in the way is tried again with no change to the placement."`
	Reason          string             `json:"reason" doc:"What is in the way, as one word for programs, or else Available."`
	Cause           string             `json:"cause" doc:"Why the cluster is unreachable or a workload is not ready, as one word for programs. It may be empty."`
	Message         string             `json:"message" doc:"More about it, for people. It may be empty."`
	Images          []WorkloadImage    `json:"images" nullable:"false" doc:"The images that were last applied to the cluster, with its overrides."`
	AvailableImages []WorkloadImage    `json:"availableImages" nullable:"false" doc:"The images with which the cluster was last available. Pods may still run them while it is not."`
	Objects         []PlacedObject     `json:"objects" nullable:"false" doc:"The objects that may be in the cluster."`
	Kept            []PlacedObject     `json:"kept" nullable:"false" doc:"The objects that have left the placement and stay in the cluster, because they hold data."`
	Conditions      []BindingCondition `json:"conditions" nullable:"false" doc:"RolloutStarted, Overridden, Applied and Available, if they are for the present generation."`
}

// BindingCondition is a condition with its generation.
type BindingCondition struct {
	Condition
	ObservedGeneration int64 `json:"observedGeneration" doc:"The binding's generation that it describes."`
}

// Version returns what a write may name as its precondition.
func (c *Cluster) Version() string { return c.ResourceVersion }

// Version returns what a write may name as its precondition.
func (p *Placement) Version() string { return p.ResourceVersion }

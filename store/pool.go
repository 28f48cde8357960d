package store

import "time"

// StandbyPool is a pool of started pods that wait for a scale-out.
type StandbyPool struct {
	Namespace       string `json:"namespace" doc:"The namespace of the pool and its target."`
	Name            string `json:"name" doc:"The pool's name."`
	UID             string `json:"uid" doc:"Tells this pool from an earlier one of the same name."`
	ResourceVersion string `json:"resourceVersion" doc:"The version of the StandbyPool object in Kubernetes."`
	Generation      int64  `json:"generation" doc:"Grows with every resize."`
	// Deleted is set only on the last view that a subscription sends.
	Deleted bool `json:"-"`
	Staleness

	Target     Target `json:"target" doc:"The Deployment or CloneSet that the pool serves."`
	Replicas   int32  `json:"replicas" doc:"How many pods should stand by."`
	Standby    int32  `json:"standby" doc:"How many do."`
	Ready      int32  `json:"ready" doc:"How many of those could be promoted now."`
	Failing    int32  `json:"failing" doc:"How many cannot start or have crashed. A pod that is only starting is not one."`
	Cause      string `json:"cause" doc:"What is wrong with the first of those, as one word for programs, such as ImagePullBackOff. It is empty if none is failing."`
	Promoted   int32  `json:"promoted" doc:"How many pods the pool has promoted so far."`
	ColdStarts int32  `json:"coldStarts" doc:"How many pods the target has had to start cold since the pool was made."`

	Conditions []Condition `json:"conditions" nullable:"false" doc:"The pool's Kubernetes conditions."`
	CreatedAt  time.Time   `json:"createdAt" doc:"When the pool was created."`
}

// Version returns what a write may name as its precondition.
func (p *StandbyPool) Version() string { return p.ResourceVersion }

package v1alpha1

import (
	"slices"
	"strings"
)

// MaxLeftOutNodes bounds LeftOut.Nodes.
const MaxLeftOutNodes = 100

// AnnotationLeaveOut, on a Rollout of a DaemonSet, names nodes with commas between them. While one is down, cordoned or
// tainted it is left out, even if it has a new pod.
const AnnotationLeaveOut = "tidegate.dev/leave-out"

// LeftOutNode is a node whose pod a rollout of a DaemonSet passes over.
type LeftOutNode struct {
	Name   string     `json:"name"`
	Reason NodeReason `json:"reason"`
}

// NodeReason says why a node is left out.
//
// +kubebuilder:validation:Enum=Down;Cordoned;Tainted
type NodeReason string

// The reasons.
const (
	// NodeDown is for a node that is not Ready.
	NodeDown     NodeReason = "Down"
	NodeCordoned NodeReason = "Cordoned"
	// NodeTainted is for a taint that leaves a running pod alone, and would keep its replacement away.
	NodeTainted NodeReason = "Tainted"
)

// AddNode counts a node. The result does not depend on the order in which nodes are added.
func (l *LeftOut) AddNode(node LeftOutNode) {
	l.Replicas++
	cause := "node is " + strings.ToLower(string(node.Reason))
	if i, listed := slices.BinarySearch(l.Causes, cause); !listed {
		l.Causes = slices.Insert(l.Causes, i, cause)
	}
	i, _ := slices.BinarySearchFunc(
		l.Nodes,
		node,
		func(a, b LeftOutNode) int { return strings.Compare(a.Name, b.Name) },
	)
	l.Nodes = slices.Insert(l.Nodes, i, node)
	l.Nodes = l.Nodes[:min(len(l.Nodes), MaxLeftOutNodes)]
}

// HasNodes reports whether what is left out is nodes. It is false for nil.
func (l *LeftOut) HasNodes() bool { return l != nil && len(l.Nodes) > 0 }

package kruise

import (
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const highestWeight = 100

// Priorities is a CloneSet's priorityStrategy, which says which pods are updated first.
//
// +kubebuilder:object:generate=true
type Priorities struct {
	Orders  []Order  `json:"orderPriority,omitempty"`
	Weights []Weight `json:"weightPriority,omitempty"`
}

// Order sorts pods by the number in a label.
type Order struct {
	OrderedKey string `json:"orderedKey"`
}

// Weight puts the pods that it selects before those with a lower one.
//
// +kubebuilder:object:generate=true
type Weight struct {
	Weight        int32                `json:"weight"`
	MatchSelector metav1.LabelSelector `json:"matchSelector"`
}

// RevisionsFirst returns the priorities that put the pods of some revisions, given by their hashes, before all others.
func RevisionsFirst(hashes ...string) *Priorities {
	selector := metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
		{Key: appsv1.DefaultDeploymentUniqueLabelKey, Operator: metav1.LabelSelectorOpIn, Values: hashes},
	}}
	return &Priorities{Weights: []Weight{{Weight: highestWeight, MatchSelector: selector}}}
}

// Check returns why OpenKruise would refuse the priorities, which may be nil.
func (p *Priorities) Check() error {
	if p == nil {
		return nil
	}
	if len(p.Orders) > 0 && len(p.Weights) > 0 {
		return errors.New("priorityStrategy can have only one of orderPriority and weightPriority")
	}
	for _, order := range p.Orders {
		if order.OrderedKey == "" {
			return errors.New("priorityStrategy: an orderedKey cannot be empty")
		}
	}
	for _, weight := range p.Weights {
		if weight.Weight < 0 || weight.Weight > highestWeight {
			return fmt.Errorf("priorityStrategy: a weight must be from 0 to %d", highestWeight)
		}
		if weight.MatchSelector.Size() == 0 {
			return errors.New("priorityStrategy: a matchSelector cannot be empty")
		}
		if _, err := metav1.LabelSelectorAsSelector(&weight.MatchSelector); err != nil {
			return fmt.Errorf("priorityStrategy: %w", err)
		}
	}
	return nil
}

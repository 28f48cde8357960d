package gateway

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"tidegate.dev/tidegate/internal/traffic"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// holdLabel is the value of a held route's label, which cannot name one rollout.
const holdLabel = "traffic"

// maxServiceName is Kubernetes' limit.
const maxServiceName = 63

// Hold is the record in a held route's annotation. With it, the route's own rules can be told from the stored ones.
type Hold struct {
	// Loans has an entry for each Service whose requests a rollout shifts. Without any, only the marks are left.
	Loans map[string]Loan `json:"loans,omitempty"`
	// Owners is who manages the rules.
	Owners []metav1.ManagedFieldsEntry `json:"owners,omitempty"`
	// Admitted is the resourceVersion at which the webhook last passed someone else's change of the rules. The guard
	// lets a change through that comes with a change of the hold.
	Admitted string `json:"admitted,omitempty"`
}

// Loan is one rollout's part of a route. Whichever rollout holds the Deployment may change it.
type Loan struct {
	Deployment string `json:"deployment"`
	// Rollout is the name of the one that has last done so.
	Rollout      string `json:"rollout"`
	DrainSeconds int32  `json:"drainSeconds"`
	traffic.Split
	// WasUnresolved is true if the gateway could not use some backend even before the first change.
	WasUnresolved bool `json:"wasUnresolved,omitempty"`
}

// ServiceName returns the name of the Service that a rollout adds for one revision behind another Service.
func ServiceName(service, revision string) string {
	suffix := "-" + revision
	return service[:min(len(service), max(1, maxServiceName-len(suffix)))] + suffix
}

// HoldOf returns a route's hold, and whether it has one.
func HoldOf(route metav1.Object) (hold Hold, isHeld bool) {
	text, isHeld := route.GetAnnotations()[v1alpha1.AnnotationHold]
	if !isHeld || json.Unmarshal([]byte(text), &hold) != nil {
		return Hold{}, isHeld
	}
	return hold, true
}

// With returns the hold with one Service's loan replaced, or taken out if that is nil.
func (h Hold) With(service string, loan *Loan) Hold {
	loans := map[string]Loan{}
	maps.Copy(loans, h.Loans)
	delete(loans, service)
	if loan != nil {
		loans[service] = *loan
	}
	h.Loans = loans
	return h
}

// Mark puts the hold on a route.
func (h Hold) Mark(route metav1.Object) {
	var rollouts []string
	for _, service := range h.services() {
		rollouts = append(rollouts, h.Loans[service].Rollout)
	}
	text, _ := json.Marshal(h) // Numbers, strings and Kubernetes' types always marshal.
	route.SetLabels(labels.Merge(route.GetLabels(), labels.Set{v1alpha1.LabelHold: holdLabel}))
	route.SetAnnotations(labels.Merge(route.GetAnnotations(), labels.Set{
		v1alpha1.AnnotationHeldBy: strings.Join(rollouts, ", "),
		v1alpha1.AnnotationHold:   string(text),
	}))
}

func (h Hold) services() []string { return slices.Sorted(maps.Keys(h.Loans)) }

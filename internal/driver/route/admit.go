package route

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/internal/gateway"
	"tidegate.dev/tidegate/internal/kube/ownership"
	"tidegate.dev/tidegate/internal/kube/write"
)

// writer is Tidegate among a route's field managers.
var writer = ownership.Writer{Manager: write.FieldManager, Borrowed: []string{"rules"}}

// noTemplate stands where a workload has its pod template.
var noTemplate = &corev1.PodTemplateSpec{}

// handBackOf gives the rules back only if Tidegate has them. They may have changed hands since the hold's record.
func handBackOf(route gateway.Route) ownership.HandBack {
	hold, _ := gateway.HoldOf(route)
	return ownership.HandBack{
		Writer:       writer,
		Record:       hold.Owners,
		Previous:     noTemplate,
		Current:      noTemplate,
		KeepsNothing: !writer.HasEntry(route.GetManagedFields()),
	}
}

// Admit returns what to store for an update of a held route, or the reason to refuse it.
//
// Someone else's rules get the splits that the stored ones have. So to apply a manifest again changes nothing, and
// whatever is new in it is in force at once. Tidegate's own write leaves every field with its manager.
func Admit(stored, sent gateway.Route, manager string) (gateway.Route, error) {
	if manager == write.FieldManager {
		admitted := sent.DeepCopyObject().(gateway.Route)
		admitted.SetManagedFields(handBackOf(stored).Entries(stored.GetManagedFields()))
		return admitted, nil
	}
	hold, isHeld := gateway.HoldOf(stored)
	if !isHeld {
		return sent, nil
	}
	admitted, err := gateway.Rewrite(sent, hold, hold)
	if err != nil {
		holder := driver.HolderOf(stored)
		return nil, fmt.Errorf("rollout %s of Tidegate is shifting the requests of this route, and %w", holder, err)
	}
	before, _ := stored.Parts()
	after, _ := admitted.Parts()
	if !driver.Equal(&before.Rules, &after.Rules) {
		hold.Admitted = stored.GetResourceVersion()
	}
	hold.Mark(admitted)
	return admitted, nil
}

package workload

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// NameChange returns the hold's ID and the Rollout's name for the next template change of a stored workload. They are
// the same for every try of one write, so that its warning names the rollout that appears.
func NameChange(stored metav1.Object) (id types.UID, rollout string) {
	identity := fmt.Appendln(nil, stored.GetUID(), stored.GetGeneration(), stored.GetLabels()[v1alpha1.LabelHold])
	sum := sha256.Sum256(identity)
	id = types.UID(hex.EncodeToString(sum[:16]))
	return id, driver.WithSuffix(stored.GetName(), string(id[:8]))
}

package workload

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"tidegate.dev/tidegate/internal/driver"
	"tidegate.dev/tidegate/k8s/api/v1alpha1"
)

// NameChange returns the hold's ID and the Rollout's name for the next template change of a stored workload.
//
// kube-apiserver admits a write again after a conflict, and shows the warnings of every try. So the name follows from
// the hold that it replaces, if there is one, and not from the generation, which that hold's rollout keeps raising.
func NameChange(stored metav1.Object) (id types.UID, rollout string) {
	after := cmp.Or(stored.GetLabels()[v1alpha1.LabelHold], strconv.FormatInt(stored.GetGeneration(), 10))
	sum := sha256.Sum256(fmt.Appendln(nil, stored.GetUID(), after))
	id = types.UID(hex.EncodeToString(sum[:16]))
	return id, driver.WithSuffix(stored.GetName(), string(id[:8]))
}

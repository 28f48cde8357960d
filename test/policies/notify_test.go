package policies

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"

	"tidegate.dev/tidegate/k8s/api/v1alpha1"
	"tidegate.dev/tidegate/test/internal/rig"
)

// The rig would also fail the package if the controller asked for the Secret, which it has no right to.
func TestWithoutPrefixesAPolicyIsInForceAndSaysWhyItNotifiesNobody(t *testing.T) {
	t.Parallel()
	r := rig.Shared()
	namespace := r.Namespace(t)
	for _, step := range []struct{ notify, want string }{
		{"[{secretRef: {name: hook}}]", "False NotEnabled notify[0]: this server sends no notifications"},
		{"[]", "none"},
	} {
		r.ApplyPolicy(t, namespace, "p", "{selector: {}, notify: "+step.notify+"}")
		rig.Eventually(t, "the condition "+step.want, func() error {
			got := "none"
			conditions := r.Policy(t, namespace, "p").Status.Conditions
			if found := meta.FindStatusCondition(conditions, v1alpha1.ConditionNotificationsReady); found != nil {
				got = fmt.Sprint(found.Status, " ", found.Reason, " ", found.Message)
			}
			if !strings.HasPrefix(got, step.want) {
				return fmt.Errorf("it is %s", got)
			}
			return nil
		})
	}
}

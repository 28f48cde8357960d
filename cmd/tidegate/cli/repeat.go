package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"tidegate.dev/tidegate/k8s/plan/placement"
	"tidegate.dev/tidegate/store"
)

// targetImages is the part of any target's view that says what it runs.
type targetImages struct {
	Containers     []store.Container
	WorkloadImages []store.WorkloadImage
}

// byEveryKey lists each container under every key that a rollout's images may have for it.
func (t targetImages) byEveryKey() []store.Container {
	all := slices.Clone(t.Containers)
	for _, entry := range t.WorkloadImages {
		for _, key := range placement.ImageKeys(entry.Kind + "/" + entry.Workload + "/" + entry.Container) {
			all = append(all, store.Container{Name: key, Image: entry.Image})
		}
	}
	return all
}

// checkNotReplaced fails if a target no longer has the images of an earlier rollout or group. A job that is run again
// would otherwise report a success although another version is running.
func (s *session) checkNotReplaced(cmd *cobra.Command, earlier *release) error {
	changes := []store.GroupMember{{Target: earlier.Target, Images: earlier.Images}}
	if earlier.group != nil {
		changes = earlier.group.Members
	}
	for _, change := range changes {
		target, err := get[targetImages](cmd.Context(), s, s.targetPath(change.Target))
		if err != nil {
			return err
		}
		for _, container := range target.byEveryKey() {
			if image, changed := change.Images[container.Name]; changed && image != container.Image {
				return fmt.Errorf("%s %s has run before, and %s has had %s since; give this one another name or key",
					earlier.kind().noun, earlier.Name, targetText(change.Target), container.Image)
			}
		}
	}
	cmd.PrintErrln("This request was made before, so nothing new starts.")
	return nil
}

package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

func (s *session) groupCommand() *cobra.Command {
	watch := &watch{session: s}
	status := s.statusOfRelease(ofGroups, "Show a group and its members")
	status.Aliases = []string{"get"}
	cmd := &cobra.Command{
		Use:     "group",
		Aliases: []string{"groups"},
		Short:   "Start, follow and steer releases of several targets",
	}
	cmd.AddCommand(
		s.startGroupCommand(),
		watch.byNameCommand(ofGroups, "watch NAME", "Follow a group"),
		s.listGroupsCommand(),
		s.resumeCommand(ofGroups),
		s.resizeCommand(ofGroups),
		s.undoCommand(ofGroups, "Start a group back to the templates that a finished one replaced"),
		status,
		s.actionCommand(ofGroups, "pause", "Start no more replacements in any member"),
		s.actionCommand(ofGroups, "abort", "Restore the previous template of every member"),
		s.actionCommand(ofGroups, "retry", "Run a failed batch afresh"),
		s.actionCommand(ofGroups, "promote", "Skip the remaining gates"),
		s.deleteReleaseCommand(ofGroups),
	)
	return cmd
}

func (s *session) listGroupsCommand() *cobra.Command {
	var phase string
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List groups",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return printList(s, cmd, s.listPath(ofGroups.collection), map[string]string{"phase": phase}, groupTable)
		},
	}
	cmd.Flags().StringVar(&phase, "phase", "", "only groups in this phase, such as Paused")
	return cmd
}

func (s *session) startGroupCommand() *cobra.Command {
	var images []string
	cmd := s.createCommand(&planFlags{of: ofGroups}, func(_ *cobra.Command, body document, _ []string) error {
		return setMemberImages(body, images)
	})
	cmd.Use = "start -f FILE"
	cmd.Short = "Start a group"
	cmd.Args = argsBetween(0, 0)
	cmd.Example = "  tidegate group start -n shop -f checkout.yaml --image api/app=shop/api:v2 --watch"
	cmd.Flags().StringArrayVar(&images, "image", nil, "`MEMBER/CONTAINER=IMAGE`, for a member in the file; repeatable")
	cobra.CheckErr(cmd.MarkFlagRequired("file"))
	return cmd
}

// setMemberImages lays each MEMBER/CONTAINER=IMAGE over the images of that member in the file.
func setMemberImages(body document, images []string) error {
	members, _ := body["members"].([]any)
	if len(members) == 0 {
		return errors.New("the file must list members, each with a name and a target")
	}
	byMember := map[int][]string{}
	for _, image := range images {
		name, pair, _ := strings.Cut(image, "/")
		i := slices.IndexFunc(members, func(member any) bool {
			fields, _ := member.(map[string]any)
			return fields["name"] == name
		})
		if i < 0 {
			return fmt.Errorf("--image %q: begin with a member of the file, as in MEMBER/CONTAINER=IMAGE", image)
		}
		byMember[i] = append(byMember[i], pair)
	}
	const advice = "--image ending in %q: give each container once, as MEMBER/CONTAINER=IMAGE"
	for i, member := range members {
		fields, _ := member.(map[string]any)
		if err := setPairs(fields, "images", byMember[i], advice); err != nil {
			return err
		}
	}
	return nil
}

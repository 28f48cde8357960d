package cli

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"tidegate.dev/tidegate/internal/decode"
	"tidegate.dev/tidegate/server/rest"
	"tidegate.dev/tidegate/server/service"
	"tidegate.dev/tidegate/store"
)

const clusters = "clusters"

func (s *session) clusterCommand() *cobra.Command {
	unregister := s.writing(
		s.named(
			clusters,
			"unregister NAME",
			"Forget a cluster; what was placed there stays",
			0,
			func(cmd *cobra.Command, path string, _ []string) error {
				return printer(
					s,
					cmd,
					leftBehind,
				)(
					write[*store.UnregisteredCluster](cmd.Context(), s, request{method: http.MethodDelete, path: path}),
				)
			},
		),
	)
	unregister.Aliases = []string{"delete"}
	cmd := &cobra.Command{Use: "cluster", Aliases: []string{clusters}, Short: "See and register member clusters"}
	cmd.AddCommand(append(readers(s, clusters, "cluster", clusterTable), s.registerCommand(), unregister)...)
	return cmd
}

// registerCommand keeps what no flag names: a label that was lost would move placements away.
func (s *session) registerCommand() *cobra.Command {
	var file string
	var pairs, namespaces []string
	cmd := s.writing(
		s.named(
			clusters,
			"register NAME",
			"Register a cluster, or change its registration",
			0,
			func(cmd *cobra.Command, path string, _ []string) error {
				input := service.ClusterInput{Labels: map[string]string{}, Namespaces: namespaces}
				present, err := get[*store.Cluster](cmd.Context(), s, path)
				if problem, ok := errors.AsType[*rest.Problem](
					err,
				); err != nil &&
					(!ok || problem.Code != service.NotFound) {
					return err
				} else if err == nil {
					if input.Labels = present.Labels; namespaces == nil {
						input.Namespaces = present.Namespaces
					}
				} else if namespaces == nil ||
					file == "" {
					return errors.New("a new cluster needs --member-kubeconfig and --allow-namespace")
				}
				if input.Kubeconfig, err = readKubeconfig(cmd.InOrStdin(), file); err != nil {
					return fmt.Errorf("--member-kubeconfig: %w", err)
				}
				if err := editLabels(input.Labels, pairs); err != nil {
					return err
				}
				return printer(
					s,
					cmd,
					alone(clusterTable),
				)(
					write[*store.Cluster](cmd.Context(), s, request{method: http.MethodPut, path: path, body: input}),
				)
			},
		),
	)
	cmd.Example = "  tidegate cluster register eu-1 --member-kubeconfig eu-1.yaml --allow-namespace shop --label region=eu"
	// Not --kubeconfig: TIDEGATE_KUBECONFIG may be set, and is the hub's.
	cmd.Flags().StringVar(
		&file,
		"member-kubeconfig",
		"",
		"the member's kubeconfig `file`, with inline credentials; - is standard input",
	)
	cmd.Flags().StringSliceVar(
		&namespaces,
		"allow-namespace",
		nil,
		"`namespace` whose placements may use it, or *; repeatable, and replaces the present list",
	)
	cmd.Flags().StringSliceVar(&pairs, "label", nil, "`KEY=VALUE` to set, or KEY- to remove; repeatable")
	return cmd
}

func readKubeconfig(in io.Reader, path string) (string, error) {
	if path == "" {
		return "", nil
	}
	content, err := readLimited(in, path)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	text, err := decode.Text(content)
	if err != nil {
		return "", fmt.Errorf("the file is %w", err)
	}
	if len(text) == 0 {
		return "", errors.New("the file is empty")
	}
	return string(text), nil
}

func editLabels(all map[string]string, pairs []string) error {
	for _, pair := range pairs {
		if key, value, sets := strings.Cut(pair, "="); sets {
			all[key] = value
		} else if key, removes := strings.CutSuffix(pair, "-"); removes {
			delete(all, key)
		} else {
			return fmt.Errorf("--label %q is neither KEY=VALUE nor KEY-", pair)
		}
	}
	return nil
}

func clusterTable(w io.Writer, views []*store.Cluster) {
	row(w, "NAME", "REACHABLE", "VERSION", "NAMESPACES", "LABELS", "MESSAGE")
	for _, c := range views {
		row(
			w,
			c.Name,
			c.Reachable,
			c.KubernetesVersion,
			strings.Join(c.Namespaces, ","),
			labels.Set(c.Labels),
			c.Message,
		)
	}
}

func leftBehind(w io.Writer, c *store.UnregisteredCluster) {
	if len(c.LeftBehind) == 0 {
		row(w, "Cluster "+c.Name+" has nothing of any placement.")
		return
	}
	row(w, "These stay in cluster "+c.Name+":")
	row(w, "NAMESPACE", "PLACEMENT", "KIND", "NAME")
	for _, object := range c.LeftBehind {
		row(w, object.Namespace, object.Placement, object.Kind, object.Name)
	}
}

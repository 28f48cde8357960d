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
	"tidegate.dev/tidegate/server/service"
	"tidegate.dev/tidegate/store"
)

const clusters = "clusters"

func (s *session) clusterCommand() *cobra.Command {
	unregister := deleteCommand(s, clusters, "Forget a cluster; what was placed there stays", leftBehind)
	unregister.Use = "unregister NAME"
	unregister.Aliases = []string{"delete"}

	cmd := &cobra.Command{Use: "cluster", Aliases: []string{clusters}, Short: "See and register member clusters"}
	cmd.AddCommand(
		listCommand(s, clusters, "List clusters", clusterTable),
		statusCommand(s, clusters, "Show a cluster", oneRow(clusterTable)),
		s.registerCommand(),
		unregister,
	)
	return cmd
}

// registration holds the flags of the command register.
type registration struct {
	kubeconfigFile         string
	labelEdits, namespaces []string
}

func (s *session) registerCommand() *cobra.Command {
	var flags registration
	run := func(cmd *cobra.Command, path string, _ []string) error {
		input, err := flags.input(s, cmd, path)
		if err != nil {
			return err
		}
		return writeAndPrint(s, cmd, request{method: http.MethodPut, path: path, body: input}, oneRow(clusterTable))
	}
	cmd := s.objectCommand(clusters, "register NAME", "Register a cluster, or change its registration", run)
	cmd.Example = "  tidegate cluster register eu-1 --member-kubeconfig eu-1.yaml " +
		"--allow-namespace shop --label region=eu"
	s.addWriteFlags(cmd)
	// The flag is not called --kubeconfig, because TIDEGATE_KUBECONFIG may be set, and is the hub's.
	cmd.Flags().StringVar(&flags.kubeconfigFile, "member-kubeconfig", "",
		"the member's kubeconfig `file`, with inline credentials; - is standard input")
	cmd.Flags().StringSliceVar(&flags.namespaces, "allow-namespace", nil,
		"`namespace` whose placements may use it, or *; repeatable, and replaces the present list")
	cmd.Flags().StringSliceVar(&flags.labelEdits, "label", nil, "`KEY=VALUE` to set, or KEY- to remove; repeatable")
	return cmd
}

// input applies the flags to the cluster's present registration. What no flag names is kept, because a lost label
// would move placements off the cluster.
func (r *registration) input(s *session, cmd *cobra.Command, path string) (*service.ClusterInput, error) {
	input := &service.ClusterInput{Labels: map[string]string{}, Namespaces: r.namespaces}
	present, err := get[*store.Cluster](cmd.Context(), s, path)
	switch {
	case err == nil:
		input.Labels = present.Labels
		if r.namespaces == nil {
			input.Namespaces = present.Namespaces
		}
	case !isNotFound(err):
		return nil, err
	case r.namespaces == nil || r.kubeconfigFile == "":
		return nil, errors.New("a new cluster needs --member-kubeconfig and --allow-namespace")
	}
	input.Kubeconfig, err = readKubeconfig(cmd.InOrStdin(), r.kubeconfigFile)
	if err != nil {
		return nil, fmt.Errorf("--member-kubeconfig: %w", err)
	}
	if err := editLabels(input.Labels, r.labelEdits); err != nil {
		return nil, err
	}
	return input, nil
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
		row(w, c.Name, c.Reachable, c.KubernetesVersion, strings.Join(c.Namespaces, ","), labels.Set(c.Labels),
			c.Message)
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

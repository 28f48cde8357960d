package cli

import (
	"fmt"
	"io"
	"net/http"
	"strconv"

	"github.com/spf13/cobra"

	"tidegate.dev/tidegate/store"
)

const pools = "standbypools"

func (s *session) poolCommand() *cobra.Command {
	var deployment string
	resize := s.writing(
		s.named(
			pools,
			"resize NAME REPLICAS",
			"Set how many pods stand by",
			1,
			func(cmd *cobra.Command, path string, args []string) error {
				replicas, err := strconv.ParseInt(args[0], 10, 32)
				if err != nil {
					return fmt.Errorf("%.40q is not a number of pods", args[0])
				}
				r := request{method: http.MethodPut, path: path + "/scale", body: document{"replicas": replicas}}
				if deployment != "" {
					r.path, r.body = path, document{
						"replicas": replicas,
						"target":   store.Target{Kind: store.KindDeployment, Name: deployment},
					}
				}
				return printer(s, cmd, alone(poolTable))(write[*store.StandbyPool](cmd.Context(), s, r))
			},
		),
	)
	resize.Flags().StringVar(&deployment, "deployment", "", "if the pool does not exist, create it for this Deployment")
	cmd := &cobra.Command{Use: "pool", Aliases: []string{"pools"}, Short: "See and size standby pools"}
	cmd.AddCommand(
		append(basics(s, pools, "standby pool", poolTable), resize, put(s, pools, "StandbyPool", alone(poolTable)))...)
	return cmd
}

func poolTable(w io.Writer, pools []*store.StandbyPool) {
	row(w, "NAMESPACE", "NAME", "DEPLOYMENT", "READY", "PROMOTED", "COLD STARTS", "MESSAGE")
	for _, pool := range pools {
		row(
			w,
			pool.Namespace,
			pool.Name,
			pool.Target.Name,
			fraction(pool.Ready, pool.Replicas),
			pool.Promoted,
			pool.ColdStarts,
			condition(pool.Conditions, "Ready").Message,
		)
	}
}

func condition(conditions []store.Condition, kind string) store.Condition {
	for _, c := range conditions {
		if c.Type == kind {
			return c
		}
	}
	return store.Condition{}
}

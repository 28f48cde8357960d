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
	cmd := &cobra.Command{Use: "pool", Aliases: []string{"pools"}, Short: "See and size standby pools"}
	cmd.AddCommand(
		listCommand(s, pools, "List standby pools", poolTable),
		statusCommand(s, pools, "Show a standby pool", oneRow(poolTable)),
		deleteCommand(s, pools, "Delete a standby pool", oneRow(poolTable)),
		applyCommand(s, pools, "StandbyPool", oneRow(poolTable)),
		s.resizePoolCommand(),
	)
	return cmd
}

func (s *session) resizePoolCommand() *cobra.Command {
	var deployment, cloneSet string
	run := func(cmd *cobra.Command, path string, args []string) error {
		replicas, err := strconv.ParseInt(args[0], 10, 32)
		if err != nil {
			return fmt.Errorf("%.40q is not a number of pods", args[0])
		}
		body := document{"replicas": replicas}
		switch {
		case deployment != "":
			body["target"] = store.Target{Kind: store.KindDeployment, Name: deployment}
		case cloneSet != "":
			body["target"] = store.Target{Kind: store.KindCloneSet, Name: cloneSet}
		default:
			path += "/scale"
		}
		return writeAndPrint(s, cmd, request{method: http.MethodPut, path: path, body: body}, oneRow(poolTable))
	}
	cmd := s.objectCommand(pools, "resize NAME REPLICAS", "Set how many pods stand by", run)
	cmd.Args = argsBetween(2, 2)
	s.addWriteFlags(cmd)
	cmd.Flags().StringVar(&deployment, "deployment", "", "if the pool does not exist, create it for this Deployment")
	cmd.Flags().StringVar(&cloneSet, "cloneset", "", "if the pool does not exist, create it for this CloneSet")
	cmd.MarkFlagsMutuallyExclusive("deployment", "cloneset")
	return cmd
}

func poolTable(w io.Writer, pools []*store.StandbyPool) {
	row(w, "NAMESPACE", "NAME", "TARGET", "READY", "PROMOTED", "COLD STARTS", "MESSAGE")
	for _, pool := range pools {
		row(w, pool.Namespace, pool.Name, poolTarget(pool.Target), fraction(pool.Ready, pool.Replicas), pool.Promoted,
			pool.ColdStarts, condition(pool.Conditions, "Ready").Message)
	}
}

// poolTarget leaves a Deployment's kind out, as the released table did.
func poolTarget(target store.Target) string {
	if target.Kind == store.KindDeployment {
		return target.Name
	}
	return string(target.Kind) + "/" + target.Name
}

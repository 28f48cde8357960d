package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"tidegate.dev/tidegate/server/auth"
)

func tokenCommand() *cobra.Command {
	var secretFile, subject string
	var grants []string
	var life time.Duration
	cmd := &cobra.Command{
		Use: "token", Short: "Print a token that the server accepts", Args: cobra.NoArgs,
		Example: "  tidegate token --jwt-secret-file secret --subject ci --grant shop=operator --grant '*=viewer'",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if life <= 0 {
				return errors.New("--ttl must be positive, such as 24h")
			}
			parsed, err := auth.ParseGrants(grants)
			if err != nil {
				return err
			}
			secret, err := auth.LoadSecret(secretFile)
			if err != nil {
				return err
			}
			token, err := auth.Sign(secret, subject, parsed, time.Now().Add(life))
			if err != nil {
				return err
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), token)
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&secretFile, "jwt-secret-file", "", "`file` with the server's signing key")
	flags.StringVar(&subject, "subject", "", "who bears the token, as rollouts' histories will name them")
	flags.StringSliceVar(&grants, "grant", nil,
		"`NAMESPACE=ROLE`, where NAMESPACE may be * and ROLE is viewer, operator or admin; repeatable")
	flags.DurationVar(&life, "ttl", 24*time.Hour, "how long the token is valid")
	for _, name := range []string{"jwt-secret-file", "subject", "grant"} {
		cobra.CheckErr(cmd.MarkFlagRequired(name))
	}
	return cmd
}

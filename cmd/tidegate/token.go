package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tidegate.dev/tidegate/internal/decode"
	"tidegate.dev/tidegate/server/auth"
)

func tokenCommand() *cobra.Command {
	var secretFile, subject string
	var grants, groups []string
	var life time.Duration
	cmd := &cobra.Command{
		Use: "token", Short: "Print a token that the server accepts", Args: cobra.NoArgs,
		Example: "  tidegate token --jwt-secret-file secret --subject ci --grant shop=operator --grant '*=viewer'",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if life <= 0 {
				return errors.New("--ttl must be positive, such as 24h")
			}
			if slices.Contains(groups, "") {
				return errors.New("--group cannot be empty")
			}
			parsed, err := auth.ParseGrants(grants)
			if err != nil {
				return err
			}
			secret, err := auth.LoadSecret(secretFile)
			if err != nil {
				return err
			}
			caller := auth.Caller{Subject: subject, Grants: parsed, Groups: groups, Expires: time.Now().Add(life)}
			token, err := auth.SignFor(secret, caller)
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
	flags.StringSliceVar(&groups, "group", nil, "a `group` of the bearer, for policies' approvers; repeatable")
	flags.DurationVar(&life, "ttl", 24*time.Hour, "how long the token is valid")
	for _, name := range []string{"jwt-secret-file", "subject", "grant"} {
		cobra.CheckErr(cmd.MarkFlagRequired(name))
	}
	cmd.AddCommand(tokenIDCommand())
	return cmd
}

func tokenIDCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "id",
		Short:   "Print the ID by which the token on standard input can be withdrawn",
		Example: "  tidegate token id < token.txt",
		// Cobra's own refusal would repeat a token that was given as an argument.
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return errors.New("give the token on standard input, where other users cannot see it")
			}
			content, err := io.ReadAll(cmd.InOrStdin())
			if err != nil {
				return err
			}
			text, err := decode.Text(content)
			if err != nil {
				return fmt.Errorf("standard input is %w", err)
			}
			words := strings.Fields(string(text))
			if len(words) != 1 || strings.ContainsAny(words[0], `"'`) {
				return errors.New("standard input must hold one token, with no quotes or other words")
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), auth.TokenID(words[0]))
			return err
		},
	}
}

package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/spf13/cobra"
)

// printer returns a function that prints a reply as --output asks.
func printer[T any](s *session, cmd *cobra.Command, show func(io.Writer, T)) func(T, error) error {
	return func(reply T, err error) error {
		if err != nil {
			return err
		}
		if s.dryRun {
			cmd.PrintErrln("This is a dry run; nothing was stored.")
		}
		if s.output == "json" {
			encoder := json.NewEncoder(cmd.OutOrStdout())
			encoder.SetIndent("", "  ")
			return encoder.Encode(reply)
		}
		table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
		show(table, reply)
		return table.Flush()
	}
}

// row writes one line of a table.
func row(w io.Writer, cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = Plain(fmt.Sprint(cell))
	}
	_, _ = fmt.Fprintln(w, strings.Join(texts, "\t"))
}

// Plain keeps other people's text from steering the terminal.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

func fraction(part, whole int32) string { return fmt.Sprintf("%d/%d", part, whole) }

// alone shows one object as a table of one row.
func alone[T any](table func(io.Writer, []T)) func(io.Writer, T) {
	return func(w io.Writer, item T) { table(w, []T{item}) }
}

// readers returns the commands list and status of a kind.
func readers[T any](s *session, collection, noun string, table func(io.Writer, []T)) []*cobra.Command {
	return []*cobra.Command{
		{
			Use:   "list",
			Short: "List " + noun + "s",
			Args:  cobra.NoArgs,
			RunE: func(cmd *cobra.Command, _ []string) error {
				return printer(s, cmd, table)(list[T](cmd.Context(), s, s.listPath(collection), nil))
			},
		},
		s.named(collection, "status NAME", "Show a "+noun, 0, func(cmd *cobra.Command, path string, _ []string) error {
			return printer(s, cmd, alone(table))(get[T](cmd.Context(), s, path))
		}),
	}
}

// basics adds delete to them.
func basics[T any](s *session, collection, noun string, table func(io.Writer, []T)) []*cobra.Command {
	return append(
		readers(s, collection, noun, table),
		s.writing(
			s.named(
				collection,
				"delete NAME",
				"Delete a "+noun,
				0,
				func(cmd *cobra.Command, path string, _ []string) error {
					return printer(
						s,
						cmd,
						alone(table),
					)(
						write[T](cmd.Context(), s, request{method: http.MethodDelete, path: path}),
					)
				},
			),
		),
	)
}

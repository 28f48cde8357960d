package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/spf13/cobra"

	"tidegate.dev/tidegate/store"
)

// printReply prints a reply as --output asks. Show writes its text form, whose columns are then aligned.
func printReply[T any](s *session, cmd *cobra.Command, reply T, show func(io.Writer, T)) error {
	if s.dryRun {
		cmd.PrintErrln("This is a dry run; nothing was stored.")
	}
	if s.output == "json" {
		text, err := json.MarshalIndent(reply, "", "  ")
		if err != nil {
			return err
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), plainJSON(text))
		return err
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	show(table, reply)
	return table.Flush()
}

// printList reads every page of a list, and prints it.
func printList[T any](
	s *session, cmd *cobra.Command, path string, filters map[string]string, table func(io.Writer, []T),
) error {
	items, err := list[T](cmd.Context(), s, path, filters)
	if err != nil {
		return err
	}
	return printReply(s, cmd, items, table)
}

// getAndPrint reads one object, and prints it.
func getAndPrint[T any](s *session, cmd *cobra.Command, path string, show func(io.Writer, T)) error {
	view, err := get[T](cmd.Context(), s, path)
	if err != nil {
		return err
	}
	return printReply(s, cmd, view, show)
}

// writeAndPrint makes a write, and prints its reply.
func writeAndPrint[T any](s *session, cmd *cobra.Command, r request, show func(io.Writer, T)) error {
	reply, err := write[T](cmd.Context(), s, r)
	if err != nil {
		return err
	}
	return printReply(s, cmd, reply, show)
}

// row writes one line of a table.
func row(w io.Writer, cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = Plain(fmt.Sprint(cell))
	}
	_, _ = fmt.Fprintln(w, strings.Join(texts, "\t"))
}

// Plain replaces control characters, so that other people's text cannot send escape sequences to the terminal.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		if steersTerminal(r) {
			return ' '
		}
		return r
	}, text)
}

// steersTerminal also covers the characters that reverse the direction of the text after them.
func steersTerminal(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) }

// plainJSON escapes what Plain would replace. The encoder does that only below the space.
func plainJSON(text []byte) string {
	var escaped strings.Builder
	for _, r := range string(text) {
		if r > ' ' && steersTerminal(r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

func fraction(part, whole int32) string { return fmt.Sprintf("%d/%d", part, whole) }

// oneRow shows one object as a table of one row.
func oneRow[T any](table func(io.Writer, []T)) func(io.Writer, T) {
	return func(w io.Writer, item T) { table(w, []T{item}) }
}

func condition(conditions []store.Condition, kind string) store.Condition {
	for _, c := range conditions {
		if c.Type == kind {
			return c
		}
	}
	return store.Condition{}
}

package operations

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"tidegate.dev/tidegate/test/internal/rig"
)

var (
	// tutorialStep is a block of commands, and the block of output that may follow it.
	tutorialStep = regexp.MustCompile("(?s)```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?")
	// onlyReads matches a step that may be repeated: old pods take a moment to go, and lists to catch up.
	onlyReads = regexp.MustCompile(`^(images|tidegate history) .*\n$`)
	errorLine = regexp.MustCompile(`(?m)^(tidegate|error): `)
)

// followTheTutorial runs every block of commands of the page, and checks the output that the page shows for it.
func followTheTutorial(t *testing.T, d *demo) {
	page, err := os.ReadFile(root + "/docs/tutorial.md")
	rig.Must(t, err)
	steps := tutorialStep.FindAllStringSubmatch(string(page), -1)
	if len(steps) < 3 || steps[0][1] != "make demo\n" {
		t.Fatal("the tutorial does not begin by starting the demo and setting up a terminal")
	}
	if blocks := strings.Count(string(page), "```") / 2; blocks != countBlocks(steps) {
		t.Fatal("the tutorial has a block that is neither commands nor their output")
	}
	setUp := steps[1][1]
	for _, step := range steps[2:] {
		commands, shown := step[1], step[2]
		try := func() error {
			output, err := d.shell(setUp + commands).CombinedOutput()
			if shouldFail := errorLine.MatchString(shown); shouldFail != (err != nil) {
				return fmt.Errorf("%sends with the error %w, and prints:\n%s", commands, err, output)
			}
			return printsLines(string(output), shown)
		}
		if onlyReads.MatchString(commands) {
			rig.Eventually(t, commands, try)
		} else {
			rig.Must(t, try())
		}
	}
}

func countBlocks(steps [][]string) (blocks int) {
	for _, step := range steps {
		blocks += strings.Count(step[0], "```") / 2
	}
	return blocks
}

// printsLines checks that the output has the shown lines in their order, however wide their columns are.
func printsLines(output, shown string) error {
	rest := squeezedLines(output)
	for _, line := range squeezedLines(shown) {
		pattern := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(line), "…", ".*") + "$")
		found := slices.IndexFunc(rest, pattern.MatchString)
		if found < 0 {
			return fmt.Errorf("the line %q is missing from its place in:\n%s", line, output)
		}
		rest = rest[found+1:]
	}
	return nil
}

func squeezedLines(text string) (lines []string) {
	for line := range strings.Lines(text) {
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	return lines
}

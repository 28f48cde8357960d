// Package manual checks the README and the pages of docs against each other and against the source.
package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const root = "../.."

var (
	codeBlock   = regexp.MustCompile("(?s)```.*?```")
	link        = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]+))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor = regexp.MustCompile(`[^a-z0-9 _-]`)
)

// prose returns a page without its blocks of code.
func prose(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return codeBlock.ReplaceAllString(string(text), "")
}

func pagesIn(t *testing.T, folder string) []string {
	pages, err := filepath.Glob(filepath.Join(root, folder, "*.md"))
	if err != nil || len(pages) == 0 {
		t.Fatalf("%s has no pages: %v", folder, err)
	}
	return pages
}

func anchorsOf(t *testing.T, page string) (anchors []string) {
	for _, match := range heading.FindAllStringSubmatch(prose(t, page), -1) {
		words := notInAnchor.ReplaceAllString(strings.ToLower(match[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	for _, page := range slices.Concat(pagesIn(t, "."), pagesIn(t, "docs")) {
		for _, match := range link.FindAllStringSubmatch(prose(t, page), -1) {
			target, anchor := page, match[2]
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.Contains(anchorsOf(t, target), anchor) {
				t.Errorf("%s: %s has no heading for #%s", page, target, anchor)
			}
		}
	}
}

func TestTheREADMEListsEveryPage(t *testing.T) {
	_, list, _ := strings.Cut(prose(t, root+"/README.md"), "\n## Docs\n")
	for _, page := range pagesIn(t, "docs") {
		if name := filepath.Base(page); !strings.Contains(list, "(docs/"+name+")") {
			t.Errorf("the README's list of docs lacks %s", name)
		}
	}
}

// Package names keeps a message readable that is about a thousand things.
package names

import (
	"fmt"
	"slices"
	"strings"
)

const named = 3

// Few reads "a, b, c and 2 more", in whatever order the names were added.
// The zero value has none, and copies share nothing.
type Few struct {
	first [named]string
	count int
}

// Of returns the names as a Few.
func Of(all ...string) (few Few) {
	for _, name := range all {
		few = few.With(name)
	}
	return few
}

// With returns a copy with a further name.
func (f Few) With(name string) Few {
	sorted := append(slices.Clone(f.first[:min(f.count, named)]), name)
	slices.Sort(sorted)
	copy(f.first[:], sorted)
	f.count++
	return f
}

func (f Few) String() string {
	text := strings.Join(f.first[:min(f.count, named)], ", ")
	if f.count > named {
		return fmt.Sprintf("%s and %d more", text, f.count-named)
	}
	return text
}

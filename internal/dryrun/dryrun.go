// Package dryrun recognises a request for a dry run in a place where unknown names are otherwise ignored.
package dryrun

import "regexp"

var spellings = regexp.MustCompile(`(?i)^dry[-_ ]?run$`)

// IsSpelt reports whether a name is dryRun in any of the usual spellings.
func IsSpelt(name string) bool { return spellings.MatchString(name) }

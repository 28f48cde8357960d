// Package excerpt keeps an error small when it quotes a large request.
package excerpt

import "strings"

// MaxBytes is the most that an excerpt takes. It has room for ten ordinary faults.
const MaxBytes = 4 << 10

const gap = " [...] "

// Of leaves out the middle of a long message. Its start names the field, and its end says what is wrong.
func Of(message string) string { return Within(message, MaxBytes) }

// Within is Of with another limit.
func Within(message string, maxBytes int) string {
	if len(message) <= maxBytes {
		return message
	}
	half := (maxBytes - len(gap)) / 2
	return strings.ToValidUTF8(message[:half]+gap+message[len(message)-half:], "")
}

// Package excerpt keeps an error small when it quotes a large request.
package excerpt

import "strings"

// MaxBytes is the most that an excerpt takes. It has room for ten ordinary faults.
const MaxBytes = 4 << 10

const gap = " [...] "

// Of leaves out the middle of a long message. Its start names the field, and its end says what is wrong.
func Of(message string) string {
	if len(message) <= MaxBytes {
		return message
	}
	half := (MaxBytes - len(gap)) / 2
	return strings.ToValidUTF8(message[:half]+gap+message[len(message)-half:], "")
}

package check

import (
	"regexp"
	"strconv"
	"strings"
)

// token matches the parts of PromQL that decide how a value must be escaped: a comment, a string in any of its three
// quotes, a regex matcher's operator, a word, or any other character.
var token = regexp.MustCompile(`(?s)#[^\r\n]*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|` + "`[^`]*`" + `|[=!]~|\w+|\S`)

// call is an open bracket, with the word before it and the index of the argument that is being read.
type call struct {
	function string
	argument int
}

// regexArgument is the only place, besides a matcher, where a string is a regular expression.
var regexArgument = call{function: "label_replace", argument: 4}

// queryPlaceholders returns those of a query that are not in a comment.
func queryPlaceholders(query string) (found []placeholder) {
	ahead := findPlaceholders(query)
	calls := []call{{}}
	var previous string
	for _, span := range token.FindAllStringIndex(query, -1) {
		text := query[span[0]:span[1]]
		isComment := text[0] == '#'
		isRegex := previous == "=~" || previous == "!~" || calls[len(calls)-1] == regexArgument
		for ; len(ahead) > 0 && ahead[0].start < span[1]; ahead = ahead[1:] {
			if !isComment {
				ahead[0].escape = escaperOf(text[0], isRegex)
				found = append(found, ahead[0])
			}
		}
		if !isComment {
			calls = follow(calls, previous, text)
			previous = text
		}
	}
	return found
}

// follow returns the brackets that are open after a token.
func follow(calls []call, previous, text string) []call {
	last := len(calls) - 1
	switch {
	case text == "(" && last > 0 && calls[last] == regexArgument:
		return append(calls, regexArgument) // A string may be in brackets of its own.
	case text == "(" || text == "{":
		return append(calls, call{function: previous})
	case (text == ")" || text == "}") && last > 0:
		return calls[:last]
	case text == ",":
		calls[last].argument++
	}
	return calls
}

// escaperOf returns the escape for a token that begins with a character, or nil if that is no quote.
func escaperOf(quote byte, isRegex bool) func(string) string {
	if !strings.ContainsRune("\"'`", rune(quote)) {
		return nil
	}
	return func(value string) string {
		if isRegex {
			value = regexp.QuoteMeta(value)
		}
		if quote == '`' {
			// Backquotes know no escape, and no name or label in Kubernetes has one. This form would at least
			// not end the string, and in a regular expression it is exact.
			return strings.ReplaceAll(value, "`", `\x60`)
		}
		quoted := strconv.Quote(value)
		return otherQuotes.Replace(quoted[1 : len(quoted)-1])
	}
}

// otherQuotes makes the inside of a Go string fit either of PromQL's quotes, which each refuse the other's escape.
var otherQuotes = strings.NewReplacer(`\\`, `\\`, `\"`, `\x22`, `'`, `\x27`)

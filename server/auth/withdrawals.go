package auth

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
)

var errWithdrawn = errors.New("the token has been withdrawn")

// withdrawals is the content of --withdrawals-file. The zero value has none.
type withdrawals struct {
	tokens map[string]bool
	// subjects has each subject's entries.
	subjects map[string][]withdrawal
}

// withdrawal is one entry, which has either Token or Subject.
type withdrawal struct {
	Token        string  `json:"token"`
	Subject      string  `json:"subject"`
	IssuedBefore *string `json:"issuedBefore"`

	// before is IssuedBefore, parsed.
	before time.Time
}

func parseWithdrawals(document []byte) (withdrawals, error) {
	var written struct {
		Withdrawn []json.RawMessage `json:"withdrawn"`
	}
	if err := unmarshalStrict(document, &written); err != nil {
		return withdrawals{}, err
	}
	// An editor's half-written file must not bring every token back.
	if written.Withdrawn == nil {
		return withdrawals{}, errors.New("it has no list called withdrawn; for none, write withdrawn: []")
	}
	all := withdrawals{tokens: map[string]bool{}, subjects: map[string][]withdrawal{}}
	for i, document := range written.Withdrawn {
		entry, err := parseWithdrawal(document)
		switch {
		case err != nil:
			return withdrawals{}, fmt.Errorf("withdrawn[%d]: %w", i, err)
		case entry.Token != "":
			all.tokens[entry.Token] = true
		default:
			all.subjects[entry.Subject] = append(all.subjects[entry.Subject], entry)
		}
	}
	return all, nil
}

func parseWithdrawal(document []byte) (entry withdrawal, err error) {
	if err := unmarshalStrict(document, &entry); err != nil {
		return entry, err
	}
	// An ID that was pasted with a blank would withdraw nothing, and nobody would notice.
	entry.Token = strings.TrimSpace(entry.Token)
	switch {
	case (entry.Token == "") == (entry.Subject == ""):
		return entry, errors.New("give either token or subject")
	case isSigned(entry.Token):
		return entry, errors.New("token is a whole token; give its ID, which `tidegate token id` prints")
	case entry.IssuedBefore == nil:
		return entry, nil
	case entry.Token != "":
		return entry, errors.New("issuedBefore goes with subject, not with token")
	}
	entry.before, err = time.Parse(time.RFC3339, *entry.IssuedBefore)
	if err != nil {
		const format = "issuedBefore: %q is not a time with its zone, such as 2027-01-31T09:00:00Z"
		return entry, fmt.Errorf(format, *entry.IssuedBefore)
	}
	return entry, nil
}

// has reports whether a token is withdrawn. One that does not say when it was issued counts as old.
func (w withdrawals) has(subject string, token *credential) bool {
	if w.tokens[token.id] || w.tokens[token.digest] {
		return true
	}
	for _, entry := range w.subjects[subject] {
		if entry.IssuedBefore == nil || token.issuedAt.Before(entry.before) {
			return true
		}
	}
	return false
}

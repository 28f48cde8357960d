// Package nodeid makes and reads the global IDs by which GraphQL clients cache and refetch objects.
package nodeid

import (
	"context"
	"encoding/base64"
	"errors"
	"strings"
)

// ErrMalformed means that a text is not an ID that this package has made.
var ErrMalformed = errors.New("not an id that this API has given out")

// ID names one object.
type ID struct {
	// Type is the object's type in the GraphQL schema.
	Type      string
	Namespace string
	Name      string
	// Part tells apart objects of one name: a workload's kind, a binding's cluster, or a sidecar set's scope.
	Part string
	// UID tells an object from an earlier one of the same name. It is empty for the types that have none.
	UID string
	// DryRun marks what a dry run has returned. Under the real object's ID, a client would cache it as the truth.
	DryRun bool
}

// No Kubernetes name or UID has the separator.
const (
	separator  = ":"
	dryRunMark = "dryRun"
)

type dryRunKey struct{}

// ForDryRun returns a context in which every ID is marked as a dry run's.
func ForDryRun(ctx context.Context) context.Context { return context.WithValue(ctx, dryRunKey{}, true) }

// Encode returns the ID as clients see it.
func (id ID) Encode(ctx context.Context) string {
	mark := ""
	if id.DryRun || ctx.Value(dryRunKey{}) != nil {
		mark = dryRunMark
	}
	text := strings.Join([]string{id.Type, id.Namespace, id.Name, id.Part, id.UID, mark}, separator)
	return base64.RawURLEncoding.EncodeToString([]byte(text))
}

// Parse reads what Encode has written. It does not check the names.
func Parse(encoded string) (ID, error) {
	text, err := base64.RawURLEncoding.DecodeString(encoded)
	fields := strings.SplitN(string(text), separator, 6)
	if err != nil || len(fields) < 6 {
		return ID{}, ErrMalformed
	}
	return ID{
		Type:      fields[0],
		Namespace: fields[1],
		Name:      fields[2],
		Part:      fields[3],
		UID:       fields[4],
		DryRun:    fields[5] != "",
	}, nil
}

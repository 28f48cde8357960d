package service

import (
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
	strictjson "sigs.k8s.io/json"
)

// decodeStrictly is convert for a spec that is too large to describe to the transports. They cannot refuse its unknown
// fields, so this does.
func decodeStrictly(from, to any) error {
	var text json.RawMessage
	if err := convert(from, &text); err != nil {
		return err
	}
	unknown, err := strictjson.UnmarshalStrict(text, to)
	if err != nil {
		return invalidAt(err.Error(), FieldError{Path: undecodablePath(text, to), Message: err.Error()})
	}
	if len(unknown) == 0 {
		return nil
	}
	var messages []string
	var faults []FieldError
	for _, fault := range unknown {
		messages = append(messages, fault.Error())
		if located, ok := errors.AsType[strictjson.FieldError](fault); ok {
			faults = append(faults, FieldError{Path: located.FieldPath(), Message: "there is no such field"})
		}
	}
	return invalidAt(JoinFaults(messages), faults...)
}

// undecodablePath returns the path of a value that keeps the text from being decoded into the type that like points
// to, or "". The decoder's own error has no indexes, and for a quantity no path at all.
func undecodablePath(text []byte, like any) string {
	var document any
	if err := strictjson.UnmarshalCaseSensitivePreserveInts(text, &document); err != nil {
		return ""
	}
	path := findFailing(nil, document, func(part any) bool {
		text, _ := json.Marshal(part) // It has come from JSON.
		empty := reflect.New(reflect.TypeOf(like).Elem()).Interface()
		return strictjson.UnmarshalCaseSensitivePreserveInts(text, empty) != nil
	})
	if path == nil {
		return ""
	}
	return path.String()
}

// findFailing descends from a value that fails to the first part of it that does. Fails tries a document that has
// only the given value, at the path.
func findFailing(path *field.Path, value any, fails func(any) bool) *field.Path {
	switch value := value.(type) {
	case map[string]any:
		if fails(map[string]any{}) {
			return path
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			failsAtKey := func(part any) bool { return fails(map[string]any{key: part}) }
			if failsAtKey(value[key]) {
				return findFailing(path.Child(key), value[key], failsAtKey)
			}
		}
	case []any:
		if fails([]any{}) {
			return path
		}
		failsAsItem := func(part any) bool { return fails([]any{part}) }
		if i := slices.IndexFunc(value, failsAsItem); i >= 0 {
			return findFailing(path.Index(i), value[i], failsAsItem)
		}
	}
	return path
}

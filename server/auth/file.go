package auth

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"reflect"

	strictjson "sigs.k8s.io/json"

	"tidegate.dev/tidegate/internal/decode"
)

// settingsFile is a file in YAML or JSON that the server reads again while it runs. It is for one goroutine.
type settingsFile struct {
	// path is empty if the server has no such file.
	path string
	// apply checks a new document, and puts it in force unless it returns an error.
	apply func(document []byte) error

	// applied is the content that is in force.
	applied  []byte
	failures failureLog
}

// load applies the file, unless it is as it was last applied.
func (f *settingsFile) load() error {
	if f.path == "" {
		return nil
	}
	content, err := os.ReadFile(f.path)
	if err != nil {
		return err
	}
	if f.applied != nil && bytes.Equal(content, f.applied) {
		return nil
	}
	document, err := decode.Config.File(content, decode.Undeclared)
	if err != nil {
		return fmt.Errorf("%s is %w", f.path, err)
	}
	if document == nil {
		return fmt.Errorf("%s is empty", f.path)
	}
	if err := f.apply(document); err != nil {
		return fmt.Errorf("%s: %w", f.path, err)
	}
	f.applied = content
	return nil
}

// reload is load for a running server, which passes over a bad file.
func (f *settingsFile) reload(log *slog.Logger) {
	before := f.applied
	err := f.load()
	f.failures.report(log, "A file is passed over, and its last good content stays in force", err)
	if !bytes.Equal(before, f.applied) {
		log.Info("A changed file is in force", "path", f.path)
	}
}

// failureLog logs a failure once, however often it repeats. It is for one goroutine.
type failureLog struct{ last string }

func (f *failureLog) report(log *slog.Logger, message string, err error) {
	if err == nil {
		f.last = ""
		return
	}
	if err.Error() != f.last {
		log.Warn(message, "error", err)
	}
	f.last = err.Error()
}

// unmarshalStrict refuses a field that is unknown or in the wrong case, and words a wrong type without Go's names.
func unmarshalStrict(document []byte, into any) error {
	unknown, err := strictjson.UnmarshalStrict(document, into)
	mismatch, isMismatch := errors.AsType[*json.UnmarshalTypeError](err)
	if !isMismatch {
		return errors.Join(append(unknown, err)...)
	}
	want := "a mapping"
	switch mismatch.Type.Kind() {
	case reflect.String:
		want = "text, in quotes if it looks like something else"
	case reflect.Slice:
		want = "a list"
	default:
	}
	if mismatch.Field == "" {
		return errors.New("it must be " + want)
	}
	return fmt.Errorf("%s must be %s", mismatch.Field, want)
}

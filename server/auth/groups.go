package auth

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"tidegate.dev/tidegate/internal/decode"
)

// groupGrants maps an issuer's groups to what their members may do.
type groupGrants map[string]Grants

func loadGroupGrants(path string) (groups groupGrants, err error) {
	if path == "" {
		return groups, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	document, err := decode.Config.File(text, decode.Undeclared)
	if err != nil {
		return nil, fmt.Errorf("%s is %w", path, err)
	}
	var file struct {
		Groups groupGrants `json:"groups"`
	}
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&file)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s is not of the form groups: {GROUP: {NAMESPACE: ROLE}}: %w", path, err)
	}
	// An editor's half-written file must not take everyone's rights away.
	if file.Groups == nil {
		return nil, fmt.Errorf("%s has no groups", path)
	}
	for group, grants := range file.Groups {
		if err := grants.validate(); err != nil {
			return nil, fmt.Errorf("%s: group %q: %w", path, group, err)
		}
	}
	return file.Groups, nil
}

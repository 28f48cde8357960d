// Package revision names a template by a hash of its content.
package revision

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
)

// Hash is stored in pods, and a different result for the same template would upgrade or replace all of them. So
// it rests on nothing that a library may change: keys are sorted, and nulls and empty values dropped.
func Hash(template any) string {
	var tree any
	text, _ := json.Marshal(template) // Kubernetes' types always marshal.
	_ = json.Unmarshal(text, &tree)
	text, _ = json.Marshal(prune(tree))
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:8])
}

// prune returns nil for a value that says nothing. A list keeps its places: "" is an argument too.
func prune(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			value[key] = prune(field)
			if value[key] == nil || field == "" {
				delete(value, key)
			}
		}
		if len(value) == 0 {
			return nil
		}
	case []any:
		if len(value) == 0 {
			return nil
		}
		for i := range value {
			value[i] = prune(value[i])
		}
	}
	return value
}

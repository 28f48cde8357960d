package driver

import (
	"encoding/json"
	"reflect"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/expirable"
	"k8s.io/apimachinery/pkg/runtime"
)

// decodedLife is how long the result of decoding a text is remembered.
const decodedLife = 10 * time.Second

type decodedKey struct {
	as   reflect.Type
	text string
}

// decoded is made on first use, because it runs a goroutine that the command line does not need.
var decoded = sync.OnceValue(func() *expirable.LRU[decodedKey, any] {
	return expirable.NewLRU[decodedKey, any](0, nil, decodedLife)
})

// Decode parses JSON. Each look at a rollout reads the same few templates, and parsing them would be a third of its
// work, so results are remembered. Callers share them, and must not change them.
func Decode[T any](text string) (*T, error) {
	key := decodedKey{as: reflect.TypeFor[T](), text: text}
	if known, ok := decoded().Get(key); ok {
		return known.(*T), nil
	}
	value := new(T)
	if err := json.Unmarshal([]byte(text), value); err != nil {
		return nil, err
	}
	decoded().Add(key, value)
	return value, nil
}

// Encode returns a value of Kubernetes' types or ours as JSON.
func Encode(value any) runtime.RawExtension {
	text, _ := json.Marshal(value) // Those types always marshal.
	return runtime.RawExtension{Raw: text}
}

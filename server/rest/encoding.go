package rest

import (
	"bytes"
	"io"
	"reflect"

	"github.com/danielgtaylor/huma/v2"
	lru "github.com/hashicorp/golang-lru/v2"

	"tidegate.dev/tidegate/store"
)

const (
	// maxEncodedRollouts is how many rollouts' replies a replica keeps.
	maxEncodedRollouts = 128
	// maxEncodedBytes is the longest reply that it keeps.
	maxEncodedBytes = 16 << 10
)

// replyEncoder writes JSON as huma does, but encodes a rollout again only if it differs from the last reply about it.
// Comparing is cheaper than encoding, because the views of a rollout that has not changed share their lists.
type replyEncoder struct {
	byUID *lru.Cache[string, *encodedRollout]
}

type encodedRollout struct {
	view store.Rollout
	text []byte
}

// jsonFormats returns huma's default formats, with a new replyEncoder.
func jsonFormats() map[string]huma.Format {
	byUID, _ := lru.New[string, *encodedRollout](maxEncodedRollouts) // It fails only for a size below 1.
	format := huma.Format{Marshal: replyEncoder{byUID}.encode, Unmarshal: huma.DefaultJSONFormat.Unmarshal}
	return map[string]huma.Format{"application/json": format, "json": format}
}

func (e replyEncoder) encode(w io.Writer, body any) error {
	view, _ := body.(*store.Rollout)
	if view == nil {
		return huma.DefaultJSONFormat.Marshal(w, body)
	}
	text, err := e.textOf(view)
	if err != nil {
		return err
	}
	_, err = w.Write(text)
	return err
}

func (e replyEncoder) textOf(view *store.Rollout) ([]byte, error) {
	last, known := e.byUID.Get(view.UID)
	if known && reflect.DeepEqual(&last.view, view) {
		return last.text, nil
	}
	var text bytes.Buffer
	if err := huma.DefaultJSONFormat.Marshal(&text, view); err != nil {
		return nil, err
	}
	if text.Len() <= maxEncodedBytes {
		e.byUID.Add(view.UID, &encodedRollout{view: *view, text: text.Bytes()})
	}
	return text.Bytes(), nil
}

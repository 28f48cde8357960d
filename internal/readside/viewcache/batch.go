package viewcache

import (
	"slices"
	"sync"
)

// maxBatchFields keeps one batch from blocking Redis for long.
const maxBatchFields = 100

// batcher joins reads of single fields. One batch is under way at a time, and the reads that arrive meanwhile form the
// next. So a read that comes alone waits for nothing, and none gets a value that was fetched before it arrived.
type batcher struct {
	mu sync.Mutex
	// open is the batch that reads may still join, or nil.
	open *batch
	// lastDone is the done of the newest batch, or nil.
	lastDone chan struct{}
}

type batch struct {
	fields []any
	// values is set before done is closed. It has one for each field, or none after a failure.
	values []any
	done   chan struct{}
	// previousDone is nil for the very first batch.
	previousDone chan struct{}
}

// get returns a field's value, or nil if it has none or the fetch fails. The caller that begins a batch fetches it for
// all.
func (b *batcher) get(field string, fetch func(fields []any) ([]any, error)) any {
	joined, index, isFirst := b.join(field)
	if isFirst {
		b.send(joined, fetch)
	}
	<-joined.done
	if index >= len(joined.values) {
		return nil
	}
	return joined.values[index]
}

// join returns the open batch, and the field's place in it.
func (b *batcher) join(field any) (_ *batch, index int, isFirst bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	isFirst = b.open == nil || len(b.open.fields) == maxBatchFields
	if isFirst {
		b.open = &batch{done: make(chan struct{}), previousDone: b.lastDone}
		b.lastDone = b.open.done
	}
	index = slices.Index(b.open.fields, field)
	if index < 0 {
		index = len(b.open.fields)
		b.open.fields = append(b.open.fields, field)
	}
	return b.open, index, isFirst
}

// send waits for the previous batch, and then closes this one to further reads and fetches it.
func (b *batcher) send(next *batch, fetch func(fields []any) ([]any, error)) {
	defer close(next.done)
	if next.previousDone != nil {
		<-next.previousDone
	}
	b.mu.Lock()
	if b.open == next {
		b.open = nil
	}
	b.mu.Unlock()

	values, err := fetch(next.fields)
	if err == nil {
		next.values = values
	}
}

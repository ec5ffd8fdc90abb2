//go:build cgo

package spansink

import (
	"sync"
	"time"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
)

// Short, since the library's own delay follows.
const linger = 5 * time.Millisecond

// batcher keeps the request that a sink's processors are filling. Its lock is held while the
// library's queue is full, which is what makes producers wait.
type batcher struct {
	sink *nativeSink

	mu   sync.Mutex
	open *request
}

func (b *batcher) add(span sdktrace.ReadOnlySpan) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.open == nil {
		b.open = spareRequests.Get().(*request)
		time.AfterFunc(linger, b.drain)
	}
	b.open.add(span, b.sink)
}

// drain returns once the library has every span added so far. The next flush reports any failure.
func (b *batcher) drain() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.open != nil {
		_ = b.open.send(b.sink)
		spareRequests.Put(b.open)
		b.open = nil
	}
}

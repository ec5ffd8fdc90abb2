//go:build cgo

package spansink

import (
	"sync"
	"time"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
)

const (
	batchSpans = 512
	batchBytes = 1 << 20
	// Batches are encoded side by side, and handed over in order.
	batchesAtOnce = 4
	// Short, since the library's own delay follows.
	linger = 5 * time.Millisecond
)

// batcher gathers ended spans, so that they are encoded off the application's goroutines and
// share one cgo call.
type batcher struct {
	sink  *nativeSink
	slots chan struct{}

	mu     sync.Mutex
	spans  []sdktrace.ReadOnlySpan
	bytes  int
	timer  *time.Timer
	latest *call
}

func newBatcher(sink *nativeSink) *batcher {
	return &batcher{sink: sink, slots: make(chan struct{}, batchesAtOnce), latest: start(func() error { return nil })}
}

func (b *batcher) add(span sdktrace.ReadOnlySpan) {
	bytes := weigh(span)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.spans = append(b.spans, span)
	b.bytes += bytes
	if len(b.spans) == 1 {
		b.timer = time.AfterFunc(linger, b.drain)
	}
	if len(b.spans) == batchSpans || b.bytes >= batchBytes {
		b.dispatch()
	}
}

// drain returns once the library has every span added so far.
func (b *batcher) drain() {
	b.mu.Lock()
	if len(b.spans) > 0 {
		b.dispatch()
	}
	latest := b.latest
	b.mu.Unlock()
	<-latest.done
}

// dispatch waits for a slot with the lock held, which is what makes producers wait.
func (b *batcher) dispatch() {
	spans, previous := b.spans, b.latest
	b.spans, b.bytes = make([]sdktrace.ReadOnlySpan, 0, len(spans)), 0
	b.timer.Stop()
	b.slots <- struct{}{}
	b.latest = start(func() error {
		defer func() { <-b.slots }()
		// The library counts any failure, and the next flush reports it.
		err := b.sink.send(spans, func(request []byte) error {
			<-previous.done
			return b.sink.write(request)
		})
		<-previous.done
		return err
	})
}

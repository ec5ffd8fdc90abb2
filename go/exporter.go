//go:build cgo

package spansink

import (
	"cmp"
	"context"
	"slices"
	"sync"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
)

// SpanExporter is for those who bring their own processor. An export succeeds only once its spans
// are durable.
//
// The SDK's batch processor drops spans when its queue is full, unless it is given
// [sdktrace.WithBlocking]; [Sink.SpanProcessor] never does.
type SpanExporter struct {
	sink *Sink
	end  func(context.Context) error

	mu       sync.Mutex
	isClosed bool
}

// NewFileSpanExporter opens one file, which the exporter's Shutdown releases.
func NewFileSpanExporter(settings FileSettings) (*SpanExporter, error) {
	sink, err := openFields(settings)
	if err != nil {
		return nil, err
	}
	return &SpanExporter{sink: sink, end: sink.Shutdown}, nil
}

// SpanExporter returns an exporter to all of the sink's destinations. Its Shutdown leaves the sink open.
func (s *Sink) SpanExporter() *SpanExporter {
	return &SpanExporter{sink: s, end: s.finalFlush}
}

// Paths returns the absolute paths of the files that the exporter writes.
func (e *SpanExporter) Paths() []string {
	return e.sink.Paths()
}

// ExportSpans writes a batch and waits until it is durable. An ended ctx stops only the wait, since
// no processor would offer the batch again.
func (e *SpanExporter) ExportSpans(ctx context.Context, spans []sdktrace.ReadOnlySpan) error {
	// The caller reuses its slice as soon as this returns.
	return e.start(slices.Clone(spans)).wait(ctx)
}

func (e *SpanExporter) start(spans []sdktrace.ReadOnlySpan) *call {
	e.mu.Lock()
	defer e.mu.Unlock()
	native, isClosed := e.sink.native, e.isClosed
	return e.sink.exports.start(func() error {
		if isClosed {
			closed := &failure{ErrClosed, "the exporter was already shut down"}
			native.countLost(len(spans), closed.message)
			return closed
		}
		return export(native, spans)
	})
}

// export hands a large batch over in parts, so that the library writes one while the next is encoded.
func export(sink *nativeSink, spans []sdktrace.ReadOnlySpan) error {
	request := spareRequests.Get().(*request)
	defer spareRequests.Put(request)
	var last error
	lost := sink.export(func() {
		for _, span := range spans {
			if span != nil {
				request.add(span, sink)
			}
		}
		last = request.send(sink)
	})
	// The last part tells a closed sink from other losses.
	return cmp.Or(last, lost)
}

// Shutdown waits for the exports under way. It returns [ErrLost] if any span was ever lost.
func (e *SpanExporter) Shutdown(ctx context.Context) error {
	e.mu.Lock()
	e.isClosed = true
	e.mu.Unlock()
	return e.end(ctx)
}

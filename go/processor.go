//go:build cgo

package spansink

import (
	"context"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
)

// SpanProcessor returns a processor that hands a provider's spans to this sink. It never drops one:
// when the queue is full, ending a span waits.
//
// Shutting the provider down flushes the sink and reports every loss. The sink stays open.
func (s *Sink) SpanProcessor() sdktrace.SpanProcessor {
	return &processor{s}
}

type processor struct{ sink *Sink }

func (*processor) OnStart(context.Context, sdktrace.ReadWriteSpan) {}

func (p *processor) OnEnd(span sdktrace.ReadOnlySpan) {
	if span.SpanContext().IsSampled() {
		p.sink.ended.add(span)
	}
}

func (p *processor) ForceFlush(ctx context.Context) error { return p.sink.Flush(ctx) }
func (p *processor) Shutdown(ctx context.Context) error   { return p.sink.finalFlush(ctx) }

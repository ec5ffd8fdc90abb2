// Writes the trace of ../README.md through the Go SDK.
package main

import (
	"bytes"
	"context"
	"log"
	"math"
	"os"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"local/spansink"
)

type fixedIDs struct{}

func (fixedIDs) NewIDs(context.Context) (trace.TraceID, trace.SpanID) {
	return trace.TraceID{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16}, trace.SpanID(repeated(0x11))
}

func (fixedIDs) NewSpanID(context.Context, trace.TraceID) trace.SpanID {
	return trace.SpanID(repeated(0x22))
}

func repeated(value byte) []byte { return bytes.Repeat([]byte{value}, 16) }

func at(nanos int64) trace.SpanEventOption {
	return trace.WithTimestamp(time.Unix(1_800_000_000, nanos))
}

func main() {
	sink, err := spansink.Open(spansink.Config{OutputDirectory: os.Args[1], Format: spansink.Format(os.Args[2])})
	if err != nil {
		log.Fatal(err)
	}
	tracer := sdktrace.NewTracerProvider(
		sdktrace.WithSpanProcessor(sink.SpanProcessor()),
		sdktrace.WithIDGenerator(fixedIDs{}),
		sdktrace.WithResource(resource.NewSchemaless(attribute.String("service.name", "parity"))),
	).Tracer("parity", trace.WithInstrumentationVersion("1.0"))

	ctx, root := tracer.Start(context.Background(), "invoke_agent planner", at(1), trace.WithAttributes(
		attribute.String("text", "say \"hi\"\n東京 🙂"),
		attribute.Int("count", 42),
		attribute.Float64("ratio", 0.25),
		attribute.Bool("done", true),
		attribute.StringSlice("tags", []string{"a", "b"}),
		attribute.IntSlice("sizes", []int{1, 2}),
	))
	cause := trace.NewSpanContext(trace.SpanContextConfig{
		TraceID:    trace.TraceID(repeated(0xaa)),
		SpanID:     trace.SpanID(repeated(0xbb)),
		TraceFlags: trace.FlagsSampled,
		Remote:     true,
	})
	_, child := tracer.Start(ctx, "execute_tool search", at(250_000_000),
		trace.WithSpanKind(trace.SpanKindClient),
		trace.WithAttributes(attribute.Float64("infinite", math.Inf(1)), attribute.String("empty", "")),
		trace.WithLinks(trace.Link{SpanContext: cause, Attributes: []attribute.KeyValue{attribute.String("why", "cause")}}),
	)
	child.AddEvent("retry", at(500_000_000), trace.WithAttributes(attribute.Int("attempt", 2)))
	child.SetStatus(codes.Error, "timed out")
	child.End(at(750_000_000))
	root.SetStatus(codes.Ok, "")
	root.End(at(2_000_000_002))

	if err := sink.Close(); err != nil {
		log.Fatal(err)
	}
}

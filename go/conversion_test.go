package spansink_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"local/spansink"
)

type officialClient struct {
	otlptrace.Client
	data tracepb.TracesData
}

func (c *officialClient) UploadTraces(_ context.Context, groups []*tracepb.ResourceSpans) error {
	c.data.ResourceSpans = groups
	return nil
}

func randomValue(random *rand.Rand, depth int) attribute.Value {
	switch random.IntN(9 - 2*min(depth/3, 1)) {
	case 0:
		return attribute.Value{}
	case 1:
		return attribute.BoolValue(random.IntN(2) == 0)
	case 2:
		return attribute.Int64Value(int64(random.Uint64()) >> random.IntN(64))
	case 3:
		return attribute.Float64Value(math.Float64frombits(random.Uint64()))
	case 4:
		return attribute.StringValue(strings.Repeat("é", random.IntN(1<<random.IntN(11))))
	case 5:
		return attribute.ByteSliceValue(fmt.Appendf(nil, "%.*s", random.IntN(3), "\xff\x00"))
	case 6:
		return attribute.Int64SliceValue(make([]int64, random.IntN(3)))
	case 7:
		return attribute.SliceValue(randomValue(random, depth+1), randomValue(random, depth+1))
	}
	return attribute.MapValue(randomAttributes(random, depth+1)...)
}

func randomAttributes(random *rand.Rand, depth int) (list []attribute.KeyValue) {
	for index := range random.IntN(4) {
		list = append(list, attribute.KeyValue{Key: attribute.Key(fmt.Sprint("key", index)), Value: randomValue(random, depth)})
	}
	return list
}

func TestTheFileHoldsExactlyTheOfficialConversion(t *testing.T) {
	random, recorder := rand.New(rand.NewPCG(1, 1)), tracetest.NewSpanRecorder()
	tracer := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(recorder)).
		Tracer("lib", trace.WithSchemaURL("schema"), trace.WithInstrumentationAttributes(attribute.Int("a", 1)))
	parent, root := tracer.Start(background, "root")
	for _, name := range numbers(400) {
		_, span := tracer.Start(parent, name, trace.WithAttributes(randomAttributes(random, 0)...))
		span.AddEvent(name, trace.WithAttributes(randomAttributes(random, 0)...))
		span.AddLink(trace.Link{SpanContext: root.SpanContext(), Attributes: randomAttributes(random, 0)})
		span.SetStatus(codes.Code(random.IntN(3)), name)
		span.End()
	}
	var official officialClient
	ok(t, otlptrace.NewUnstarted(&official).ExportSpans(background, recorder.Ended()))

	sink := open(t, spansink.Config{Format: spansink.FormatProto, ScheduledDelay: math.MaxInt64})
	ok(t, sink.SpanExporter().ExportSpans(background, recorder.Ended()))
	var written tracepb.TracesData
	ok(t, proto.Unmarshal(frames(sink.Paths()[0])[0], &written))
	if !proto.Equal(&written, &official.data) {
		t.Fatalf("got %.2000v\nwant %.2000v", &written, &official.data)
	}
}

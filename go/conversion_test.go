package spansink_test

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/sdk/instrumentation"
	"go.opentelemetry.io/otel/sdk/resource"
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
	switch random.IntN(12 - 2*min(depth/3, 1)) {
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
		return attribute.Int64SliceValue([]int64{random.Int64(), -1}[random.IntN(3):])
	case 7:
		return attribute.BoolSliceValue([]bool{true, false}[random.IntN(3):])
	case 8:
		return attribute.Float64SliceValue([]float64{random.Float64(), 0}[random.IntN(3):])
	case 9:
		return attribute.StringSliceValue([]string{"東京", ""}[random.IntN(3):])
	case 10:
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

func pick[T any](random *rand.Rand, choices ...T) T {
	return choices[random.IntN(len(choices))]
}

func randomContext(random *rand.Rand, id int) trace.SpanContext {
	return trace.NewSpanContext(trace.SpanContextConfig{
		TraceID:    trace.TraceID{1, byte(random.Uint32())},
		SpanID:     trace.SpanID{byte(id), byte(id >> 8)},
		TraceFlags: trace.TraceFlags(random.Uint32()),
		TraceState: must(trace.ParseTraceState(pick(random, "", "a=1,b=2"))),
		Remote:     pick(random, false, true),
	})
}

func randomSpan(random *rand.Rand, id int, resources []*resource.Resource) tracetest.SpanStub {
	at := func() time.Time { return time.Unix(0, pick(random, -5, 0, random.Int64())) }
	dropped := func() int { return pick(random, 0, random.IntN(999), math.MaxInt) }
	span := tracetest.SpanStub{
		Name:              fmt.Sprint(id),
		SpanContext:       randomContext(random, id),
		Parent:            randomContext(random, random.IntN(3)),
		SpanKind:          trace.SpanKind(random.IntN(6)),
		StartTime:         at(),
		EndTime:           at(),
		Attributes:        randomAttributes(random, 0),
		Status:            sdktrace.Status{Code: codes.Code(random.IntN(3)), Description: pick(random, "", "why")},
		DroppedAttributes: dropped(),
		DroppedEvents:     dropped(),
		DroppedLinks:      dropped(),
		Resource:          pick(random, resources...),
		InstrumentationScope: pick(random,
			instrumentation.Scope{},
			instrumentation.Scope{Name: "bare"},
			instrumentation.Scope{Name: "lib", Version: "2", SchemaURL: "schema", Attributes: attribute.NewSet(attribute.Int("a", 1))},
		),
	}
	for range random.IntN(3) {
		span.Events = append(span.Events, sdktrace.Event{
			Name: pick(random, "", "event"), Time: at(), Attributes: randomAttributes(random, 0), DroppedAttributeCount: dropped(),
		})
		span.Links = append(span.Links, sdktrace.Link{
			SpanContext: randomContext(random, random.IntN(3)), Attributes: randomAttributes(random, 0), DroppedAttributeCount: dropped(),
		})
	}
	return span
}

// byName gives each span a request of its own, since how spans are grouped means nothing.
func byName(data *tracepb.TracesData) map[string]*tracepb.ResourceSpans {
	spans := map[string]*tracepb.ResourceSpans{}
	for _, outer := range data.ResourceSpans {
		for _, inner := range outer.ScopeSpans {
			for _, span := range inner.Spans {
				alone := &tracepb.ScopeSpans{Scope: inner.Scope, SchemaUrl: inner.SchemaUrl, Spans: []*tracepb.Span{span}}
				spans[span.Name] = &tracepb.ResourceSpans{Resource: outer.Resource, SchemaUrl: outer.SchemaUrl, ScopeSpans: []*tracepb.ScopeSpans{alone}}
			}
		}
	}
	return spans
}

func TestTheFileHoldsExactlyTheOfficialConversion(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	resources := []*resource.Resource{nil, resource.Default(), resource.NewWithAttributes("schema", attribute.Bool("a", true))}
	var spans tracetest.SpanStubs
	for id := range 1000 {
		spans = append(spans, randomSpan(random, 1+id, resources))
	}
	var official officialClient
	ok(t, otlptrace.NewUnstarted(&official).ExportSpans(background, spans.Snapshots()))

	sink := open(t, spansink.Config{Format: spansink.FormatProto})
	ok(t, sink.SpanExporter().ExportSpans(background, spans.Snapshots()))
	var written tracepb.TracesData
	ok(t, proto.Unmarshal(bytes.Join(frames(sink.Paths()[0]), nil), &written))
	got, want := byName(&written), byName(&official.data)
	for _, span := range spans {
		if got[span.Name] == nil || !proto.Equal(got[span.Name], want[span.Name]) {
			t.Fatalf("got %.2000v\nwant %.2000v", got[span.Name], want[span.Name])
		}
	}
}

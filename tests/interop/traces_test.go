package interop

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

func addSpan(scope ptrace.ScopeSpans, number uint64) ptrace.Span {
	span := scope.Spans().AppendEmpty()
	span.SetTraceID(pcommon.TraceID{15: 7})
	span.SetSpanID(pcommon.SpanID(binary.BigEndian.AppendUint64(nil, number)))
	span.SetName(fmt.Sprint("span ", number))
	return span
}

// oddTraces sets every field of the protocol, with the values that encoders get wrong.
func oddTraces() ptrace.Traces {
	traces := ptrace.NewTraces()
	resource := traces.ResourceSpans().AppendEmpty()
	resource.SetSchemaUrl("resource-schema")
	resource.Resource().Attributes().PutStr("service.name", "interop")
	resource.Resource().SetDroppedAttributesCount(1)
	scope := resource.ScopeSpans().AppendEmpty()
	scope.SetSchemaUrl("scope-schema")
	scope.Scope().SetName("odd")
	scope.Scope().SetVersion("1.0")
	scope.Scope().Attributes().PutBool("scoped", true)
	scope.Scope().SetDroppedAttributesCount(2)

	span := addSpan(scope, 1)
	span.SetParentSpanID(pcommon.SpanID{0: 0xff})
	span.TraceState().FromRaw("vendor=a")
	span.SetFlags(0x301)
	span.SetKind(ptrace.SpanKindConsumer)
	span.SetStartTimestamp(1<<53 + 1)
	span.SetEndTimestamp(math.MaxUint64)
	span.Status().SetCode(ptrace.StatusCodeError)
	span.Status().SetMessage("line\nbreak")
	span.SetDroppedAttributesCount(math.MaxUint32)
	span.SetDroppedEventsCount(3)
	span.SetDroppedLinksCount(4)
	putOddValues(span.Attributes())

	event := span.Events().AppendEmpty()
	event.SetName("event")
	event.SetTimestamp(5)
	event.SetDroppedAttributesCount(6)
	putOddValues(event.Attributes())
	link := span.Links().AppendEmpty()
	link.SetTraceID(pcommon.TraceID{0: 0xaa})
	link.SetSpanID(pcommon.SpanID{7: 0xbb})
	link.TraceState().FromRaw("vendor=b")
	link.SetFlags(0x100)
	link.SetDroppedAttributesCount(7)
	putOddValues(link.Attributes())

	addSpan(scope, 2).SetName("")
	addSpan(scope, 3).Attributes().PutStr("larger than a record", strings.Repeat("é\"", 500_000))
	return traces
}

func putOddValues(values pcommon.Map) {
	values.PutInt("lowest", math.MinInt64)
	values.PutInt("highest", math.MaxInt64)
	values.PutInt("zero", 0)
	for index, number := range []float64{math.NaN(), math.Inf(1), math.Inf(-1), 0, 1, 1e21, 5e-324, math.MaxFloat64} {
		values.PutDouble(fmt.Sprint("double ", index), number)
	}
	values.PutBool("false", false)
	values.PutStr("", "")
	values.PutStr("key \"\n", "\x00\x1f\x7f\\\"</script>\u2028\uFFFD東京🙂")
	values.PutEmpty("nothing")
	values.PutEmptyBytes("no bytes")
	values.PutEmptyBytes("bytes").Append(0, 0xfb, 0xff, 0xfe)
	values.PutEmptyMap("empty map")
	values.PutEmptySlice("empty list")
	check(values.PutEmptySlice("mixed").FromRaw([]any{nil, 1, 1.5, "a", []any{map[string]any{"in": true}}}))
}

// randomTraces is the same at every call, and large enough to be split into several records.
func randomTraces(spans int) ptrace.Traces {
	random := rand.New(rand.NewPCG(1, 2))
	traces := ptrace.NewTraces()
	var scope ptrace.ScopeSpans
	for number := range spans {
		if number%50 == 0 {
			resource := traces.ResourceSpans().AppendEmpty()
			resource.Resource().Attributes().PutInt("process", int64(number))
			scope = resource.ScopeSpans().AppendEmpty()
		}
		span := addSpan(scope, uint64(100+number))
		span.SetStartTimestamp(pcommon.Timestamp(random.Uint64()))
		for index := range random.IntN(10) {
			setRandom(span.Attributes().PutEmpty(fmt.Sprint(index)), random)
		}
	}
	return traces
}

func setRandom(value pcommon.Value, random *rand.Rand) {
	switch random.IntN(6) {
	case 0:
		value.SetInt(int64(random.Uint64()) >> random.IntN(64))
	case 1:
		value.SetDouble(math.Float64frombits(random.Uint64()))
	case 2:
		for items := value.SetEmptySlice(); random.IntN(3) > 0; {
			setRandom(items.AppendEmpty(), random)
		}
	case 3:
		setRandom(value.SetEmptyMap().PutEmpty("in"), random)
	default:
		text := make([]rune, random.IntN(1000))
		for index := range text {
			text[index] = random.Int32N(1 << random.IntN(21))
		}
		value.SetStr(string(text))
	}
}

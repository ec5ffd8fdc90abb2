//go:build cgo

package spansink

import (
	"math"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/sdk/instrumentation"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protowire"
)

const (
	lengthBytes = 5
	// Within what the library decodes. It turns what is deeper than 24 levels into text itself.
	maxDepth = 128
)

// wire is the SDK's values as protobuf, with the field numbers of OTLP's .proto files. A test holds
// it to otlptrace's conversion, which alone takes longer than writing a span may: it allocates
// thrice for each attribute and checks all text. Here the library mends invalid UTF-8.
type wire []byte

func (w *wire) span(span sdktrace.ReadOnlySpan) {
	parent := span.Parent()
	w.context(span.SpanContext(), 16, parent.IsRemote())
	if id := parent.SpanID(); id.IsValid() {
		w.bytes(4, id[:])
	}
	w.text(5, span.Name())
	w.number(6, int64(span.SpanKind()))
	w.time(7, span.StartTime())
	w.time(8, span.EndTime())
	w.attributes(9, span.Attributes(), 0)
	w.count(10, span.DroppedAttributes())
	for _, event := range span.Events() {
		at := w.open(11)
		w.time(1, event.Time)
		w.text(2, event.Name)
		w.attributes(3, event.Attributes, 0)
		w.count(4, event.DroppedAttributeCount)
		w.close(at)
	}
	w.count(12, span.DroppedEvents())
	for _, link := range span.Links() {
		at := w.open(13)
		w.context(link.SpanContext, 6, link.SpanContext.IsRemote())
		w.attributes(4, link.Attributes, 0)
		w.count(5, link.DroppedAttributeCount)
		w.close(at)
	}
	w.count(14, span.DroppedLinks())
	w.status(span.Status())
}

func (w *wire) scope(scope instrumentation.Scope) {
	w.text(1, scope.Name)
	w.text(2, scope.Version)
	w.attributes(3, scope.Attributes.ToSlice(), 0)
}

// context writes what a span and a link have in common.
func (w *wire) context(context trace.SpanContext, flagsField protowire.Number, isRemote bool) {
	traceID, spanID := context.TraceID(), context.SpanID()
	w.bytes(1, traceID[:])
	w.bytes(2, spanID[:])
	w.text(3, context.TraceState().String())
	flags := tracepb.SpanFlags(context.TraceFlags()) | tracepb.SpanFlags_SPAN_FLAGS_CONTEXT_HAS_IS_REMOTE_MASK
	if isRemote {
		flags |= tracepb.SpanFlags_SPAN_FLAGS_CONTEXT_IS_REMOTE_MASK
	}
	*w = protowire.AppendFixed32(w.tag(flagsField, protowire.Fixed32Type), uint32(flags))
}

func (w *wire) status(status sdktrace.Status) {
	at := w.open(15)
	w.text(2, status.Description)
	switch status.Code {
	case codes.Ok:
		w.number(3, int64(tracepb.Status_STATUS_CODE_OK))
	case codes.Error:
		w.number(3, int64(tracepb.Status_STATUS_CODE_ERROR))
	}
	w.close(at)
}

func (w *wire) attributes(field protowire.Number, list []attribute.KeyValue, depth int) {
	for index := range list {
		at := w.open(field)
		w.text(1, string(list[index].Key))
		w.value(2, &list[index].Value, depth)
		w.close(at)
	}
}

func (w *wire) value(field protowire.Number, value *attribute.Value, depth int) {
	at := w.open(field)
	switch kind := value.Type(); {
	case kind == attribute.STRING:
		w.text(1, value.AsString())
	case kind == attribute.BOOL:
		w.number(2, int64(protowire.EncodeBool(value.AsBool())))
	case kind == attribute.INT64:
		w.number(3, value.AsInt64())
	case kind == attribute.FLOAT64:
		w.fixed64(4, math.Float64bits(value.AsFloat64()))
	case kind == attribute.BYTESLICE:
		w.bytes(7, value.AsByteSlice())
	case kind == attribute.STRINGSLICE:
		array(w, value.AsStringSlice(), attribute.StringValue, depth)
	case kind == attribute.BOOLSLICE:
		array(w, value.AsBoolSlice(), attribute.BoolValue, depth)
	case kind == attribute.INT64SLICE:
		array(w, value.AsInt64Slice(), attribute.Int64Value, depth)
	case kind == attribute.FLOAT64SLICE:
		array(w, value.AsFloat64Slice(), attribute.Float64Value, depth)
	case kind == attribute.SLICE && depth < maxDepth:
		array(w, value.AsSlice(), func(item attribute.Value) attribute.Value { return item }, depth)
	case kind == attribute.MAP && depth < maxDepth:
		at := w.open(6)
		w.attributes(1, value.AsMap(), depth+1)
		w.close(at)
	case kind != attribute.EMPTY:
		// Too deep, or a kind that a later SDK has added.
		w.text(1, value.String())
	}
	w.close(at)
}

func array[T any](w *wire, items []T, valueOf func(T) attribute.Value, depth int) {
	at := w.open(5)
	var value attribute.Value
	for _, item := range items {
		value = valueOf(item)
		w.value(1, &value, depth+1)
	}
	w.close(at)
}

// open starts a message before its length is known: a varint may be padded to a fixed width.
func (w *wire) open(field protowire.Number) (at int) {
	*w = append(w.tag(field, protowire.BytesType), 0, 0, 0, 0, 0)
	return len(*w)
}

func (w wire) close(at int) {
	length := len(w) - at
	*(*[lengthBytes]byte)(w[at-lengthBytes:]) = [...]byte{
		byte(length) | 0x80, byte(length>>7) | 0x80, byte(length>>14) | 0x80, byte(length>>21) | 0x80, byte(length >> 28),
	}
}

func (w *wire) text(field protowire.Number, text string) {
	*w = protowire.AppendString(w.tag(field, protowire.BytesType), text)
}

func (w *wire) bytes(field protowire.Number, bytes []byte) {
	*w = protowire.AppendBytes(w.tag(field, protowire.BytesType), bytes)
}

func (w *wire) number(field protowire.Number, number int64) {
	*w = protowire.AppendVarint(w.tag(field, protowire.VarintType), uint64(number))
}

func (w *wire) count(field protowire.Number, count int) {
	if count > 0 {
		w.number(field, min(int64(count), math.MaxUint32))
	}
}

func (w *wire) time(field protowire.Number, at time.Time) {
	w.fixed64(field, uint64(max(0, at.UnixNano())))
}

func (w *wire) fixed64(field protowire.Number, bits uint64) {
	*w = protowire.AppendFixed64(w.tag(field, protowire.Fixed64Type), bits)
}

func (w wire) tag(field protowire.Number, kind protowire.Type) []byte {
	return protowire.AppendTag(w, field, kind)
}

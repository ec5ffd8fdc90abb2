//go:build cgo

package spansink

import (
	"math"

	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
)

// wire encodes a request, and takes it apart in doing so. Attributes are nearly all of its bytes,
// and the protobuf package would walk them twice and check their text once more, so they are
// written here. It writes every other field. The numbers are those of OTLP's .proto files.
type wire struct {
	bytes []byte
	err   error
	// The SDK's conversion turns a string with invalid UTF-8, such as one cut in mid-character,
	// into bytes. It goes back to being text here, which the library mends as in other languages.
	wasText func([]byte) bool
}

func (w *wire) request(groups []*tracepb.ResourceSpans) {
	for _, group := range groups {
		w.nested(1, func() {
			if resource := take(&group.Resource); resource != nil {
				w.withAttributes(1, resource, 1, take(&resource.Attributes))
			}
			for _, scope := range take(&group.ScopeSpans) {
				w.nested(2, func() { w.scopeSpans(scope) })
			}
			w.rest(group)
		})
	}
}

func (w *wire) scopeSpans(group *tracepb.ScopeSpans) {
	if scope := take(&group.Scope); scope != nil {
		w.withAttributes(1, scope, 3, take(&scope.Attributes))
	}
	for _, span := range take(&group.Spans) {
		w.nested(2, func() {
			w.attributes(9, take(&span.Attributes))
			for _, event := range take(&span.Events) {
				w.withAttributes(11, event, 3, take(&event.Attributes))
			}
			for _, link := range take(&span.Links) {
				w.withAttributes(13, link, 4, take(&link.Attributes))
			}
			w.rest(span)
		})
	}
	w.rest(group)
}

func (w *wire) withAttributes(field protowire.Number, rest proto.Message, listField protowire.Number, list []*commonpb.KeyValue) {
	w.nested(field, func() {
		w.attributes(listField, list)
		w.rest(rest)
	})
}

func (w *wire) attributes(field protowire.Number, list []*commonpb.KeyValue) {
	for _, item := range list {
		w.nested(field, func() {
			w.bytes = protowire.AppendString(w.tag(1, protowire.BytesType), item.Key)
			w.nested(2, func() { w.value(item.Value) })
		})
	}
}

func (w *wire) value(value *commonpb.AnyValue) {
	switch held := value.Value.(type) {
	case *commonpb.AnyValue_StringValue:
		w.bytes = protowire.AppendString(w.tag(1, protowire.BytesType), held.StringValue)
	case *commonpb.AnyValue_BoolValue:
		w.bytes = protowire.AppendVarint(w.tag(2, protowire.VarintType), protowire.EncodeBool(held.BoolValue))
	case *commonpb.AnyValue_IntValue:
		w.bytes = protowire.AppendVarint(w.tag(3, protowire.VarintType), uint64(held.IntValue))
	case *commonpb.AnyValue_DoubleValue:
		w.bytes = protowire.AppendFixed64(w.tag(4, protowire.Fixed64Type), math.Float64bits(held.DoubleValue))
	case *commonpb.AnyValue_ArrayValue:
		w.nested(5, func() {
			for _, item := range held.ArrayValue.Values {
				w.nested(1, func() { w.value(item) })
			}
		})
	case *commonpb.AnyValue_KvlistValue:
		w.nested(6, func() { w.attributes(1, held.KvlistValue.Values) })
	case *commonpb.AnyValue_BytesValue:
		if w.wasText(held.BytesValue) {
			w.bytes = protowire.AppendBytes(w.tag(1, protowire.BytesType), held.BytesValue)
		} else {
			w.rest(value)
		}
	default:
		w.rest(value)
	}
}

// nested writes a message before its length is known: a varint may be padded to a fixed width.
func (w *wire) nested(field protowire.Number, write func()) {
	w.bytes = append(w.tag(field, protowire.BytesType), 0x80, 0x80, 0x80, 0x80, 0)
	start := len(w.bytes)
	write()
	for at, length := start-5, len(w.bytes)-start; length > 0; at, length = at+1, length>>7 {
		w.bytes[at] |= byte(length & 0x7f)
	}
}

func (w *wire) tag(field protowire.Number, kind protowire.Type) []byte {
	return protowire.AppendTag(w.bytes, field, kind)
}

// rest writes whatever was not taken out of a message.
func (w *wire) rest(message proto.Message) {
	if bytes, err := (proto.MarshalOptions{}).MarshalAppend(w.bytes, message); err != nil {
		w.err = err
	} else {
		w.bytes = bytes
	}
}

func take[T any](field *T) (value T) {
	value, *field = *field, value
	return value
}

//go:build cgo

package spansink

import (
	"strings"
	"sync"

	"go.opentelemetry.io/otel/attribute"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
)

// weigh estimates the memory that a span holds, in bytes.
func weigh(span sdktrace.ReadOnlySpan) int {
	const valueBytes = 64
	bytes := len(span.Name()) + len(span.Status().Description)
	visitSpan(span, func(value attribute.Value) {
		bytes += valueBytes
		switch value.Type() {
		case attribute.STRING:
			bytes += len(value.AsString())
		case attribute.BYTESLICE:
			bytes += len(value.AsByteSlice())
		case attribute.STRINGSLICE:
			for _, text := range value.AsStringSlice() {
				bytes += valueBytes + len(text)
			}
		case attribute.FLOAT64SLICE:
			bytes += valueBytes * len(value.AsFloat64Slice())
		case attribute.INT64SLICE:
			bytes += valueBytes * len(value.AsInt64Slice())
		}
	})
	return bytes
}

// restoreText undoes one thing in the SDK's conversion: it turns a string with invalid UTF-8, such
// as one cut in mid-character, into bytes. Here it stays text, with U+FFFD, as in other languages.
func restoreText(groups []*tracepb.ResourceSpans, spans []sdktrace.ReadOnlySpan) {
	givenAsBytes := sync.OnceValue(func() map[string]bool { return byteValues(spans) })
	var restore func(*commonpb.AnyValue)
	restoreAll := func(attributes []*commonpb.KeyValue) {
		for _, item := range attributes {
			restore(item.Value)
		}
	}
	restore = func(value *commonpb.AnyValue) {
		switch held := value.GetValue().(type) {
		case *commonpb.AnyValue_BytesValue:
			if text := string(held.BytesValue); !givenAsBytes()[text] {
				value.Value = &commonpb.AnyValue_StringValue{StringValue: strings.ToValidUTF8(text, "\uFFFD")}
			}
		case *commonpb.AnyValue_ArrayValue:
			for _, item := range held.ArrayValue.Values {
				restore(item)
			}
		case *commonpb.AnyValue_KvlistValue:
			restoreAll(held.KvlistValue.Values)
		}
	}
	for _, group := range groups {
		restoreAll(group.Resource.GetAttributes())
		for _, group := range group.ScopeSpans {
			restoreAll(group.Scope.GetAttributes())
			for _, span := range group.Spans {
				restoreAll(span.Attributes)
				for _, event := range span.Events {
					restoreAll(event.Attributes)
				}
				for _, link := range span.Links {
					restoreAll(link.Attributes)
				}
			}
		}
	}
}

func byteValues(spans []sdktrace.ReadOnlySpan) map[string]bool {
	found := map[string]bool{}
	note := func(value attribute.Value) {
		if value.Type() == attribute.BYTESLICE {
			found[string(value.AsByteSlice())] = true
		}
	}
	for _, span := range spans {
		if span != nil {
			scope := span.InstrumentationScope()
			visitAll(span.Resource().Attributes(), note)
			visitAll(scope.Attributes.ToSlice(), note)
			visitSpan(span, note)
		}
	}
	return found
}

func visitSpan(span sdktrace.ReadOnlySpan, visit func(attribute.Value)) {
	visitAll(span.Attributes(), visit)
	for _, event := range span.Events() {
		visitAll(event.Attributes, visit)
	}
	for _, link := range span.Links() {
		visitAll(link.Attributes, visit)
	}
}

func visitAll(attributes []attribute.KeyValue, visit func(attribute.Value)) {
	for _, item := range attributes {
		visitValue(item.Value, visit)
	}
}

func visitValue(value attribute.Value, visit func(attribute.Value)) {
	visit(value)
	switch value.Type() {
	case attribute.SLICE:
		for _, item := range value.AsSlice() {
			visitValue(item, visit)
		}
	case attribute.MAP:
		visitAll(value.AsMap(), visit)
	}
}

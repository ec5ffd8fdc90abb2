//go:build cgo

package spansink

import (
	"go.opentelemetry.io/otel/attribute"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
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

// byteValues finds the attribute values that the application gave as bytes.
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

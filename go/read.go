//go:build cgo

package spansink

import (
	"encoding/hex"
	"iter"
	"time"

	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// Attributes hold nil, bool, int64, float64, string, []byte, []any or map[string]any.
type Attributes = map[string]any

// Span is a span as it was read. Ids are in lowercase hex.
type Span struct {
	TraceID       string
	SpanID        string
	ParentSpanID  string // Empty for a root.
	Name          string
	Kind          trace.SpanKind
	Start, End    time.Time
	Status        codes.Code
	StatusMessage string
	Attributes    Attributes
	Events        []Event
	Links         []Link

	// Neighbouring spans share these two.
	Resource Attributes
	Scope    Scope

	// OTLP is the span as it is stored, with its flags, trace state and dropped counts.
	OTLP *tracepb.Span
}

// Event is something that happened during a span.
type Event struct {
	Name       string
	Time       time.Time
	Attributes Attributes
}

// Link points to another span.
type Link struct {
	TraceID    string
	SpanID     string
	Attributes Attributes
}

// Scope is the library that made a span.
type Scope struct {
	Name       string
	Version    string
	Attributes Attributes
}

// Read yields the spans of a trace file of either format, or of a directory of them, in the order of
// the files and in flat memory. They may still be being written.
//
// A torn tail or a damaged record is yielded as [ErrDamaged], and the loop may go on. Any other
// error is the last item.
func Read(path string) iter.Seq2[Span, error] {
	return func(yield func(Span, error) bool) {
		for request, err := range requests(path) {
			var data tracepb.TracesData
			if err == nil {
				err = proto.Unmarshal(request, &data)
			}
			if err != nil && !yield(Span{}, err) || !yieldSpans(&data, yield) {
				return
			}
		}
	}
}

func yieldSpans(data *tracepb.TracesData, yield func(Span, error) bool) bool {
	for _, group := range data.ResourceSpans {
		resource := attributesOf(group.Resource.GetAttributes())
		for _, group := range group.ScopeSpans {
			scope := Scope{group.Scope.GetName(), group.Scope.GetVersion(), attributesOf(group.Scope.GetAttributes())}
			for _, span := range group.Spans {
				if !yield(spanOf(span, resource, scope), nil) {
					return false
				}
			}
		}
	}
	return true
}

// OTLP and the Go API number these differently.
var statusCodes = map[tracepb.Status_StatusCode]codes.Code{
	tracepb.Status_STATUS_CODE_OK:    codes.Ok,
	tracepb.Status_STATUS_CODE_ERROR: codes.Error,
}

func spanOf(stored *tracepb.Span, resource Attributes, scope Scope) Span {
	span := Span{
		TraceID:       hex.EncodeToString(stored.TraceId),
		SpanID:        hex.EncodeToString(stored.SpanId),
		Name:          stored.Name,
		Kind:          trace.SpanKind(stored.Kind),
		Start:         timeOf(stored.StartTimeUnixNano),
		End:           timeOf(stored.EndTimeUnixNano),
		Status:        statusCodes[stored.Status.GetCode()],
		StatusMessage: stored.Status.GetMessage(),
		Attributes:    attributesOf(stored.Attributes),
		Resource:      resource,
		Scope:         scope,
		OTLP:          stored,
	}
	// Some writers give a root an id of zeros for its parent.
	if parent := hex.EncodeToString(stored.ParentSpanId); parent != (trace.SpanID{}).String() {
		span.ParentSpanID = parent
	}
	for _, event := range stored.Events {
		span.Events = append(span.Events, Event{event.Name, timeOf(event.TimeUnixNano), attributesOf(event.Attributes)})
	}
	for _, link := range stored.Links {
		traceID, spanID := hex.EncodeToString(link.TraceId), hex.EncodeToString(link.SpanId)
		span.Links = append(span.Links, Link{traceID, spanID, attributesOf(link.Attributes)})
	}
	return span
}

func timeOf(unixNano uint64) time.Time {
	return time.Unix(int64(unixNano/1e9), int64(unixNano%1e9))
}

func attributesOf(stored []*commonpb.KeyValue) Attributes {
	attributes := make(Attributes, len(stored))
	for _, item := range stored {
		attributes[item.Key] = valueOf(item.Value)
	}
	return attributes
}

func valueOf(stored *commonpb.AnyValue) any {
	switch value := stored.GetValue().(type) {
	case *commonpb.AnyValue_StringValue:
		return value.StringValue
	case *commonpb.AnyValue_BoolValue:
		return value.BoolValue
	case *commonpb.AnyValue_IntValue:
		return value.IntValue
	case *commonpb.AnyValue_DoubleValue:
		return value.DoubleValue
	case *commonpb.AnyValue_BytesValue:
		return value.BytesValue
	case *commonpb.AnyValue_ArrayValue:
		items := make([]any, len(value.ArrayValue.Values))
		for index, item := range value.ArrayValue.Values {
			items[index] = valueOf(item)
		}
		return items
	case *commonpb.AnyValue_KvlistValue:
		return attributesOf(value.KvlistValue.Values)
	}
	return nil
}

//go:build cgo

package spansink

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

var encoders = sync.Pool{New: func() any { return new(encoder) }}

// encoder is an [otlptrace.Client], which is the one way to the SDK's own conversion to OTLP.
type encoder struct {
	spans   []sdktrace.ReadOnlySpan
	request []byte
}

func (*encoder) Start(context.Context) error { return nil }
func (*encoder) Stop(context.Context) error  { return nil }

func (e *encoder) UploadTraces(_ context.Context, groups []*tracepb.ResourceSpans) (err error) {
	restoreText(groups, e.spans)
	// TracesData has the same encoding as the request, whose package would bring in gRPC.
	e.request, err = proto.MarshalOptions{}.MarshalAppend(e.request, &tracepb.TracesData{ResourceSpans: groups})
	return err
}

// send delivers spans as one request. If that is refused as a whole, it is halved until the spans
// at fault stand alone, and those are counted as lost.
func (s *nativeSink) send(spans []sdktrace.ReadOnlySpan, deliver func(request []byte) error) error {
	err := encode(spans, deliver)
	var refusal *failure
	if !errors.As(err, &refusal) || refusal.kind != ErrInput {
		return err
	}
	if half := len(spans) / 2; half > 0 {
		return errors.Join(s.send(spans[:half], deliver), s.send(spans[half:], deliver))
	}
	cause := fmt.Sprintf("span %.80q: %s", spans[0].Name(), refusal.message)
	s.countLost(1, cause)
	return &failure{ErrLost, cause}
}

// encode lends the spans' request to use.
func encode(spans []sdktrace.ReadOnlySpan, use func(request []byte) error) error {
	e := encoders.Get().(*encoder)
	defer encoders.Put(e)
	e.spans, e.request = spans, e.request[:0]
	err := otlptrace.NewUnstarted(e).ExportSpans(context.Background(), spans)
	e.spans = nil
	if err != nil {
		return &failure{ErrInput, err.Error()}
	}
	return use(e.request)
}

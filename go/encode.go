//go:build cgo

package spansink

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
)

// Fewer spans than this are not worth a goroutine.
const leastShare = 64

var encoders = sync.Pool{New: func() any { return new(encoder) }}

// encoder is an [otlptrace.Client], which is the one way to the SDK's own conversion to OTLP.
type encoder struct{ wire }

func (*encoder) Start(context.Context) error { return nil }
func (*encoder) Stop(context.Context) error  { return nil }

func (e *encoder) UploadTraces(_ context.Context, groups []*tracepb.ResourceSpans) error {
	e.request(groups)
	return e.err
}

func (e *encoder) encode(spans []sdktrace.ReadOnlySpan) {
	givenAsBytes := sync.OnceValue(func() map[string]bool { return byteValues(spans) })
	e.wire = wire{bytes: e.bytes[:0], wasText: func(value []byte) bool { return !givenAsBytes()[string(value)] }}
	e.err = otlptrace.NewUnstarted(e).ExportSpans(context.Background(), spans)
	e.wasText = nil
}

// encode lends the spans' request to use. Goroutines share the work, since protobuf requests that
// follow each other are one request.
func encode(spans []sdktrace.ReadOnlySpan, use func(request []byte) error) error {
	var parts []*encoder
	var group sync.WaitGroup
	for share := range slices.Chunk(spans, max(leastShare, 1+len(spans)/runtime.GOMAXPROCS(0))) {
		part := encoders.Get().(*encoder)
		defer encoders.Put(part)
		parts = append(parts, part)
		group.Go(func() { part.encode(share) })
	}
	group.Wait()
	if len(parts) == 0 {
		return nil
	}
	for index, part := range parts {
		if part.err != nil {
			return &failure{ErrInput, part.err.Error()}
		}
		if index > 0 {
			parts[0].bytes = append(parts[0].bytes, part.bytes...)
		}
	}
	return use(parts[0].bytes)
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

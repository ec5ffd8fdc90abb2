//go:build cgo

package spansink

import (
	"errors"
	"fmt"
	"sync"

	"go.opentelemetry.io/otel/sdk/instrumentation"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
)

const (
	// Enough to share the cost of a call, and small enough to stay in the processor's cache.
	fullBytes = 256 << 10
	// A span that takes a request past this goes alone, so that its refusal costs no other.
	sharedBytes = 16 << 20
)

var spareRequests = sync.Pool{New: func() any { return new(request) }}

// request gathers spans as one ExportTraceServiceRequest, so that they share a cgo call.
type request struct {
	wire  wire
	spans int
	last  sdktrace.ReadOnlySpan
	// Where the groups of the last span begin.
	resourceAt, scopeAt int
}

// add makes room by writing to sink, which counts any failure.
func (r *request) add(span sdktrace.ReadOnlySpan, sink *nativeSink) {
	if len(r.wire) >= fullBytes {
		_ = r.send(sink)
	}
	before := *r
	r.append(span)
	if before.spans > 0 && len(r.wire) > sharedBytes {
		*r = before
		_ = r.send(sink)
		r.append(span)
	}
}

// send empties the request into sink. If that refuses it, its spans are counted as lost.
func (r *request) send(sink *nativeSink) error {
	r.closeGroups()
	err := sink.write(r.wire)
	if refusal, _ := errors.AsType[*failure](err); errors.Is(err, ErrInput) {
		cause := fmt.Sprintf("span %.80q: %s", r.last.Name(), refusal.message)
		sink.countLost(r.spans, cause)
		err = &failure{ErrLost, cause}
	}
	*r = request{wire: r.wire[:0]}
	return err
}

func (r *request) append(span sdktrace.ReadOnlySpan) {
	resource, scope := span.Resource(), span.InstrumentationScope()
	isNewResource := r.last == nil || resource != r.last.Resource()
	if isNewResource {
		r.closeGroups()
		r.resourceAt = r.wire.open(1)
		if resource != nil {
			at := r.wire.open(1)
			r.wire.attributes(1, resource.Attributes(), 0)
			r.wire.close(at)
			r.wire.text(3, resource.SchemaURL())
		}
	}
	if isNewResource || scope != r.last.InstrumentationScope() {
		if !isNewResource {
			r.wire.close(r.scopeAt)
		}
		r.scopeAt = r.wire.open(2)
		if scope != (instrumentation.Scope{}) {
			at := r.wire.open(1)
			r.wire.scope(scope)
			r.wire.close(at)
			r.wire.text(3, scope.SchemaURL)
		}
	}
	at := r.wire.open(2)
	r.wire.span(span)
	r.wire.close(at)
	r.last = span
	r.spans++
}

func (r *request) closeGroups() {
	if r.spans > 0 {
		r.wire.close(r.scopeAt)
		r.wire.close(r.resourceAt)
	}
}

//go:build cgo

package spansink

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"sync"
)

// Sink sends every span to each of its destinations, and loses none in silence. Any goroutines may
// use it at once.
//
// Go runs nothing at exit, so call [Sink.Close] before the program ends.
type Sink struct {
	native  *nativeSink
	ended   *batcher
	exports calls

	mu sync.Mutex
	// Flushes whose callers stopped waiting. The next one reports their losses.
	abandoned []*call
}

// Stats are one destination's counts. Spans neither delivered nor lost are still on their way.
type Stats struct {
	Destination string // The file's path or the endpoint's address.
	Accepted    uint64
	Delivered   uint64 // Synced to disk, or taken by the endpoint.
	Lost        uint64
	FirstCause  string // Why the first lost span was lost.
}

// Open opens every destination. If one fails, no existing file has changed.
func Open(configs ...Config) (*Sink, error) {
	return openFields(configs)
}

// OpenJSON is [Open] for one JSON object of options, or an array of them, named as in plugins.toml.
func OpenJSON(config []byte) (*Sink, error) {
	return newSink(openNative(string(config), fromJSON))
}

// OpenPluginsTOML opens the file sinks and trace endpoints of a NeMo Relay plugins.toml.
func OpenPluginsTOML(path string) (*Sink, error) {
	return newSink(openNative(path, fromPluginsTOML))
}

func openFields(fields any) (*Sink, error) {
	options, err := plain(reflect.ValueOf(fields), "")
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(options)
	if err != nil {
		return nil, err
	}
	return newSink(openNative(string(text), fromConfig))
}

func newSink(native *nativeSink, err error) (*Sink, error) {
	if err != nil {
		return nil, err
	}
	return &Sink{native: native, ended: &batcher{sink: native}}, nil
}

// Write queues the spans of one OTLP ExportTraceServiceRequest, given as protobuf or as OTLP/JSON.
// It waits while the queue is full.
func (s *Sink) Write(request []byte) error {
	return s.native.write(request)
}

// Emit takes one NeMo Relay (ATOF) event as JSON. Each destination gets its own projection of it.
func (s *Sink) Emit(event []byte) error {
	return s.native.emit(event)
}

// Flush waits until every span so far is durable. It returns [ErrLost] if any was lost since the
// last flush. If ctx ends first, writing goes on, and the next flush reports the outcome.
func (s *Sink) Flush(ctx context.Context) error {
	s.mu.Lock()
	flushes := append(s.abandoned, start(s.afterEndedSpans(s.native.flush)))
	s.abandoned = nil
	s.mu.Unlock()

	var losses []error
	for _, flush := range flushes {
		if !flush.finishes(ctx) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.abandoned = append(s.abandoned, flushes...)
			return ctx.Err()
		}
		losses = append(losses, flush.err)
	}
	return errors.Join(losses...)
}

// Shutdown flushes and releases the destinations. It returns [ErrLost] if any span was ever lost,
// each time it is called. If ctx ends first, the work goes on, and calling again waits for it.
func (s *Sink) Shutdown(ctx context.Context) error {
	return await(ctx, s.afterEndedSpans(s.native.close))
}

// Close is [Sink.Shutdown] without a deadline.
func (s *Sink) Close() error {
	return s.Shutdown(context.Background())
}

// Stats returns each destination's counts, in the order of the configuration, also after Close.
func (s *Sink) Stats() []Stats {
	return s.native.stats()
}

// Paths returns the absolute paths of the sink's files.
func (s *Sink) Paths() []string {
	return s.native.paths()
}

func (s *Sink) finalFlush(ctx context.Context) error {
	return await(ctx, s.afterEndedSpans(s.native.finalFlush))
}

func (s *Sink) afterEndedSpans(work func() error) func() error {
	exports := s.exports.now()
	return func() error {
		for _, export := range exports {
			<-export.done
		}
		s.ended.drain()
		return work()
	}
}

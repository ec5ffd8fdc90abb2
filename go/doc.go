// Package spansink writes OpenTelemetry traces to local files as standard OTLP, durably and
// privately, and reads them back.
//
// Open a [Sink], give its [Sink.SpanProcessor] to a tracer provider, and close the sink before the
// program ends.
//
// The package needs cgo, and finds spansink's C library through pkg-config.
package spansink

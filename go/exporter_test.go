package spansink_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"

	"go.opentelemetry.io/otel/attribute"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"local/spansink"
)

func TestAnExportIsDurableWhenItReturns(t *testing.T) {
	directory := inChild(t, func(directory string) {
		exporter := must(spansink.NewFileSpanExporter(spansink.FileSettings{OutputDirectory: directory, Format: spansink.FormatProto}))
		end(providerOf(sdktrace.NewSimpleSpanProcessor(exporter)), "kept")
	})
	holds(t, directory, "kept")
}

func TestTheExporterServesTheSDKsBatchProcessorAndThenReleasesItsFile(t *testing.T) {
	settings := spansink.FileSettings{OutputDirectory: t.TempDir(), Filename: "run.jsonl"}
	exporter := must(spansink.NewFileSpanExporter(settings))
	provider := providerOf(sdktrace.NewBatchSpanProcessor(exporter, sdktrace.WithBlocking()))
	for _, name := range numbers(3000) {
		end(provider, name)
	}
	ok(t, provider.Shutdown(background))
	ok(t, must(spansink.NewFileSpanExporter(settings)).Shutdown(background))
	holds(t, exporter.Paths()[0], numbers(3000)...)
}

func TestEveryFlushAndShutdownCoversACancelledExport(t *testing.T) {
	cancelled, cancel := context.WithCancel(background)
	cancel()
	names := numbers(5000)
	for ending := range 3 {
		sink := open(t, spansink.Config{})
		exporter := sink.SpanExporter()
		if err := exporter.ExportSpans(cancelled, ended(names...)); err != nil {
			fails(t, err, context.Canceled)
		}
		ok(t, []func(context.Context) error{exporter.Shutdown, sink.Flush, sink.Shutdown}[ending](background))
		holds(t, sink.Paths()[0], names...)
		ok(t, sink.Close())
	}
}

func TestAnEmptyExportSucceeds(t *testing.T) {
	ok(t, open(t, spansink.Config{}).SpanExporter().ExportSpans(background, nil))
}

func TestASpanPastTheLimitFailsItsExportAndCostsNoOther(t *testing.T) {
	sink := open(t, spansink.Config{})
	spans := tracetest.SpanStubsFromReadOnlySpans(ended("first", "huge", "last"))
	spans[1].Attributes = []attribute.KeyValue{attribute.String("text", string(make([]byte, 256<<20)))}
	spans[0].Resource = spans[1].Resource
	fails(t, sink.SpanExporter().ExportSpans(background, spans.Snapshots()), spansink.ErrLost, "huge", "256 MiB")
	fails(t, sink.Flush(background), spansink.ErrLost, "1 span lost")
	holds(t, sink.Paths()[0], "first", "last")
}

func TestShutdownRacingExportsKeepsAllThatSucceeded(t *testing.T) {
	for round := range 20 {
		sink := open(t, spansink.Config{})
		exporter, spans := sink.SpanExporter(), ended("a", "b")
		var group sync.WaitGroup
		var succeeded atomic.Int64
		started := make(chan struct{})
		signal := sync.OnceFunc(func() { close(started) })
		for range 4 {
			group.Go(func() {
				defer signal()
				for exporter.ExportSpans(background, spans) == nil {
					succeeded.Add(2)
					signal()
				}
			})
		}
		<-started
		shutdown := []func(context.Context) error{exporter.Shutdown, sink.Shutdown}[round%2]
		if err := shutdown(background); err != nil && !errors.Is(err, spansink.ErrLost) {
			t.Fatal(err)
		}
		group.Wait()

		fails(t, exporter.ExportSpans(background, spans), spansink.ErrClosed)
		// A failed export may have been written, wholly or in part, and the counts say how much.
		stats, found := sink.Stats()[0], len(read(t, sink.Paths()[0]))
		if int64(found) < succeeded.Load() || stats.Delivered != uint64(found) || stats.Accepted != stats.Delivered+stats.Lost {
			t.Fatalf("%d succeeded, %d found, %+v", succeeded.Load(), found, stats)
		}
	}
}

package spansink_test

import (
	"context"
	"math"
	"net/http"
	"net/http/httptest"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"local/spansink"
)

func TestABurstKeepsEverySpanInOrder(t *testing.T) {
	sink := open(t, spansink.Config{Format: spansink.FormatProto, MaxQueueSize: 8, MaxExportBatchSize: 8})
	provider := providerOf(sink.SpanProcessor())
	for _, name := range numbers(10_000) {
		end(provider, name)
	}
	ok(t, provider.Shutdown(background))
	holds(t, sink.Paths()[0], numbers(10_000)...)
	want := spansink.Stats{Destination: sink.Paths()[0], Accepted: 10_000, Delivered: 10_000}
	if got := sink.Stats()[0]; got != want {
		t.Fatalf("%+v", got)
	}
}

func TestGoroutinesAndProvidersShareASink(t *testing.T) {
	sink := open(t, spansink.Config{})
	var group sync.WaitGroup
	for names := range slices.Chunk(numbers(4000), 500) {
		group.Go(func() {
			provider := providerOf(sink.SpanProcessor())
			for _, name := range names {
				end(provider, name)
			}
			if err := provider.Shutdown(background); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if found := slices.Sorted(slices.Values(namesIn(t, sink.Paths()[0]))); !slices.Equal(found, numbers(4000)) {
		t.Fatalf("found %d spans", len(found))
	}
}

func TestASpanReachesTheDiskWithoutAFlush(t *testing.T) {
	directory := inChild(t, func(directory string) {
		sink := open(t, spansink.Config{OutputDirectory: directory})
		end(providerOf(sink.SpanProcessor()), "alone")
		for deadline := time.Now().Add(time.Minute); sink.Stats()[0].Delivered == 0 && time.Now().Before(deadline); {
			time.Sleep(10 * time.Millisecond)
		}
	})
	holds(t, directory, "alone")
}

func TestCloseKeepsSpansThatACancelledProviderShutdownLeftBehind(t *testing.T) {
	sink := open(t, spansink.Config{})
	provider := providerOf(sink.SpanProcessor())
	end(provider, "last")
	interrupted, cancel := context.WithCancel(background)
	cancel()
	fails(t, provider.Shutdown(interrupted), context.Canceled)
	ok(t, sink.Close())
	holds(t, sink.Paths()[0], "last")
}

func TestFlushAndShutdownReportAnEarlierFailure(t *testing.T) {
	directory := inChild(t, func(directory string) {
		sink := open(t, spansink.Config{OutputDirectory: directory})
		provider := providerOf(sink.SpanProcessor())
		ok(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 10_000, Max: 10_000}))
		end(provider, "too large", attribute.String("text", strings.Repeat("x", 20_000)))
		fails(t, provider.ForceFlush(background), spansink.ErrLost, "1 span lost", "File too large")
		end(provider, "fits")
		ok(t, provider.ForceFlush(background))
		fails(t, provider.Shutdown(background), spansink.ErrLost, "1 span lost")
		fails(t, sink.Close(), spansink.ErrLost, "File too large")
	})
	holds(t, directory, "fits")
}

func TestAFlushThatTimesOutLeavesItsLossForTheNext(t *testing.T) {
	asked, answer := make(chan struct{}), make(chan struct{})
	collector := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, _ *http.Request) {
		close(asked)
		<-answer
		response.WriteHeader(http.StatusBadRequest)
	}))
	defer collector.Close()
	sink := open(t, spansink.Config{Endpoint: collector.URL, Timeout: time.Minute, ScheduledDelay: time.Hour})
	end(providerOf(sink.SpanProcessor()), "refused")
	brief, cancel := context.WithTimeout(background, 20*time.Millisecond)
	defer cancel()
	fails(t, sink.Flush(brief), context.DeadlineExceeded)

	<-asked // So the abandoned flush has begun.
	close(answer)
	// Returns only once the abandoned flush has met the loss.
	fails(t, sink.SpanProcessor().Shutdown(background), spansink.ErrLost)
	fails(t, sink.Flush(background), spansink.ErrLost, "400")
	ok(t, sink.Flush(background))
}

func TestGoroutinesThatWaitDoNotUseUpTheThreads(t *testing.T) {
	inChild(t, func(string) {
		answer := make(chan struct{})
		collector := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-answer }))
		sink := open(t, spansink.Config{Endpoint: collector.URL, Timeout: time.Minute})
		if paths := sink.Paths(); paths != nil {
			t.Fatal(paths)
		}
		ok(t, sink.Write([]byte(oneSpan)))
		debug.SetMaxThreads(200 + runtime.GOMAXPROCS(0))
		var group sync.WaitGroup
		for range 1000 {
			group.Go(func() { _ = sink.Flush(background) })
		}
		// Time for the threads to pile up, if they would.
		time.Sleep(time.Second)
		close(answer)
		group.Wait()
		ok(t, sink.Close())
	})
}

func TestUseAfterCloseIsReported(t *testing.T) {
	sink := open(t, spansink.Config{})
	provider := providerOf(sink.SpanProcessor())
	ok(t, sink.Close())
	ok(t, sink.Close())
	end(provider, "late")
	fails(t, provider.Shutdown(background), spansink.ErrLost, "shut down")
	fails(t, sink.Write([]byte(oneSpan)), spansink.ErrClosed)
	holds(t, sink.Paths()[0])
}

func TestUnsampledSpansAreLeftOut(t *testing.T) {
	sink := open(t, spansink.Config{})
	recordOnly := tracetest.SpanStub{SpanContext: ended("a")[0].SpanContext().WithTraceFlags(0)}
	sink.SpanProcessor().OnEnd(recordOnly.Snapshot())
	ok(t, sink.Close())
	holds(t, sink.Paths()[0])
}

func TestEveryKindOfValueReadsBack(t *testing.T) {
	for _, format := range formats {
		sink := open(t, spansink.Config{Format: format})
		end(providerOf(sink.SpanProcessor()), "values",
			attribute.Int64("int", math.MinInt64),
			attribute.Float64("whole", 1),
			attribute.Float64("infinite", math.Inf(-1)),
			attribute.String("text", "\x00\"\n東京"),
			attribute.ByteSlice("bytes", []byte{0xff, 0}),
			attribute.BoolSlice("bools", []bool{true}),
			attribute.Map("map", attribute.Slice("mixed", attribute.IntValue(1), attribute.Value{})),
		)
		ok(t, sink.Close())
		want := spansink.Attributes{
			"int": int64(math.MinInt64), "whole": 1.0, "infinite": math.Inf(-1), "text": "\x00\"\n東京",
			"bytes": []byte{0xff, 0}, "bools": []any{true}, "map": map[string]any{"mixed": []any{int64(1), nil}},
		}
		if got := read(t, sink.Paths()[0])[0].Attributes; !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %#v", format, got)
		}
	}
}

func TestInvalidUTF8StaysTextAndCostsNoSpan(t *testing.T) {
	const cut, mended = "caf\xc3", "caf\uFFFD"
	odd := []attribute.KeyValue{
		attribute.String(cut, cut),
		attribute.StringSlice("list", []string{cut}),
		attribute.Map("map", attribute.String("in", cut)),
		attribute.ByteSlice("bytes", []byte("\xff")),
	}
	want := spansink.Attributes{mended: mended, "list": []any{mended}, "map": map[string]any{"in": mended}, "bytes": []byte("\xff")}

	sink := open(t, spansink.Config{})
	provider := sdktrace.NewTracerProvider(
		sdktrace.WithSpanProcessor(sink.SpanProcessor()),
		sdktrace.WithResource(resource.NewSchemaless(odd...)),
	)
	_, span := provider.Tracer(cut, trace.WithInstrumentationAttributes(odd...)).
		Start(background, cut, trace.WithAttributes(odd...), trace.WithLinks(trace.Link{Attributes: odd}))
	span.AddEvent(cut, trace.WithAttributes(odd...))
	span.SetStatus(codes.Error, cut)
	span.End()
	ok(t, sink.Close())

	got := read(t, sink.Paths()[0])[0]
	for _, text := range []string{got.Name, got.StatusMessage, got.Scope.Name, got.Events[0].Name} {
		if text != mended {
			t.Errorf("%q", text)
		}
	}
	for _, attributes := range []spansink.Attributes{got.Attributes, got.Resource, got.Scope.Attributes, got.Events[0].Attributes, got.Links[0].Attributes} {
		if !reflect.DeepEqual(attributes, want) {
			t.Errorf("%#v", attributes)
		}
	}
}

func nested(levels int) attribute.KeyValue {
	value := attribute.StringValue("core")
	for range levels {
		value = attribute.SliceValue(value)
	}
	return attribute.KeyValue{Key: "deep", Value: value}
}

func TestNoDepthCostsASpan(t *testing.T) {
	sink := open(t, spansink.Config{})
	limits := sdktrace.NewSpanLimits()
	limits.AttributeValueDepthLimit = -1
	provider := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(sink.SpanProcessor()), sdktrace.WithRawSpanLimits(limits))
	end(provider, "bottomless", nested(300))
	ok(t, sink.Flush(background))
	value, levels := read(t, sink.Paths()[0])[0].Attributes["deep"], 0
	for ; reflect.TypeOf(value).Kind() == reflect.Slice; levels++ {
		value = value.([]any)[0]
	}
	if text := value.(string); levels != 24 || strings.Count(text, "[") != 300-24 || !strings.Contains(text, "core") {
		t.Fatalf("%d levels, then %s", levels, text)
	}
}

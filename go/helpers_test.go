package spansink_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.opentelemetry.io/otel/attribute"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"local/spansink"
)

var (
	formats    = []spansink.Format{spansink.FormatJSONLines, spansink.FormatProto}
	background = context.Background()
	fixtures   = must(filepath.Abs("../tests"))
	corpus     = filepath.Join(fixtures, "relay/corpus/02-tool-calls")
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fails(t *testing.T, err, kind error, words ...string) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Fatalf("got %v, want %v", err, kind)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Fatalf("%q is not in: %v", word, err)
		}
	}
}

// open fills in a temporary directory for any file that lacks one.
func open(t *testing.T, configs ...spansink.Config) *spansink.Sink {
	t.Helper()
	for index := range configs {
		if configs[index].OutputDirectory == "" && configs[index].Endpoint == "" {
			configs[index].OutputDirectory = t.TempDir()
		}
	}
	sink, err := spansink.Open(configs...)
	ok(t, err)
	t.Cleanup(func() { _ = sink.Close() })
	return sink
}

func providerOf(processor sdktrace.SpanProcessor) *sdktrace.TracerProvider {
	return sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(processor))
}

func end(provider trace.TracerProvider, name string, attributes ...attribute.KeyValue) {
	_, span := provider.Tracer("test").Start(background, name, trace.WithAttributes(attributes...))
	span.End()
}

// ended returns finished spans with these names.
func ended(names ...string) []sdktrace.ReadOnlySpan {
	recorder := tracetest.NewSpanRecorder()
	for _, name := range names {
		end(providerOf(recorder), name)
	}
	return recorder.Ended()
}

func numbers(count int) (names []string) {
	for number := range count {
		names = append(names, fmt.Sprintf("%06d", number))
	}
	return names
}

func read(t *testing.T, path string) (spans []spansink.Span) {
	t.Helper()
	for span, err := range spansink.Read(path) {
		ok(t, err)
		spans = append(spans, span)
	}
	return spans
}

func namesIn(t *testing.T, path string) (names []string) {
	t.Helper()
	for _, span := range read(t, path) {
		names = append(names, span.Name)
	}
	return names
}

func holds(t *testing.T, path string, names ...string) {
	t.Helper()
	if found := namesIn(t, path); !slices.Equal(found, names) {
		t.Fatalf("found %d spans, want %d: %.200s", len(found), len(names), fmt.Sprint(found))
	}
}

func emitCorpus(t *testing.T, sink *spansink.Sink) {
	t.Helper()
	for line := range bytes.Lines(must(os.ReadFile(filepath.Join(corpus, "events.atof.jsonl")))) {
		ok(t, sink.Emit(line))
	}
}

// inChild runs work in a new process, which is then killed with SIGKILL, and returns work's directory.
func inChild(t *testing.T, work func(directory string)) string {
	t.Helper()
	const variable, finished = "SPANSINK_TEST_CHILD", "the child's work is finished"
	if directory := os.Getenv(variable); directory != "" {
		work(directory)
		fmt.Println(finished)
		_ = must(os.FindProcess(os.Getpid())).Kill()
		select {}
	}
	directory := t.TempDir()
	child := exec.Command(must(os.Executable()), "-test.timeout=2m", "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), variable+"="+directory)
	output, _ := child.CombinedOutput()
	if !strings.Contains(string(output), finished) {
		t.Fatalf("the child failed: %s", output)
	}
	return directory
}

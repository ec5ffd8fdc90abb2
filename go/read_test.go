package spansink_test

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"

	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"local/spansink"
)

const oneSpan = `{"resourceSpans":[{"scopeSpans":[{"scope":{"name":"lib","version":"2"},"spans":[{` +
	`"traceId":"0102030405060708090a0b0c0d0e0f10","spanId":"1111111111111111","name":"one","kind":2,` +
	`"startTimeUnixNano":"1800000000000000001","endTimeUnixNano":"1800000002000000002",` +
	`"status":{"code":2,"message":"failed"}}]}]}]}` + "\n"

func TestAWrittenRequestReadsBackInGosTerms(t *testing.T) {
	sink := open(t, spansink.Config{Format: spansink.FormatProto, ServiceName: "tern"})
	fails(t, sink.Write([]byte("not a request")), spansink.ErrInput)
	fails(t, sink.Emit(nil), spansink.ErrInput)
	ok(t, sink.Write(nil))
	ok(t, sink.Write([]byte(oneSpan)))
	ok(t, sink.Flush(background))

	got := read(t, sink.Paths()[0])
	want := []spansink.Span{{
		TraceID: "0102030405060708090a0b0c0d0e0f10", SpanID: "1111111111111111", Name: "one", Kind: trace.SpanKindServer,
		Start: time.Unix(1_800_000_000, 1), End: time.Unix(1_800_000_002, 2), Status: codes.Error, StatusMessage: "failed",
		Attributes: spansink.Attributes{}, Resource: spansink.Attributes{"service.name": "tern"},
		Scope: spansink.Scope{Name: "lib", Version: "2", Attributes: spansink.Attributes{}}, OTLP: got[0].OTLP,
	}}
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%+v", got)
	}
}

func TestAnEmptyRecordDoesNotEndTheReading(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.jsonl")
	ok(t, os.WriteFile(path, []byte(oneSpan+`{"resourceSpans":[]}`+"\n"+oneSpan), 0o600))
	holds(t, path, "one", "one")
}

func TestReadingReportsDamageAndGoesOn(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.jsonl")
	ok(t, os.WriteFile(path, []byte(oneSpan+`{"resourceSpans":[{]}`+"\n"+oneSpan+oneSpan[:50]), 0o600))
	var found []string
	for span, err := range spansink.Read(path) {
		if errors.Is(err, spansink.ErrDamaged) {
			span.Name = "damage"
		}
		found = append(found, span.Name)
	}
	if !slices.Equal(found, []string{"one", "damage", "one", "damage"}) {
		t.Fatal(found)
	}
	for range spansink.Read(path) {
		break
	}
	summary := must(spansink.Summarize(path))
	if problem := summary.Problems[0]; summary.Complete || problem.Kind != "damaged_record" || problem.Line != 2 || problem.Path != path {
		t.Fatalf("%+v", summary)
	}
}

func TestWhatIsNoTraceIsAnErrorAndNeverZeroSpans(t *testing.T) {
	for path, kind := range map[string]error{"missing": spansink.ErrIO, "go.mod": spansink.ErrInput} {
		var all []error
		for _, err := range spansink.Read(path) {
			all = append(all, err)
		}
		fails(t, errors.Join(all...), kind, path)
		_, err := spansink.Summarize(path)
		fails(t, err, kind, path)
	}
}

func TestASummaryListsToolCallsAndTokens(t *testing.T) {
	path := filepath.Join(corpus, "expected/gen_ai.jsonl")
	summary := must(spansink.Summarize(path))
	call := summary.Traces[0].ToolCalls[0]
	if !summary.Complete || call.Name != "find_book" || call.CallID != "call_1" || string(call.Result) != `{"copies":2,"shelf":"B4"}` {
		t.Fatalf("%+v", summary)
	}
	if read(t, path)[call.Span].SpanID != call.SpanID {
		t.Fatal("the position is that of another span")
	}
	chat := must(spansink.Summarize(filepath.Join(corpus, "../03-openai-chat/expected/gen_ai.jsonl"))).Traces[0]
	if chat.Usage.InputTokens == 0 || chat.LLMCalls[0].Model == "" {
		t.Fatalf("%+v", chat)
	}
}
